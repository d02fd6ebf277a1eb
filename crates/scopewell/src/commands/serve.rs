use std::path::{Path, PathBuf};
use std::sync::Arc;

use scopewell_admin::{FolderWatch, Origin, Publisher, project_name_for};
use scopewell_ingest::Options;
use scopewell_problem::Problem;
use scopewell_scope::{Project, Visibility};
use scopewell_store::Terms;

use super::publish::show_warnings;
use crate::context::Context;
use crate::progress::showing;
use crate::serving::{ServerFlags, Serving};

#[derive(clap::Args)]
#[command(mut_arg("no_key", |no_key| no_key.requires("stdio")))]
pub(crate) struct Serve {
    /// A documentation folder to publish now and after every change
    folder: Option<PathBuf>,
    /// The folder's project [default: named after the folder]
    #[arg(long, requires = "folder")]
    project: Option<Project>,
    /// The widest audience of the folder's pages: members, mixed (a page may say `public: true`) or public [default: members]
    #[arg(long, requires = "folder")]
    visibility: Option<Visibility>,
    /// Speak on standard input and output, as a member or as the key in SCOPEWELL_KEY
    #[arg(long, conflicts_with_all = ["listen", "public_url", "sign_in"])]
    pub(super) stdio: bool,
    #[command(flatten)]
    server: ServerFlags,
}

impl Serve {
    pub(crate) fn run(self, mut context: Context) -> Result<(), Problem> {
        if self.stdio {
            context.config.upstreams.clear();
            context.policy_file = None;
        }
        let follow = |context: &Context| {
            self.folder.map(|folder| follow(&folder, self.project, self.visibility, context)).transpose()
        };
        Serving::new(context, self.server, None)?.run(self.stdio, follow)
    }
}

/// Publishes the folder, and goes on publishing it.
fn follow(
    folder: &Path,
    named: Option<Project>,
    visibility: Option<Visibility>,
    Context { store, actor, .. }: &Context,
) -> Result<Project, Problem> {
    let project = named.clone().unwrap_or_else(|| project_name_for(folder));
    let watch = FolderWatch::begin(folder, store)?;
    let options = Options {
        project: project.clone(),
        visibility: visibility.unwrap_or_default(),
        lookout: watch.lookout(),
        ..Options::default()
    };
    let publisher = Publisher {
        actor: actor.clone(),
        origin: Origin::Local(folder.to_owned()),
        options,
        is_draft: false,
        terms: Terms { names_visibility: visibility.is_some(), ..Terms::default() },
        commit: None,
    };
    if named.is_none() && publisher.shares_project(store)? {
        return Err(Problem::new(
            format!("the project {project} has pages from another folder"),
            format!("choose another name with --project, or replace them with `--project {project}`"),
        ));
    }
    let report = showing(&publisher.options.progress, || publisher.mirror(store))?;
    show_warnings(&report);
    tracing::info!("{report}");
    watch.follow(publisher, Arc::clone(store), report);
    Ok(project)
}
