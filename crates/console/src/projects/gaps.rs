//! The gaps between one version's languages.

use askama::Template;
use scopewell_admin::{Rejection, gaps_in};
use scopewell_page::Parity;
use scopewell_scope::Project;

use super::paging::Part;
use crate::browser::Browser;
use crate::frame::Frame;
use crate::render::{Shown, html};

/// A page, and what is wrong with it.
type Gap = (String, String);

#[derive(Template)]
#[template(path = "projects/gaps.html")]
struct VersionGaps<'a> {
    frame: Frame,
    project: &'a Project,
    parity: &'a Parity,
    gaps: Part<Gap>,
}

pub(super) fn of_version(frame: Frame, project: &Project, all: &[Parity], version: &str, browser: &Browser) -> Shown {
    let parity = all.iter().find(|parity| parity.version.as_str() == version).ok_or_else(|| {
        Rejection::new(404, "that version is not live in more than one language", "choose one on its project's screen")
    })?;
    html(&VersionGaps { frame, project, parity, gaps: Part::asked_for(gaps_of(parity), browser) })
}

pub(super) fn first_few(parity: &Parity) -> Part<Gap> {
    Part::first_few(gaps_of(parity))
}

/// How many there are of each kind, such as `3 missing, 1 not translated`.
pub(super) fn summary(parity: &Parity) -> String {
    let languages = || parity.languages.iter();
    let counts: [(usize, &str); 3] = [
        (languages().map(|gaps| gaps.audience_differs.len()).sum(), "for another audience"),
        (languages().map(|gaps| gaps.untranslated.len()).sum(), "not translated"),
        (languages().map(|gaps| gaps.missing.len()).sum(), "missing"),
    ];
    let counts = counts.iter().filter(|(count, _)| *count > 0).map(|(count, kind)| format!("{count} {kind}"));
    counts.collect::<Vec<_>>().join(", ")
}

fn gaps_of(parity: &Parity) -> Vec<Gap> {
    gaps_in(std::slice::from_ref(parity)).collect()
}
