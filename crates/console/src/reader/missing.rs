//! What a reader is told when there is no page for them, and where they can go from there.

use askama::Template;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use scopewell_admin::Rejection;
use scopewell_docs::Reading;
use scopewell_gate::Failure;
use scopewell_scope::{PagePath, PageUri};

use super::Address;
use super::frame::SiteFrame;
use crate::browser::Browser;
use crate::frame::Frame;
use crate::render::{Shown, html};

/// Of the reader's other versions and languages, those in which the page is looked for.
const MOST_OPENED: usize = 40;
const MOST_OFFERED: usize = 6;

#[derive(Template)]
#[template(path = "reader/missing.html")]
struct NotFound<'a> {
    frame: SiteFrame<'a>,
    /// The reader's pages that have the same path, or stand for a folder with it.
    elsewhere: Vec<PageUri>,
}

#[derive(Template)]
#[template(path = "reader/problem.html")]
struct Problem<'a> {
    frame: SiteFrame<'a>,
    title: &'a str,
    advice: &'a str,
}

/// It is the same for a page that is hidden and one that does not exist. `place` is what follows `/read/`.
pub(super) fn page(reading: &Reading<'_>, place: &str, frame: SiteFrame<'_>) -> Result<Shown, Failure> {
    let mut frame = frame.for_reader(reading);
    let mut elsewhere = Vec::new();
    if let (Address::Page(uri), Ok(access)) = (Address::of(place.trim_end_matches('/')), reading.page_access()) {
        frame = match access.scope_of(&uri) {
            Some(scope) => frame.within(reading, &scope, None)?.0,
            None => frame.speaking(&uri.language),
        };
        let project = access.projects().find(|project| *project.name == uri.project);
        let versions = project.into_iter().flat_map(|project| project.versions);
        let mut scopes = Vec::from_iter(versions.rev().flat_map(|version| version.scopes));
        scopes.sort_by_key(|scope| (*scope.version() != uri.version, *scope.language() != uri.language));
        let paths = ["", "/index", "/_index", "/README", "/page"].map(|inside| format!("{}{inside}", uri.path));
        let paths = Vec::from_iter(paths.iter().filter_map(|path| path.parse::<PagePath>().ok()));
        for other in scopes.iter().take(MOST_OPENED).flat_map(|scope| paths.iter().map(|path| scope.uri(path))) {
            if elsewhere.len() < MOST_OFFERED && reading.opens(&other)? {
                elsewhere.push(other);
            }
        }
    }
    Ok(html(&NotFound { frame, elsewhere }))
}

/// For any other refusal. Its cure is the operator's, so it is not shown.
pub(crate) fn explain(browser: &Browser, frame: &Frame, rejection: &Rejection) -> Shown {
    let mut frame = SiteFrame::new(browser, frame);
    if let Address::Page(uri) = Address::of(browser.place_to_read().unwrap_or_default()) {
        frame = frame.speaking(&uri.language);
    }
    let words = frame.words;
    let (title, advice) = match rejection.status {
        _ if rejection.is_lockdown() => (words.paused, words.about_pause),
        429 | 500.. => (words.busy, words.about_busy),
        _ => (words.refused, words.about_refusal),
    };
    let status = StatusCode::from_u16(rejection.status).unwrap_or_default();
    Ok((status, html(&Problem { frame, title, advice })?).into_response())
}
