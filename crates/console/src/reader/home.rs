//! The reader's projects, and the contents of one version in one language.

use askama::Template;
use axum::response::{IntoResponse, Redirect};
use scopewell_docs::{Branch, Reading};
use scopewell_gate::Failure;
use scopewell_scope::{HeldProject, Scope, Selector, Tool};

use super::addresses::Link;
use super::frame::SiteFrame;
use super::switches::{Age, nearest};
use crate::render::{Shown, html};

const MOST_CARDS: usize = 60;
const MOST_ON_A_CARD: usize = 8;

#[derive(Template)]
#[template(path = "reader/projects.html")]
struct Projects<'a> {
    frame: SiteFrame<'a>,
    projects: Vec<ProjectCard>,
}

struct ProjectCard {
    /// The default version, in the language that is nearest to the person's.
    usual: Scope,
    languages: Vec<Scope>,
    other_versions: Vec<(Scope, Age)>,
}

#[derive(Template)]
#[template(path = "reader/contents.html")]
struct Contents<'a> {
    frame: SiteFrame<'a>,
    scope: Scope,
    first: Option<Link>,
    cards: Vec<Card>,
}

/// A section, or some pages that are in none.
struct Card {
    title: Option<Link>,
    links: Vec<Link>,
    /// The first of those that it has no room for.
    more: Option<Link>,
}

pub(super) fn show(reading: &mut Reading<'_>, selector: &Selector, frame: SiteFrame<'_>) -> Result<Shown, Failure> {
    if selector.project.is_none() {
        let projects = reading.access(Tool::ListProjects).into_iter().flat_map(|access| access.projects());
        let projects = projects.filter_map(|project| ProjectCard::of(&project, frame.words.tag)).collect();
        return Ok(html(&Projects { frame: frame.for_reader(reading), projects }));
    }
    let scope = reading.scope_to_browse(selector, frame.words.tag)?;
    if selector.language.is_none() {
        return Ok(Ok(Redirect::to(&frame.addresses.contents(&scope)).into_response()));
    }
    let (frame, navigation) = frame.within(reading, &scope, None)?;
    let link_to = |branch: &Branch| Some(frame.addresses.link_to(&scope, (&branch.label, branch.pages().next()?.1)));
    let mut cards = Vec::new();
    for together in navigation.chunk_by(|a, b| a.branches.is_empty() && b.branches.is_empty()).take(MOST_CARDS) {
        let (title, listed) = match together {
            [section] if !section.branches.is_empty() => (link_to(section), section.branches.as_slice()),
            pages => (None, pages),
        };
        let mut links = listed.iter().filter_map(link_to);
        cards.push(Card { title, links: links.by_ref().take(MOST_ON_A_CARD).collect(), more: links.next() });
    }
    let first = navigation.first().and_then(link_to);
    Ok(html(&Contents { frame, scope, first, cards }))
}

impl ProjectCard {
    fn of(project: &HeldProject<'_>, language: &str) -> Option<Self> {
        let default = project.default_version()?;
        let others = project.versions.iter().rev().filter(|version| version.name != default.name);
        Some(Self {
            usual: nearest(default, &[language])?.clone(),
            languages: default.scopes.clone(),
            other_versions: others
                .filter_map(|version| Some((nearest(version, &[language])?.clone(), Age::of(version, default))))
                .collect(),
        })
    }
}
