use scopewell_admin::releases::{Deployments, ListDeployments, Promote, Reinstate, Retire, RollBack, VersionState};
use scopewell_problem::Problem;
use scopewell_scope::{Project, Version};
use scopewell_store::{DeploymentRecord, Release};

use crate::administration::Administration;
use crate::output::{joined, minute, table};

#[derive(clap::Subcommand)]
pub(crate) enum DeploymentCommand {
    /// List live, draft and past deployments
    #[command(after_help = "Example:\n  scopewell deployment list --project handbook")]
    List {
        /// Only this project's
        #[arg(long)]
        project: Option<Project>,
        /// Only this version's
        #[arg(long)]
        version: Option<Version>,
    },
    /// Make a draft or a past deployment live
    #[command(after_help = "Example:\n  scopewell deployment promote dep_3f9a1c0b7e52d846")]
    Promote {
        /// The id that `deployment list` shows
        id: String,
        /// Refuse if it is another project's
        #[arg(long)]
        project: Option<Project>,
        /// Allow it to show pages to more readers
        #[arg(long)]
        widen: bool,
    },
    /// Go back to the deployment that the live one replaced
    #[command(after_help = "Example:\n  scopewell deployment rollback --project handbook --version v2")]
    Rollback {
        /// The project
        #[arg(long)]
        project: Project,
        /// The version, if the project has several
        #[arg(long)]
        version: Option<Version>,
        /// Allow it to show pages to more readers
        #[arg(long)]
        widen: bool,
    },
}

#[derive(clap::Subcommand)]
pub(crate) enum VersionCommand {
    /// Withdraw a version. Later publishes skip it
    #[command(after_help = "Example:\n  scopewell version retire v1 --project handbook")]
    Retire(Named),
    /// Let a retired version be published or promoted again
    #[command(after_help = "Example:\n  scopewell version reinstate v1 --project handbook")]
    Reinstate(Named),
}

#[derive(clap::Args)]
pub(crate) struct Named {
    version: Version,
    /// Its project
    #[arg(long)]
    project: Project,
}

impl DeploymentCommand {
    pub(crate) fn run(self, administration: &Administration) -> Result<(), Problem> {
        match self {
            Self::List { project, version } => administration.show(ListDeployments { project, version }, list),
            Self::Promote { id, project, widen } => administration.show(Promote { id, project, widen }, describe),
            Self::Rollback { project, version, widen } => {
                administration.show(RollBack { project, version, widen }, describe)
            }
        }
    }
}

fn list(all: &Deployments) -> String {
    let rows = all.deployments.iter().map(|deployment| {
        let DeploymentRecord { id, project, version, state, created, languages, .. } = deployment;
        let (created, commits) = (minute(*created), joined(deployment.commits()));
        [id.clone(), project.to_string(), version.to_string(), state.to_string(), created, joined(languages), commits]
    });
    table(["ID", "PROJECT", "VERSION", "STATE", "CREATED", "LANGUAGES", "COMMITS"], rows, "There are no deployments.")
}

fn describe(release: &Release) -> String {
    let Release { deployment: DeploymentRecord { id, project, version, .. }, widened, added, removed, .. } = release;
    let listed = |what: &str, pages: &[String]| {
        (!pages.is_empty()).then(|| format!("\n{what}: {}, such as {}.", pages.len(), joined(pages.iter().take(5))))
    };
    let changes: String = [
        listed("Pages that more readers can open", widened),
        listed("Pages that were not live", added),
        listed("Pages that are no longer live", removed),
    ]
    .into_iter()
    .flatten()
    .collect();
    format!("{id} is live as {project} {version}.{changes}")
}

impl VersionCommand {
    pub(crate) fn run(self, administration: &Administration) -> Result<(), Problem> {
        let describe = |VersionState { project, version, retired }: &VersionState| {
            format!(
                "{project} {version} {}.",
                if *retired { "is retired" } else { "can be published or promoted again" }
            )
        };
        match self {
            Self::Retire(Named { project, version }) => administration.show(Retire { project, version }, describe),
            Self::Reinstate(Named { project, version }) => {
                administration.show(Reinstate { project, version }, describe)
            }
        }
    }
}
