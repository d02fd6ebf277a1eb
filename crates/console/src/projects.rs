//! The projects, and each one's deployments.

mod change;
mod gaps;
mod paging;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use askama::Template;
use scopewell_admin::releases::{CompareLanguages, ListDeployments, ListProjects, Promote, RollBack};
use scopewell_admin::sources::ListSources;
use scopewell_admin::{Operation, Rejection};
use scopewell_page::Parity;
use scopewell_page::invisible::reveal;
use scopewell_scope::{DeploymentState, Language, Version, Visibility};
use scopewell_store::{DeploymentRecord, EditionRecord, ProjectRecord};

pub(crate) use self::change::screen as change;
use crate::frame::Frame;
use crate::render::{Shown, html, listed, minute};
use crate::screen::ScreenRequest;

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
    /// What is live in the version that was just promoted or rolled back.
    released: Option<DeploymentRecord>,
    /// The versions that have gaps, newest first.
    parity: Vec<Parity>,
}

pub(crate) async fn all(request: &mut ScreenRequest<'_>) -> Shown {
    let projects = request.ask(ListProjects {}).await?.projects;
    let sources = request.ask(ListSources { project: None }).await?.sources;
    let out_of_sync = sources.iter().filter(|source| source.needs_attention()).count();
    html(&Projects { projects, out_of_sync, frame: request.frame.clone() })
}

pub(crate) async fn one(request: &mut ScreenRequest<'_>) -> Shown {
    let browser = request.browser;
    let projects = request.ask(ListProjects {}).await?.projects;
    let project = projects.into_iter().find(|project| project.name.as_str() == browser.text("name"));
    let project =
        project.ok_or_else(|| Rejection::new(404, "this tenant has no such project", "choose one under Projects"))?;
    let mut parity = request.ask(CompareLanguages { project: project.name.clone() }).await?.parity;
    let mut frame = request.frame.clone();
    if let Some(version) = browser.field("gaps") {
        return gaps::of_version(frame, &project.name, &parity, version, browser);
    }
    parity.retain(|version| version.gap_count() > 0);
    parity.sort_by_key(|parity| Reverse(parity.version.clone()));

    let listing = ListDeployments { project: Some(project.name.clone()), version: None };
    let mut deployments = request.ask(listing).await?.deployments;
    deployments.sort_by(|a, b| a.version.cmp(&b.version));
    deployments.reverse();
    let mut released = None;
    if matches!(browser.text("done"), Promote::NAME | RollBack::NAME) {
        // The address may be opened again much later, so this says what is live and not what was done.
        let mut live = deployments.iter().filter(|deployment| deployment.state == DeploymentState::Live);
        released = live.find(|deployment| deployment.version.as_str() == browser.text("version")).cloned();
        frame.notice = None;
    }
    html(&OneProject { frame, project, deployments, released, parity })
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
    fn gap_count(&self) -> usize {
        self.parity.iter().map(Parity::gap_count).sum()
    }
}
