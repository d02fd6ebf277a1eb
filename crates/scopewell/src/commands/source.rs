use scopewell_admin::sources::{DeleteSource, Deleted, ListSources, RequestSync, SourceRecord, Sources};
use scopewell_problem::Problem;
use scopewell_scope::{Project, SourceName};
use scopewell_store::SyncKey;

use super::publish::show_warnings;
use super::{Verdict, embed};
use crate::administration::Administration;
use crate::context::Context;
use crate::output::{joined, minute, table};

pub(super) const NO_LONGER_SYNCED: &str = "\nIt is no longer synced. Remove its [[source]] from the configuration, or bring it back with `scopewell source sync`.";

#[derive(clap::Subcommand)]
pub(crate) enum SourceCommand {
    /// List the sources, and how each one's syncing stands
    #[command(after_help = "Example:\n  scopewell source list --project handbook")]
    List {
        /// Only this project's
        #[arg(long)]
        project: Option<Project>,
    },
    /// Publish a [[source]] of the configuration now, whether or not it has changed
    #[command(after_help = "Example:\n  scopewell source sync wiki --project handbook")]
    Sync(Sync),
    /// Withdraw a source's pages from every version, and stop syncing it
    #[command(after_help = "Example:\n  scopewell source delete wiki --project handbook")]
    Delete {
        source: SourceName,
        /// Its project
        #[arg(long)]
        project: Project,
    },
}

#[derive(clap::Args)]
pub(crate) struct Sync {
    #[arg(default_value_t)]
    source: SourceName,
    /// Its project
    #[arg(long)]
    project: Project,
    /// Go on although more readers could then open something
    #[arg(long)]
    widen: bool,
    /// Show what would be published, what would be left out and why, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl SourceCommand {
    pub(crate) fn run(self, administration: &Administration) -> Result<Verdict, Problem> {
        match self {
            Self::List { project } => administration.show(ListSources { project }, list)?,
            Self::Delete { source, project } => {
                administration.show(
                    DeleteSource { project, source: source.clone() },
                    |Deleted { project, was_synced, .. }| {
                        let syncing = if *was_synced { NO_LONGER_SYNCED } else { "" };
                        format!("The pages of the source {source} are no longer live in {project}.{syncing}")
                    },
                )?;
            }
            // A server is only asked. Consent to a widening is given where its causes can be seen first.
            Self::Sync(Sync { source, project, widen: false, dry_run: false }) if administration.local().is_err() => {
                administration.show(RequestSync { project, source }, |RequestSync { project, source }| {
                    format!("The server will sync the source {source} of {project}. `scopewell source list` shows how that went.")
                })?;
            }
            Self::Sync(sync) => return sync.run(administration.local()?),
        }
        Ok(Verdict::Success)
    }
}

impl Sync {
    fn run(self, context: &Context) -> Result<Verdict, Problem> {
        let Context { store, actor, config, output, .. } = context;
        let key = SyncKey { tenant: actor.tenant.clone(), project: self.project, source: self.source };
        let Some(source) = config.synced_sources(&actor.tenant).into_iter().find(|source| source.key == key) else {
            let cause = format!(
                "the configuration has no [[source]] {} of {} in the tenant {}",
                key.source, key.project, key.tenant
            );
            return Err(Problem::new(cause, "check its name, --config and --tenant"));
        };
        if self.dry_run {
            let dry_run = source.dry_run(store, actor)?;
            output.result(&dry_run, &dry_run)?;
            return Ok(Verdict::Success);
        }
        let report = source.sync_now(store, actor, self.widen)?;
        show_warnings(&report);
        output.result(&report, &report)?;
        Ok(embed::after_publish(context, &key.project))
    }
}

fn list(all: &Sources) -> String {
    let rows = all.sources.iter().map(|source| {
        let SourceRecord { project, name, pages, versions, sync, .. } = source;
        let if_live = |text: String| if *pages == 0 { "-".to_owned() } else { text };
        let succeeded = sync.as_ref().and_then(|sync| sync.succeeded);
        [
            project.to_string(),
            name.to_string(),
            if_live(source.shown_path()),
            pages.to_string(),
            if_live(source.shown_ceiling()),
            format!("{:.12}", source.commit.as_deref().unwrap_or("-")),
            sync.as_ref().map_or("-", |sync| sync.state.as_str()).to_owned(),
            succeeded.map_or("-".to_owned(), minute),
            joined(versions),
        ]
    });
    let heading = ["PROJECT", "SOURCE", "PATH", "PAGES", "CEILING", "COMMIT", "SYNC", "IN SYNC AT", "VERSIONS"];
    let mut text = table(heading, rows, "There are no sources.");
    for SourceRecord { project, name, sync, .. } in &all.sources {
        if let Some((problem, help)) = sync.as_ref().and_then(|sync| sync.problem.as_ref().zip(sync.help.as_ref())) {
            text += &format!("\n\n{name} of {project}: {problem}\nhelp: {help}");
        }
    }
    text
}
