use std::collections::BTreeSet;

use askama::Template;
use scopewell_admin::releases::{CompareLanguages, ListDeployments, ListProjects};
use scopewell_admin::sources::ListSources;
use scopewell_admin::{Rejection, gaps_in};
use scopewell_page::Parity;
use scopewell_scope::{DeploymentState, Language, Version, Visibility};
use scopewell_store::{DeploymentRecord, EditionRecord, ProjectRecord};

use crate::frame::Frame;
use crate::render::{Shown, html, listed, minute};
use crate::screen::ScreenRequest;

const GAPS_SHOWN: usize = 300;

#[derive(Template)]
#[template(path = "projects.html")]
struct Projects {
    frame: Frame,
    projects: Vec<ProjectRecord>,
    /// How many sources are not in sync.
    out_of_sync: usize,
}

#[derive(Template)]
#[template(path = "project.html")]
struct OneProject {
    frame: Frame,
    project: ProjectRecord,
    /// Newest first.
    deployments: Vec<DeploymentRecord>,
    gaps: Vec<(String, String)>,
    gap_count: usize,
}

pub(crate) async fn all(request: &mut ScreenRequest<'_>) -> Shown {
    let projects = request.ask(ListProjects {}).await?.projects;
    let sources = request.ask(ListSources { project: None }).await?.sources;
    let out_of_sync = sources.iter().filter(|source| source.needs_attention()).count();
    html(&Projects { projects, out_of_sync, frame: request.frame.clone() })
}

pub(crate) async fn one(request: &mut ScreenRequest<'_>) -> Shown {
    let projects = request.ask(ListProjects {}).await?.projects;
    let project = projects.into_iter().find(|project| project.name.as_str() == request.browser.text("name"));
    let project =
        project.ok_or_else(|| Rejection::new(404, "this tenant has no such project", "choose one under Projects"))?;
    let listing = ListDeployments { project: Some(project.name.clone()), version: None };
    let mut deployments = request.ask(listing).await?.deployments;
    deployments.sort_by(|a, b| a.version.cmp(&b.version));
    deployments.reverse();
    let parity = request.ask(CompareLanguages { project: project.name.clone() }).await?.parity;
    let gaps = gaps_in(&parity).take(GAPS_SHOWN).collect();
    let gap_count = parity.iter().map(Parity::gap_count).sum();
    html(&OneProject { frame: request.frame.clone(), project, deployments, gaps, gap_count })
}

fn languages(project: &ProjectRecord) -> Vec<&Language> {
    Vec::from_iter(BTreeSet::from_iter(project.editions.iter().map(|edition| &edition.language)))
}

fn is_mixed(project: &ProjectRecord) -> bool {
    project.editions.iter().any(|edition| edition.visibility == Visibility::Mixed)
}

/// Each version, with its edition in each of [`languages`].
fn rows(project: &ProjectRecord) -> Vec<(&Version, Vec<Option<&EditionRecord>>)> {
    let columns = languages(project);
    let versions = project.editions.chunk_by(|a, b| a.version == b.version);
    versions
        .filter_map(|editions| {
            let cells = columns.iter().map(|&language| editions.iter().find(|edition| edition.language == *language));
            Some((&editions.first()?.version, cells.collect()))
        })
        .collect()
}

impl OneProject {
    fn has_past(&self, version: &Version) -> bool {
        self.deployments
            .iter()
            .any(|deployment| deployment.version == *version && deployment.state == DeploymentState::Past)
    }
}

pub(crate) async fn change(request: &mut ScreenRequest<'_>) -> Shown {
    one(request).await
}
