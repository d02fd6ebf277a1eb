//! What a promotion or a rollback would do, and the form that does exactly that.

use std::collections::BTreeSet;

use askama::Template;
use scopewell_admin::releases::{PreviewRelease, Promote, RollBack};
use scopewell_admin::{Operation, Rejection};
use scopewell_page::invisible::reveal;
use scopewell_store::{DeploymentRecord, PageChange, ReleasePreview};
use url::form_urlencoded::Serializer;

use super::paging::Part;
use crate::frame::Frame;
use crate::render::{Shown, html, minute, sentence};
use crate::screen::ScreenRequest;

#[derive(Template)]
#[template(path = "projects/change.html")]
struct Change {
    frame: Frame,
    preview: ReleasePreview,
    is_rollback: bool,
    /// This screen's own, which holds it to the live deployment that it shows.
    query: String,
    /// What matters most comes first.
    lists: Vec<List>,
    /// The name of the list that is shown alone and in pages, if one is.
    opened: Option<&'static str>,
}

struct List {
    name: &'static str,

    heading: &'static str,
    lines: Part<Line>,
}

struct Line {
    page: String,
    note: String,
}

pub(crate) async fn screen(request: &mut ScreenRequest<'_>) -> Shown {
    let browser = request.browser;
    let unnamed = || Rejection::new(400, "that address names no change", "choose one on a project's screen");
    let id = browser.field("id").map(str::to_owned);
    let is_rollback = id.is_none();
    let asked = PreviewRelease {
        id,
        project: Some(browser.text("name").parse().map_err(|_| unnamed())?),
        version: if is_rollback { Some(browser.text("version").parse().map_err(|_| unnamed())?) } else { None },
        expected_live: browser.field("expected_live").map(str::to_owned),
    };
    let preview = request.ask(asked).await?;

    let DeploymentRecord { id, project, version, .. } = &preview.deployment;
    let query_with = |more: &[(&str, &str)]| {
        Serializer::new(String::new()).append_pair("name", project.as_str()).extend_pairs(more).finish()
    };
    let target = if is_rollback { ("version", version.as_str()) } else { ("id", id.as_str()) };
    let query = query_with(&[target, ("expected_live", preview.expected_live())]);
    // Its form leads back to the project, which then names the live deployment.
    let here = format!("/console/project?{}", query_with(&[("version", version.as_str())]));

    let mut lists = Vec::new();
    let mut opened = None;
    for (name, heading, lines) in lists_of(&preview) {
        let lines = if browser.text("list") == name && !lines.is_empty() {
            opened = Some(name);
            Part::asked_for(lines, browser)
        } else {
            Part::first_few(lines)
        };
        lists.push(List { name, heading, lines });
    }
    html(&Change { frame: Frame { here, ..request.frame.clone() }, preview, is_rollback, query, lists, opened })
}

/// Each with its name in an address, and its heading.
fn lists_of(preview: &ReleasePreview) -> [(&'static str, &'static str, Vec<Line>); 5] {
    let pages = &preview.pages;
    let lines = |changes: &[PageChange]| changes.iter().map(Line::of).collect();

    let mut opening = Vec::new();
    for cause in &preview.causes {
        let page = cause.path.as_ref().map_or(cause.language.to_string(), |path| format!("{}/{path}", cause.language));
        opening.push(Line { page, note: sentence(&cause.message) });
    }
    let mut unexplained = BTreeSet::from_iter(&pages.widened);
    for line in &opening {
        unexplained.remove(&line.page);
    }
    let wider = pages.audience_changed.iter().chain(&pages.added).filter(|change| unexplained.remove(&change.page));
    opening.extend(wider.map(Line::of));
    [
        ("opening", "Open to more readers", opening),
        ("removed", "Withdrawn", lines(&pages.removed)),
        ("audience", "Audience changes", lines(&pages.audience_changed)),
        ("added", "Added", lines(&pages.added)),
        ("changed", "Content changes", lines(&pages.changed)),
    ]
}

impl Line {
    fn of(change: &PageChange) -> Self {
        // A group's name may run right to left, and must not take the words around it along.
        let isolated = |audience: &String| format!("\u{2068}{}\u{2069}", reveal(audience));
        let note = match (change.before.as_ref().map(isolated), change.after.as_ref().map(isolated)) {
            (Some(before), Some(after)) if before != after => format!("Audience: {before} → {after}"),
            (Some(audience), _) | (_, Some(audience)) => format!("Audience: {audience}"),
            (None, None) => String::new(),
        };
        Self { page: change.page.clone(), note }
    }
}

impl Change {
    fn operation(&self) -> &'static str {
        if self.is_rollback { RollBack::NAME } else { Promote::NAME }
    }

    fn is_live_already(&self) -> bool {
        self.preview.expected_live() == self.preview.deployment.id
    }

    fn shows(&self, list: &List) -> bool {
        self.opened.map_or(list.lines.total > 0, |name| name == list.name)
    }

    /// The button says the worst of what it does.
    fn button(&self) -> String {
        let verb = if self.is_rollback { "Roll back" } else { "Promote" };
        let withdrawing = match self.preview.pages.removed.len() {
            0 => None,
            1 => Some("withdraw 1 page".to_owned()),
            count => Some(format!("withdraw {count} pages")),
        };
        match (withdrawing, self.preview.needs_widen) {
            (None, false) => verb.to_owned(),
            (None, true) => format!("{verb} and open pages to more readers"),
            (Some(withdrawing), false) => format!("{verb} and {withdrawing}"),
            (Some(withdrawing), true) => format!("{verb}, {withdrawing} and open others to more readers"),
        }
    }
}
