use scopewell_admin::releases::{
    Deployments, ListDeployments, PreviewRelease, Promote, Reinstate, Retire, RollBack, VersionState,
};
use scopewell_problem::Problem;
use scopewell_scope::{Project, Version};
use scopewell_store::{DeploymentRecord, PageChange, Release, ReleasePreview};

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
        #[command(flatten)]
        terms: ReleaseFlags,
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
        #[command(flatten)]
        terms: ReleaseFlags,
    },
}

#[derive(clap::Args)]
pub(crate) struct ReleaseFlags {
    /// Allow it to show pages to more readers
    #[arg(long)]
    widen: bool,
    /// List the pages that would come, go and change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Refuse unless this deployment is the version's live one; `none` if it should have none
    #[arg(long, value_name = "ID")]
    expected_live: Option<String>,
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
            Self::Promote { id, project, terms: ReleaseFlags { dry_run: true, expected_live, .. } } => {
                let preview = PreviewRelease { id: Some(id), project, version: None, expected_live };
                administration.show(preview, describe_preview)
            }
            Self::Promote { id, project, terms: ReleaseFlags { widen, expected_live, .. } } => {
                administration.show(Promote { id, project, widen, expected_live }, describe)
            }
            Self::Rollback { project, version, terms: ReleaseFlags { dry_run: true, expected_live, .. } } => {
                let preview = PreviewRelease { id: None, project: Some(project), version, expected_live };
                administration.show(preview, describe_preview)
            }
            Self::Rollback { project, version, terms: ReleaseFlags { widen, expected_live, .. } } => {
                administration.show(RollBack { project, version, widen, expected_live }, describe)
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

fn describe_preview(preview: &ReleasePreview) -> String {
    let ReleasePreview { deployment: DeploymentRecord { id, project, version, .. }, live, pages, .. } = preview;
    let replaced = live.as_ref().map_or("nothing", |live| &live.id);
    let mut lines = vec![format!("{id} would be live as {project} {version}, in place of {replaced}.")];
    let mut list = |heading: &str, items: Vec<String>| {
        if !items.is_empty() {
            lines.push(format!("{heading}: {}", items.len()));
            lines.extend(items.iter().map(|item| format!("  {item}")));
        }
    };
    let with_audiences = |changes: &[PageChange]| changes.iter().map(describe_change).collect();
    list("Pages that go", with_audiences(&pages.removed));
    list("Pages that change audience", with_audiences(&pages.audience_changed));
    list("Pages that come", with_audiences(&pages.added));
    list("Pages whose content changes", pages.changed.iter().map(|change| change.page.clone()).collect());
    list("Pages that more readers could open", pages.widened.clone());
    list("Restrictions that may be lost", preview.causes.iter().map(|cause| cause.to_warning().to_string()).collect());
    lines.push(format!("Pages that stay as they are: {}", pages.unchanged));
    if let Some(version) = &preview.default_version {
        lines.push(format!("The project's default version becomes {version}."));
    }
    if let Some(language) = &preview.main_language {
        lines.push(format!("The project's main language becomes {language}."));
    }
    let widen = if preview.needs_widen { " --widen" } else { "" };
    let expected = preview.expected_live();
    lines.push(format!(
        "Nothing was changed. To do exactly this, replace --dry-run with --expected-live {expected}{widen}"
    ));
    lines.join("\n")
}

fn describe_change(PageChange { page, before, after }: &PageChange) -> String {
    let audiences = Vec::from_iter(before.iter().chain(after).map(String::as_str));
    format!("{page}  ({})", audiences.join(" -> "))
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
