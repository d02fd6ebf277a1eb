//! The reader site: a person's own pages, by the same decisions as the tools. It runs no script.

mod addresses;
mod frame;
mod home;
mod languages;
mod markdown;
mod missing;
mod page;
pub(crate) mod search;
mod sidebar;
mod switches;
mod words;

use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use scopewell_docs::{Reading, read_image};
use scopewell_gate::Failure;
use scopewell_scope::{PageUri, Selector, Tool};
use scopewell_store::Outcome;

use self::frame::SiteFrame;
pub(crate) use self::markdown::isolated;
pub(crate) use self::missing::explain;
use crate::render::Shown;
use crate::screen::ScreenRequest;

/// What follows `/read/`.
enum Address {
    /// All projects, one of them, one of its versions, or one of that version's languages.
    Home(Selector),
    Page(PageUri),
    Malformed,
}

pub(crate) async fn show(request: &mut ScreenRequest<'_>) -> Shown {
    let browser = request.browser;
    let place = browser.place_to_read().unwrap_or_default();
    if place.is_empty() && browser.fields.iter().any(|(name, _)| name == "query") {
        return search::screen(request).await;
    }
    let address = Address::of(place);
    let (tool, target) = match &address {
        Address::Home(Selector { language: None, .. }) => (Tool::ListProjects, format!("docs://{place}")),
        Address::Home(_) => (Tool::ListPages, format!("docs://{place}")),
        Address::Page(_) => (Tool::GetPage, format!("docs://{place}")),
        Address::Malformed => (Tool::GetPage, browser.console.gate.store.keyed_hash(&format!("docs://{place}"))),
    };
    let frame = SiteFrame::new(browser, &request.frame);
    // A miss is recorded as one, so its page is made within the same decision.
    let mut not_found = None;
    let shown = request.admin.read(tool, target, |reading| {
        let shown = address.show(reading, &frame);
        if let Err(Failure::NoSuchPage(_)) = shown {
            not_found = Some(missing::page(reading, place, frame.clone())?);
        }
        shown
    });
    match (shown.await, not_found) {
        (Err(Failure::NoSuchPage(_)), Some(page)) => Ok((StatusCode::NOT_FOUND, page?).into_response()),
        (shown, _) => shown?,
    }
}

impl Address {
    fn of(place: &str) -> Self {
        if let Ok(uri) = format!("docs://{place}").parse() {
            return Self::Page(uri);
        }
        let mut names = place.split_terminator('/');
        let project = names.next().map(str::parse).transpose();
        let version = names.next().map(str::parse).transpose();
        let language = names.next().map(str::parse).transpose();
        match (project, version, language, names.next()) {
            (Ok(project), Ok(version), Ok(language), None) => Self::Home(Selector { project, version, language }),
            _ => Self::Malformed,
        }
    }

    fn show(&self, reading: &mut Reading<'_>, frame: &SiteFrame<'_>) -> Result<Shown, Failure> {
        match self {
            Self::Home(selector) => home::show(reading, selector, frame.clone()),
            Self::Page(uri) => match read_image(reading, uri)? {
                Some((media_type, bytes)) => Ok(Ok(([(header::CONTENT_TYPE, media_type)], bytes).into_response())),
                None => page::show(reading, uri, frame.clone()),
            },
            Self::Malformed => Err(Failure::NoSuchPage(Outcome::Invalid)),
        }
    }
}
