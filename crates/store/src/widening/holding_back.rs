//! The part of a stopped publish that opens nothing.

use std::collections::{BTreeMap, BTreeSet};

use scopewell_page::{Edition, Page};
use scopewell_scope::Audience;

use super::Comparison;
use super::live_pages::LiveEdition;
use super::moved_text::MovedText;
use crate::StoreError;

impl Comparison<'_> {
    /// The coming editions with their edits, deletions and restrictions, but no new page and no new reader. The live
    /// rules stay, and so does each page whose text has moved, so that the next edit is stopped for the same cause.
    /// The coming pages must all have been written.
    pub(crate) fn without_widenings(&self) -> Result<Vec<Edition>, StoreError> {
        let mut moved = self.moved_text()?;
        moved.retain(|moved| !moved.follows_visibility);
        let mut editions = Vec::new();
        for live in self.live.own() {
            let coming = self.replacement_of(live).map(|coming| coming.edition);
            let mut pages = BTreeMap::new();
            let mut withheld = BTreeSet::new();
            if let Some(coming) = coming {
                pages = narrowed_pages(live, coming, &moved);
                withheld = &live.withheld | &coming.withheld;
            }
            let origins = moved.iter().filter(|moved| std::ptr::eq(moved.from, live));
            let origins: BTreeSet<&str> = origins.map(|moved| moved.from_path).collect();
            for (audience, page) in self.load(live, &origins)? {
                let path = page.path.as_str().to_owned();
                let audience = match pages.remove(&path) {
                    Some((narrowed, _)) => narrowed,
                    None if withheld.contains(&path) => Audience::any_of(BTreeSet::new()),
                    None => audience,
                };
                pages.insert(path, (audience, page));
            }
            if coming.is_some() || !pages.is_empty() {
                editions.push(Edition {
                    version: live.version.clone(),
                    language: live.language.clone(),
                    pages: pages.into_values().collect(),
                    kept: Vec::new(),
                    withheld,
                    rules: live.rules.clone(),
                });
            }
        }
        Ok(editions)
    }

    fn load(&self, live: &LiveEdition, paths: &BTreeSet<&str>) -> Result<Vec<(Audience, Page)>, StoreError> {
        let mut loaded = Vec::new();
        for placement in live.placements.iter().filter(|_| !paths.is_empty()) {
            let pages = self.store.pages_to_compare(self.tenant, placement.shard)?;
            let wanted = pages.into_iter().filter(|page| paths.contains(page.path.as_str()));
            loaded.extend(wanted.map(|page| (placement.audience.clone(), page)));
        }
        Ok(loaded)
    }
}

/// The coming pages that are live already and hold no moved text, each for the readers that it has both times.
fn narrowed_pages(live: &LiveEdition, coming: &Edition, moved: &[MovedText<'_>]) -> BTreeMap<String, (Audience, Page)> {
    let targets = moved.iter().map(|moved| moved.target).filter(|target| live.is_replaced_by(target.coming.edition));
    let targets: BTreeSet<&str> = targets.map(|target| target.page.path.as_str()).collect();
    let mut pages = BTreeMap::new();
    for (audience, page) in &coming.pages {
        let path = page.path.as_str();
        if let Some(before) = live.pages.get(path).filter(|_| !targets.contains(path)) {
            pages.insert(path.to_owned(), (audience.clone().and(Audience::clone(&before.audience)), page.clone()));
        }
    }
    pages
}
