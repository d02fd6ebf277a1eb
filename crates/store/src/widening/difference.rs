//! The paths that come, go and open between two editions.

use std::collections::{BTreeMap, BTreeSet};

use scopewell_page::Edition;
use scopewell_scope::Audience;

use super::live_pages::LiveEdition;

/// A page's audience, or `None` for a file that is a draft, excluded or withheld.
pub(super) type Readers<'a> = Option<&'a Audience>;

#[derive(Default)]
pub(super) struct Difference<'a> {
    pub(super) gone: Vec<(&'a str, Readers<'a>)>,
    pub(super) arrived: Vec<(&'a str, Readers<'a>)>,
    /// Paths that stay and gain readers, with the readers before and after.
    pub(super) opened: Vec<(&'a str, Readers<'a>, &'a Audience)>,
}

impl<'a> Difference<'a> {
    pub(super) fn between(live: &'a LiveEdition, coming: &'a Edition) -> Self {
        let mut before =
            with_withheld(live.pages.iter().map(|(path, page)| (path.as_str(), &*page.audience)), &live.withheld);
        let after = with_withheld(coming.paths().map(|(audience, path)| (path.as_str(), audience)), &coming.withheld);

        let mut difference = Self::default();
        for (path, now) in after {
            match (before.remove(path), now) {
                (None, _) => difference.arrived.push((path, now)),
                (Some(was), Some(audience)) if !covers(was, now) => difference.opened.push((path, was, audience)),
                _ => {}
            }
        }
        difference.gone = before.into_iter().collect();
        difference
    }
}

fn with_withheld<'a>(
    pages: impl Iterator<Item = (&'a str, &'a Audience)>,
    withheld: &'a BTreeSet<String>,
) -> BTreeMap<&'a str, Readers<'a>> {
    let mut all = BTreeMap::from_iter(pages.map(|(path, audience)| (path, Some(audience))));
    for path in withheld {
        all.entry(path).or_insert(None);
    }
    all
}

/// Whether `after` has no reader whom `before` lacks.
pub(super) fn covers(before: Readers<'_>, after: Readers<'_>) -> bool {
    match (before, after) {
        (_, None) => true,
        (None, Some(after)) => after.admits_nobody(),
        (Some(before), Some(after)) => before.covers(after),
    }
}
