//! Gathers written pages into editions, with one page for each URI.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use scopewell_page::{Edition, Found, Page, Site, Warning};
use scopewell_scope::{Audience, PagePath, PageUri};

use crate::options::Options;
use crate::placing::Placed;
use crate::render::{Outcome, RememberedPage};

#[derive(Default)]
struct Gathered<'p> {
    pages: BTreeMap<PagePath, (&'p Placed<'p>, Audience, Made)>,
    withheld: BTreeSet<String>,
    is_built: bool,
}

enum Made {
    Written(Box<Page>),
    Kept(Box<RememberedPage>),
}

pub(super) fn gather<'p>(
    site: &mut Site,
    outcomes: impl Iterator<Item = (&'p Placed<'p>, Vec<Outcome>)>,
    Options { project, source, .. }: &Options,
) {
    let mut editions = BTreeMap::<_, Gathered<'_>>::new();
    for (placed, outcomes) in outcomes {
        let edition = editions.entry((placed.version.clone(), placed.language.clone())).or_default();
        edition.is_built |= !placed.is_in_hidden_edition;
        if !outcomes.iter().any(|outcome| matches!(outcome, Outcome::Page(..) | Outcome::Kept(..))) {
            edition.withheld.insert(placed.path.clone());
        }
        for outcome in outcomes {
            match outcome {
                Outcome::Warning(warning) => site.warnings.push(warning),
                Outcome::Unpublished(reason) => site.unpublished.push(reason),
                Outcome::Page(audience, page) => {
                    site.warnings.extend(edition.add(placed, audience, Made::Written(page)))
                }
                Outcome::Kept(audience, page) => site.warnings.extend(edition.add(placed, audience, Made::Kept(page))),
            }
        }
    }
    for ((version, language), Gathered { pages, withheld, is_built }) in editions {
        let mut edition =
            Edition { version, language, pages: Vec::new(), kept: Vec::new(), withheld, rules: Vec::new() };
        for (path, (Placed { file, .. }, audience, page)) in pages {
            let audience = audience.and(source.ceiling());
            if audience.admits_nobody() {
                site.warnings.push(Warning::new(file, "nobody can read it: its list of groups is empty"));
            }
            let (version, language) = (edition.version.clone(), edition.language.clone());
            let uri = PageUri { project: project.clone(), version, language, path };
            let readers = audience.to_string();
            let (title, url) = match page {
                Made::Written(page) => {
                    let shown = (page.title.clone(), page.url.clone());
                    edition.pages.push((audience, *page));
                    shown
                }
                Made::Kept(page) => {
                    edition.kept.push((audience, page.kept));
                    (page.title, page.url)
                }
            };
            site.found.push(Found { file: (*file).to_owned(), uri, title, audience: readers, url });
        }
        if is_built { site.editions.push(edition) } else { site.hidden_editions.push(edition) }
    }
}

/// A generator shows only one of two files that have the same address, and which one is not known.
pub(super) fn shared_addresses(found: &[Found]) -> Vec<Warning> {
    let mut files = BTreeMap::new();
    let clashes = found.iter().filter_map(|page| {
        let first = *files.entry(page.url.as_ref()?).or_insert(&page.file);
        (*first != page.file).then(|| {
            Warning::new(&page.file, format!("{first} has the same address, and the site shows only one of them"))
        })
    });
    clashes.collect()
}

impl<'p> Gathered<'p> {
    /// Gives a warning if two files that are alike in standing have the same path.
    fn add(&mut self, placed: &'p Placed<'p>, audience: Audience, page: Made) -> Option<Warning> {
        let path = match &page {
            Made::Written(page) => &page.path,
            Made::Kept(page) => &page.kept.path,
        };
        let mut first = match self.pages.entry(path.clone()) {
            Entry::Occupied(first) => first,
            Entry::Vacant(place) => {
                place.insert((placed, audience, page));
                return None;
            }
        };
        let (other, known, _) = first.get();
        let is_rival = other.is_fallback == placed.is_fallback;
        // Of two rivals the wider stays, so that a hidden page takes nothing from anyone.
        let replaces = if is_rival { audience != *known && audience.covers(known) } else { other.is_fallback };
        let skipped = if replaces { first.insert((placed, audience, page)).0 } else { placed };
        is_rival.then(|| Warning::new(skipped.file, format!("skipped: {} has the same path", first.get().0.file)))
    }
}
