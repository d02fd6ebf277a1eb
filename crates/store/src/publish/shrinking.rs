//! What a publish takes away at a stroke. Most of a version's pages often means the wrong folder or the wrong project.

use std::collections::{BTreeMap, HashSet};

use scopewell_scope::{Language, Version};
use serde::{Deserialize, Serialize};

use super::Publication;
use crate::widening::{LiveEdition, LivePages};

/// What one source's pages in a version come to, in the languages that a publish replaces.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shrinkage {
    pub version: Version,
    pub before: usize,
    /// Of those, how many go. Renamed ones count.
    pub removed: usize,
    pub after: usize,
    /// Those that go were read from another folder or address.
    pub came_from_elsewhere: bool,
}

/// A version and language that a source had, and has no longer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Withdrawal {
    pub version: Version,
    pub language: Language,
    pub pages: usize,
}

impl Publication<'_> {
    pub(super) fn withdrawals(&self, live: &LivePages) -> Vec<Withdrawal> {
        let gone = live.editions.iter().filter(|before| {
            before.is_own
                && !before.pages.is_empty()
                && self.withdraws(&before.version, before.location)
                && !self.site.editions.iter().any(|edition| before.is_at(edition))
        });
        let withdrawal = |before: &LiveEdition| Withdrawal {
            version: before.version.clone(),
            language: before.language.clone(),
            pages: before.pages.len(),
        };
        gone.map(withdrawal).collect()
    }

    /// In the languages that it holds.
    pub(super) fn shrinkages(&self, live: &LivePages) -> Vec<Shrinkage> {
        let mut versions = BTreeMap::new();
        for before in live.editions.iter().filter(|before| before.is_own) {
            let mut coming = self.site.editions.iter().chain(&self.site.hidden_editions);
            let Some(coming) = coming.find(|edition| before.is_at(edition)) else { continue };
            let staying: HashSet<_> = coming.paths().map(|(_, path)| path.as_str()).collect();
            let version = versions.entry(&before.version).or_insert_with(|| {
                let editions = self.site.editions.iter().filter(|edition| edition.version == before.version);
                let after = editions.map(|edition| edition.page_count()).sum();
                Shrinkage { version: before.version.clone(), before: 0, removed: 0, after, came_from_elsewhere: false }
            });
            version.before += before.pages.len();
            version.removed += before.pages.keys().filter(|path| !staying.contains(path.as_str())).count();
            version.came_from_elsewhere |= before.location != self.source.0;
        }
        versions.into_values().filter(|version| version.removed > 1 && version.removed * 2 > version.before).collect()
    }
}
