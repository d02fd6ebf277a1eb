use askama::Template;
use scopewell_page::Parity;
use scopewell_scope::{Language, Version, Visibility};
use scopewell_store::{DeploymentRecord, EditionRecord, ProjectRecord};

use super::{Frame, Shown, Visit, html, listed, minute};
use crate::admin::{Empty, Operation, Rejection};
use crate::publish::gaps_in;

const GAPS_SHOWN: usize = 300;

#[derive(Template)]
#[template(path = "projects.html")]
struct Projects {
    frame: Frame,
    projects: Vec<ProjectRecord>,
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

pub(super) async fn all(visit: &mut Visit<'_>) -> Shown {
    html(&Projects {
        projects: visit.ask(Operation::Projects(Empty {}), "/projects").await?,
        frame: visit.frame.clone(),
    })
}

pub(super) async fn one(visit: &mut Visit<'_>) -> Shown {
    let projects: Vec<ProjectRecord> = visit.ask(Operation::Projects(Empty {}), "/projects").await?;
    let project = projects.into_iter().find(|project| project.name.as_str() == visit.browser.text("name"));
    let project =
        project.ok_or_else(|| Rejection::new(404, "this tenant has no such project", "choose one under Projects"))?;
    let listing = Operation::Deployments { project: Some(project.name.clone()), version: None };
    let mut deployments: Vec<DeploymentRecord> = visit.ask(listing, "/deployments").await?;
    deployments.sort_by(|a, b| a.version.cmp(&b.version));
    deployments.reverse();
    let parity: Vec<Parity> = visit.ask(Operation::Parity { project: project.name.clone() }, "/parity").await?;
    let (gaps, gap_count) = (gaps_in(&parity).take(GAPS_SHOWN).collect(), parity.iter().map(Parity::gap_count).sum());
    html(&OneProject { frame: visit.frame.clone(), project, deployments, gaps, gap_count })
}

fn languages(project: &ProjectRecord) -> Vec<&Language> {
    project
        .editions
        .iter()
        .map(|edition| &edition.language)
        .collect::<std::collections::BTreeSet<_>>()
        .into_iter()
        .collect()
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
        self.deployments.iter().any(|deployment| deployment.version == *version && deployment.state == "past")
    }
}
