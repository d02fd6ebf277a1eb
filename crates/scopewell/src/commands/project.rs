use scopewell_admin::releases::{DeleteProject, ListProjects, Projects};
use scopewell_admin::sources::Deleted;
use scopewell_problem::Problem;
use scopewell_scope::{Project, Tenant};
use scopewell_store::ProjectRecord;
use serde_json::json;
use tracing::warn;

use super::source::NO_LONGER_SYNCED;
use crate::administration::Administration;
use crate::context::Context;
use crate::output::{joined, table};

#[derive(clap::Subcommand)]
pub(crate) enum ProjectCommand {
    /// List the projects, with their live versions
    #[command(after_help = "Example:\n  scopewell project list")]
    List,
    /// Delete a project with all its pages, deployments and drafts for good. Its log stays
    #[command(after_help = "Example:\n  scopewell project delete handbook --yes")]
    Delete {
        project: Project,
        /// Confirm that you mean it
        #[arg(long)]
        yes: bool,
    },
    /// Move a project, with its deployments, to another tenant
    #[command(after_help = "Example:\n  scopewell project transfer handbook --to acme")]
    Transfer {
        project: Project,
        /// The tenant that gets it
        #[arg(long, value_name = "TENANT")]
        to: Tenant,
    },
}

impl ProjectCommand {
    /// A transfer reaches past one tenant.
    pub(crate) fn is_operation(&self) -> bool {
        !matches!(self, Self::Transfer { .. })
    }

    pub(crate) fn run(self, administration: &Administration) -> Result<(), Problem> {
        match self {
            Self::List => administration.show(ListProjects {}, list),
            Self::Delete { project, yes: false } => Err(Problem::new(
                format!("that would delete every page and deployment of {project} for good"),
                "add --yes if that is what you want",
            )),
            Self::Delete { project, yes: true } => administration.show(DeleteProject { project }, describe_deletion),
            Self::Transfer { project, to } => transfer(administration.local()?, &project, &to),
        }
    }
}

fn list(all: &Projects) -> String {
    let rows = all.projects.iter().map(|ProjectRecord { name, editions, warnings }| {
        let mut versions = Vec::from_iter(editions.iter().map(|edition| &edition.version));
        versions.dedup();
        let languages = std::collections::BTreeSet::from_iter(editions.iter().map(|edition| &edition.language));
        let pages: u32 = editions.iter().map(|edition| edition.pages).sum();
        let visibility = editions.iter().map(|edition| edition.visibility).max().unwrap_or_default();
        [
            name.to_string(),
            pages.to_string(),
            visibility.to_string(),
            warnings.len().to_string(),
            joined(languages),
            joined(versions),
        ]
    });
    table(["PROJECT", "PAGES", "VISIBILITY", "WARNINGS", "LANGUAGES", "VERSIONS"], rows, "There are no projects.")
}

fn describe_deletion(Deleted { project, was_synced, .. }: &Deleted) -> String {
    let syncing = if *was_synced { NO_LONGER_SYNCED } else { "" };
    format!("Deleted {project}. Keys and users that name it would read a new project of that name.{syncing}")
}

fn transfer(Context { store, actor, output, .. }: &Context, project: &Project, to: &Tenant) -> Result<(), Problem> {
    let is_new = store.epoch(to)?.is_first();
    store.transfer(actor, project, to)?;
    if is_new {
        warn!("the tenant {to} is new; if that is a misspelling, transfer it again with --tenant {to}");
    }
    output.result(
        &json!({"project": project, "from": actor.tenant, "to": to}),
        format_args!("{project} now belongs to {to}, whose members and groups read it."),
    )
}
