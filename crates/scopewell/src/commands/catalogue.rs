//! `pin` and `diff`. They need no data folder.

use std::ffi::OsString;
use std::fmt::Display;
use std::path::PathBuf;

use scopewell_admin::runtime;
use scopewell_catalogue::{Comparison, Lock, Review, Severity, read_text};
use scopewell_mcp::Section;
use scopewell_policy::{Pinned, schema_warnings};
use scopewell_problem::Problem;
use serde_json::json;

use super::Verdict;
use crate::context::GlobalFlags;
use crate::output::Output;
use crate::target::{TargetFlags, unreadable};
use crate::target_access::AccessFlags;
use crate::target_sandbox::SandboxFlags;

#[derive(clap::Args)]
pub(crate) struct Pin {
    #[command(flatten)]
    target: TargetFlags,
    /// The lock file to write
    #[arg(long, value_name = "FILE")]
    lock: PathBuf,
    /// Offer the server this client capability, for which it may list more (repeatable) [default: as last pinned]
    #[arg(long, value_delimiter = ',', value_parser = ["sampling", "elicitation", "roots"])]
    offer: Vec<String>,
    /// Do not record the command or URL
    #[arg(long)]
    no_source: bool,
}

#[derive(clap::Args)]
pub(crate) struct Diff {
    /// A lock file, a saved catalogue or a URL
    old: String,
    /// Likewise
    #[arg(required_unless_present = "command", conflicts_with = "command")]
    new: Option<String>,
    /// In place of NEW, a command that serves on stdio, after `--`
    #[arg(last = true)]
    command: Vec<OsString>,
    /// Compare the catalogues alone, and not the command or URL
    #[arg(long)]
    no_source: bool,
    #[command(flatten)]
    access: AccessFlags,
    #[command(flatten)]
    sandbox: SandboxFlags,
}

impl Pin {
    pub(crate) fn run(mut self, flags: &GlobalFlags, output: Output) -> Result<Verdict, Problem> {
        self.target.sandbox.protected = [flags.own_files(), vec![self.lock.clone()]].concat();
        let earlier = self.earlier().map_err(unreadable)?;
        let offered = match &earlier {
            Some(earlier) if self.offer.is_empty() => earlier.catalogue.offered.clone(),
            _ => self.offer.iter().cloned().collect(),
        };
        let runtime = runtime()?;
        let era = earlier.as_ref().and_then(|earlier| earlier.catalogue.era);
        let captured = runtime.block_on(self.target.capture_expecting(era, &offered))?;
        if captured.address.as_ref().is_some_and(|address| address.is_disclosed_by(&captured.catalogue)) {
            return Err(Problem::new(
                "the server repeats a secret from its command or URL in its catalogue, so a lock file would hold it",
                "have the server leave that secret out of its names, descriptions and resources",
            ));
        }
        let probed = runtime.block_on(captured.probe()).unwrap_or_else(|problem| {
            tracing::warn!("its authorization was not reviewed: {problem}");
            None
        });
        let mut lock = captured.into_lock();
        lock.source.take_if(|_| self.no_source);
        lock.write(&self.lock).map_err(|error| {
            Problem::new(
                format!("cannot write {}: {error}", self.lock.display()),
                "name a file in a folder that you may write to",
            )
        })?;

        let changes = earlier.map(|earlier| Comparison::of(&earlier, &lock).changes).unwrap_or_default();
        let mut findings = Review::of(&lock.catalogue, None, probed).findings;
        findings.retain(|finding| finding.reaches(Severity::High));
        let [tools, prompts, resources, templates] = Section::ALL.map(|section| lock.catalogue.items(section).len());
        let mut text = format!(
            "{}Pinned in {}. Tools: {tools}, prompts: {prompts}, resources: {resources}, templates: {templates}.",
            lines(&changes),
            self.lock.display()
        );
        if let Some(source) = &lock.source {
            text += &format!("\nSource: {source}");
        }
        let warnings = schema_warnings(&Pinned::new(lock.catalogue.clone()));
        for warning in &warnings {
            tracing::warn!("{warning}");
        }
        if !findings.is_empty() {
            text += &format!("\n\n{}`scopewell review` rates that high, and it is now approved.", lines(&findings));
        }
        let result = json!({
            "lock": self.lock, "digest": lock.catalogue.digest(), "source": lock.source, "changes": changes, "findings": findings,
            "warnings": warnings,
        });
        output.result(&result, text).map(|()| Verdict::Success)
    }

    /// A file that is not a catalogue is someone's other work. An edited or empty lock is just out of date.
    fn earlier(&self) -> Result<Option<Lock>, String> {
        if !self.lock.exists() {
            return Ok(None);
        }
        let text = read_text(&self.lock)?;
        match Lock::in_file(&self.lock, &text) {
            Err(_) if text.is_empty() || Lock::is_marked_in(&text) => Ok(None),
            read => read.map(Some),
        }
    }
}

impl Diff {
    pub(crate) fn run(mut self, flags: &GlobalFlags, output: Output) -> Result<Verdict, Problem> {
        self.sandbox.protected = [flags.own_files(), vec![self.old.clone().into()]].concat();
        let runtime = runtime()?;
        let old = TargetFlags { target: Some(self.old), access: self.access.clone(), ..TargetFlags::default() };
        let old = runtime.block_on(old.capture())?;
        let new = TargetFlags { target: self.new, command: self.command, access: self.access, sandbox: self.sandbox };
        let new = runtime.block_on(new.capture_expecting(old.catalogue.era, &old.catalogue.offered))?;
        // Whoever names two live servers knows that their addresses differ.
        let are_live = old.address.is_some() && new.address.is_some();
        let (old, new) = (old.into_lock(), new.into_lock());
        let comparison =
            if self.no_source || are_live { Comparison::of_catalogues(&old, &new) } else { Comparison::of(&old, &new) };
        let Comparison { changes, not_compared, .. } = &comparison;
        let widening = changes.iter().filter(|change| change.widens).count();
        let (verdict, summary) = match changes.len() {
            0 => (Verdict::Success, "Nothing has changed.".to_owned()),
            count => (Verdict::Finding, format!("Changes: {count}. Of those, widening: {widening}.")),
        };
        output.result(&comparison, format!("{}{}{summary}", lines(changes), lines(not_compared))).map(|()| verdict)
    }
}

fn lines(items: &[impl Display]) -> String {
    items.iter().map(|item| format!("{item}\n")).collect()
}
