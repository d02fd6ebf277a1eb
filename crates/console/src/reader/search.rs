//! Searching one's own pages.

use std::collections::BTreeSet;
use std::ops::Range;

use askama::Template;
use html_escape::encode_text;
use scopewell_docs::{Findings, FoundPage, MAX_HITS, MAX_QUERY_CHARS, Reading, Span};
use scopewell_gate::Failure;
use scopewell_scope::{Language, Project, Selector, Tool, Version};

use super::frame::SiteFrame;
use super::markdown::{direction_of_words, isolated_with};
use crate::browser::Browser;
use crate::render::{Shown, html};
use crate::screen::ScreenRequest;

const HITS_ON_A_SCREEN: usize = 20;

#[derive(Template)]
#[template(path = "reader/search.html")]
struct SearchScreen<'a> {
    frame: SiteFrame<'a>,
    query: &'a str,
    filters: Filters,
    /// From 1.
    screen: usize,
    /// Nothing before a question is asked, and for one that is refused.
    findings: Option<Findings>,
}

/// What the reader has to choose from.
#[derive(Default)]
struct Filters {
    projects: Vec<Project>,
    /// Of the chosen project, or of all.
    versions: BTreeSet<Version>,
    languages: BTreeSet<Language>,
}

pub(crate) async fn screen(request: &mut ScreenRequest<'_>) -> Shown {
    let browser = request.browser;
    let query = browser.text("query");
    let screen = browser.text("page").parse().unwrap_or(1).clamp(1, MAX_HITS / HITS_ON_A_SCREEN);
    let wanted = (screen - 1) * HITS_ON_A_SCREEN..screen * HITS_ON_A_SCREEN;
    let (tool, target) = match query {
        "" => (Tool::ListProjects, "docs://".to_owned()),
        _ => (Tool::SearchPages, browser.console.gate.store.keyed_hash(query)),
    };
    let mut filters = Filters::default();
    let found = request.admin.read(tool, target, |reading| {
        filters = Filters::of(reading, browser.field("project"));
        let search = || reading.search_for_person(&selector(browser)?, query, wanted.clone());
        (!query.is_empty()).then(search).transpose()
    });
    let findings = match found.await {
        Err(Failure::Refused(..) | Failure::UnknownTool(_)) => None,
        other => other?,
    };
    html(&SearchScreen { frame: SiteFrame::new(browser, &request.frame), query, filters, screen, findings })
}

fn selector(browser: &Browser) -> Result<Selector, Failure> {
    let project = browser.field("project").map(str::parse).transpose();
    let version = browser.field("version").map(str::parse).transpose();
    let language = browser.field("language").map(str::parse).transpose();
    match (project, version, language) {
        (Ok(project), Ok(version), Ok(language)) => Ok(Selector { project, version, language }),
        _ => Err(Failure::invalid("A filter is no name.")),
    }
}

impl Filters {
    fn of(reading: &Reading<'_>, chosen: Option<&str>) -> Self {
        let mut filters = Self::default();
        for project in reading.access(Tool::ListProjects).into_iter().flat_map(|access| access.projects()) {
            filters.projects.push(project.name.clone());
            for version in project.versions.iter().filter(|_| chosen.is_none_or(|name| name == project.name.as_str())) {
                filters.versions.insert(version.name.clone());
                filters.languages.extend(version.languages().cloned());
            }
        }
        filters
    }
}

impl SearchScreen<'_> {
    fn is_chosen(&self, filter: &str, name: &str) -> bool {
        self.frame.browser.text(filter) == name
    }

    fn is_filtered(&self) -> bool {
        ["project", "version", "language"].iter().any(|filter| self.frame.browser.field(filter).is_some())
    }

    fn unfiltered(&self) -> String {
        self.frame.query_with(&[("project", ""), ("version", ""), ("language", ""), ("page", "")])
    }

    fn in_language(&self, language: &Language) -> String {
        self.frame.query_with(&[("language", language.as_str()), ("page", "")])
    }

    fn earlier(&self) -> Option<String> {
        (self.screen > 1).then(|| self.frame.query_with(&[("page", &(self.screen - 1).to_string())]))
    }

    fn later(&self) -> Option<String> {
        let has_more = self.findings.as_ref()?.count > self.screen * HITS_ON_A_SCREEN;
        has_more.then(|| self.frame.query_with(&[("page", &(self.screen + 1).to_string())]))
    }

    fn direction_of_excerpt(&self, page: &FoundPage) -> &'static str {
        let words = page.excerpt.iter().filter(|span| !span.is_code).map(|span| span.text.as_str());
        direction_of_words(&String::from_iter(words), &page.uri.language)
    }
}

/// Code is one island in right-to-left text, whatever is marked in it.
fn html_of(excerpt: &[Span]) -> String {
    let mut html = String::new();
    for alike in excerpt.chunk_by(|a, b| a.is_code == b.is_code) {
        let text = String::from_iter(alike.iter().map(|span| span.text.as_str()));
        if alike.iter().any(|span| span.is_code) {
            html += &format!("<code>{}</code>", marked(alike, 0..text.len()));
        } else {
            html += &isolated_with(&text, |bytes| marked(alike, bytes));
        }
    }
    html
}

/// These bytes of the spans' text.
fn marked(spans: &[Span], bytes: Range<usize>) -> String {
    let mut html = String::new();
    let mut start = 0;
    for Span { text, is_match, .. } in spans {
        let own = bytes.start.saturating_sub(start)..bytes.end.saturating_sub(start).min(text.len());
        match encode_text(text.get(own).unwrap_or_default()) {
            part if *is_match && !part.is_empty() => html += &format!("<mark>{part}</mark>"),
            part => html += &part,
        }
        start += text.len();
    }
    html
}
