//! What readers asked that their pages could not answer.

use std::collections::BTreeSet;
use std::str::FromStr;

use askama::Template;
use scopewell_admin::Rejection;
use scopewell_admin::gaps::ListGaps;
use scopewell_admin::releases::ListProjects;
use scopewell_store::{GAPS_PER_DAY, GapFilter, GapGroup, GapReport};

use crate::browser::Browser;
use crate::frame::Frame;
use crate::narrowing::{Days, choices};
use crate::render::{Shown, html};
use crate::screen::ScreenRequest;

const PATH: &str = "/console/questions?";
/// How many may be shown of each project and language. The first is the usual number.
const SIZES: [u32; 3] = [20, 200, 2000];

#[derive(Template)]
#[template(path = "questions.html")]
struct Questions<'a> {
    frame: Frame,
    browser: &'a Browser,
    report: GapReport,
    projects: Vec<String>,
    languages: Vec<String>,
    size: u32,
    /// What is wrong with the filters. No question is shown then.
    fault: Option<Rejection>,
}

#[derive(Template)]
#[template(path = "questions/delete.html")]
struct Deletion<'a> {
    frame: Frame,
    browser: &'a Browser,
    groups: Vec<GapGroup>,
}

pub(crate) async fn screen(request: &mut ScreenRequest<'_>) -> Shown {
    let browser = request.browser;
    if browser.field("delete").is_some() {
        return confirm_deletion(request).await;
    }
    let size = SIZES.into_iter().find(|size| size.to_string() == browser.text("limit")).unwrap_or(SIZES[0]);
    let listed = match filter_of(browser, size) {
        Ok(filter) => request.ask(ListGaps(filter)).await,
        Err(fault) => Err(fault),
    };
    let (report, fault) = match listed {
        Ok(report) => (report, None),
        Err(fault) if matches!(fault.status, 400 | 404) => {
            (request.ask(ListGaps(GapFilter { limit: Some(0), ..GapFilter::default() })).await?, Some(fault))
        }
        Err(rejection) => return Err(rejection),
    };

    let published = request.ask(ListProjects {}).await?.projects;
    let editions = published.iter().flat_map(|project| &project.editions);
    let languages = BTreeSet::from_iter(editions.map(|edition| &edition.language));
    html(&Questions {
        frame: request.frame.clone(),
        projects: choices(published.iter().map(|project| &project.name), browser.field("project")),
        languages: choices(languages, browser.field("language")),
        browser,
        report,
        size,
        fault,
    })
}

/// A deletion knows fewer filters than the list does, so what it would take is listed anew, by its own.
async fn confirm_deletion(request: &mut ScreenRequest<'_>) -> Shown {
    let browser = request.browser;
    let filter = GapFilter {
        project: parsed(browser, "project", "that is not a project's name")?,
        matching: browser.field("matching").map(str::to_owned),
        limit: Some(SIZES[0]),
        ..GapFilter::default()
    };
    let groups = request.ask(ListGaps(filter)).await?.groups;
    html(&Deletion { frame: Frame { here: PATH.to_owned(), ..request.frame.clone() }, browser, groups })
}

fn filter_of(browser: &Browser, size: u32) -> Result<GapFilter, Rejection> {
    let days = Days::of(browser)?;
    Ok(GapFilter {
        project: parsed(browser, "project", "that is not a project's name")?,
        language: parsed(browser, "language", "that is not a language's tag")?,
        since: days.first.map(|day| day.start),
        until: days.last.map(|day| day.start),
        matching: browser.field("matching").map(str::to_owned),
        min_asked: parsed(browser, "min_asked", "how often a question was asked is a whole number")?,
        limit: Some(size),
    })
}

fn parsed<T: FromStr>(browser: &Browser, name: &str, cause: &str) -> Result<Option<T>, Rejection> {
    browser.field(name).map(str::parse).transpose().map_err(|_| Rejection::new(400, cause, "correct that filter"))
}

/// How many different questions these have, shown or not.
fn count_of(groups: &[GapGroup]) -> usize {
    groups.iter().map(|group| group.questions.len() + group.more).sum()
}

impl Questions<'_> {
    fn is_filtered(&self) -> bool {
        let names = ["project", "language", "since", "until", "matching", "min_asked"];
        names.into_iter().any(|name| self.browser.field(name).is_some())
    }
}
