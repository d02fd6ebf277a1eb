use std::path::PathBuf;

use scopewell_problem::Problem;
use scopewell_store::{Backup, OpenBackup};
use serde_json::json;
use tracing::warn;

use super::Verdict;
use crate::context::{Context, GlobalFlags, Purpose};
use crate::interruption::clean_up_at_signals;
use crate::output::{Output, minute};

#[derive(clap::Args)]
pub(crate) struct BackupFile {
    /// The backup
    file: PathBuf,
}

impl BackupFile {
    pub(crate) fn write(self, Context { store, actor, config, output, .. }: &Context) -> Result<Verdict, Problem> {
        clean_up_at_signals()?;
        let backup = store.back_up(actor, &self.file, config.seal()?.as_deref())?;
        let text = format!(
            "Backed up {} to {}. It holds private pages and the log's secrets, so keep it as you would those.",
            contents(&backup),
            self.file.display()
        );
        output.result(&backup, text).map(|()| verdict(&backup))
    }

    pub(crate) fn restore(self, flags: &GlobalFlags, output: Output) -> Result<Verdict, Problem> {
        clean_up_at_signals()?;
        let opened = OpenBackup::read(&self.file, flags.read_config()?.seal()?.as_deref())?;
        let (Context { store, actor, .. }, backup) =
            (Context::open(flags, output, Purpose::UseOrCreate)?, &opened.summary);
        store.restore(&actor, &opened)?;
        let taken = minute(backup.taken);
        warn!(
            "revocations made after {taken} are lost: those keys, tokens, users and pages would work again, so every tenant is in lockdown"
        );
        let mut result = json!(backup);
        result.as_object_mut().map(|fields| fields.insert("lockdown".to_owned(), true.into()));
        let text = format!(
            "Restored {} as of {taken}.\nRepeat the revocations made since, then run `scopewell lockdown off --all`.",
            contents(backup)
        );
        output.result(&result, text).map(|()| verdict(backup))
    }
}

fn contents(Backup { tenants, keys, pages, log, .. }: &Backup) -> String {
    format!("{pages} pages, {keys} keys and {} events of {tenants} tenants", log.events)
}

/// A log that does not verify is kept all the same, since it is evidence.
fn verdict(backup: &Backup) -> Verdict {
    let Some(fault) = &backup.log.fault else { return Verdict::Success };
    warn!("its log does not verify. Record {} is bad: {}", fault.record, fault.problem);
    Verdict::Finding
}
