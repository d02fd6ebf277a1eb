//! How a sync finds that there is nothing to do, or that only some versions have changed.
//!
//! It compares the source with what was last synced, and not with what is live. So a rollback holds until the source changes.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use jiff::{SignedDuration, Timestamp};
use scopewell_page::Site;
use scopewell_problem::Problem;
use scopewell_scope::Version;
use scopewell_store::Store;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::publish::{Files, PublishReport, Publisher};

/// A commit's pages still change with their publishing and expiry dates, and with this program.
const LONGEST_UNREAD: SignedDuration = SignedDuration::from_hours(24);

/// Of the last sync that succeeded.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Memory {
    /// When all of the source was last read.
    read: Option<Timestamp>,
    /// The project's shared and retired versions then.
    other_versions: String,
    /// Where a repository's branch or tag was.
    position: Option<String>,
    /// Where each was, if they are the versions.
    refs: BTreeMap<Version, String>,
    /// Of all that was published in each version.
    digests: BTreeMap<Version, String>,
}

impl Memory {
    /// Publishes the versions that have changed, and withdraws those that are gone. A failure leaves this as it was.
    pub(super) fn publish_changes(
        &mut self,
        mut publisher: Publisher,
        store: &Store,
    ) -> Result<Option<PublishReport>, Problem> {
        let retired = publisher.join_shared_versions(store)?;
        let other_versions = format!("{:?}{retired:?}", publisher.options.shared_versions);
        let now = Timestamp::now();
        let mut next = Self { read: Some(now), other_versions, ..Self::default() };
        let is_recent = self.other_versions == next.other_versions
            && self.read.is_some_and(|read| now.duration_since(read).abs() < LONGEST_UNREAD);

        next.position = publisher.position()?;
        if is_recent && next.position.is_some() && next.position == self.position {
            return Ok(None);
        }
        let mut files = publisher.fetch_for(store)?;
        let mut unread = BTreeSet::new();
        if let Files::Refs(_, _, refs) = &mut files {
            next.refs = refs.iter().map(|(version, found)| (version.clone(), found.object.clone())).collect();
            if is_recent {
                if next.refs == self.refs {
                    return Ok(None);
                }
                next.read = self.read;
                let same = refs.extract_if(.., |version, found| self.refs.get(version) == Some(&found.object));
                unread.extend(same.map(|(version, _)| version));
            }
        }

        let digests = RefCell::new(BTreeMap::new());
        let report = publisher.publish_pruned(store, &files, |site| {
            *digests.borrow_mut() = self.keep_unchanged(site, &unread, &retired);
            site.kept_versions.iter().any(|version| self.digests.contains_key(version))
        })?;
        *self = Self { digests: digests.into_inner(), ..next };
        Ok(Some(report))
    }

    pub(super) fn has(&self, version: &Version) -> bool {
        self.digests.contains_key(version)
    }

    /// Takes the versions that are as they were last synced out of `site`. Gives every version's digest.
    fn keep_unchanged(
        &self,
        site: &mut Site,
        unread: &BTreeSet<Version>,
        retired: &BTreeSet<Version>,
    ) -> BTreeMap<Version, String> {
        let mut digests = digests_of(site);
        digests.extend(unread.iter().filter_map(|version| Some((version.clone(), self.digests.get(version)?.clone()))));
        let unchanged = digests
            .iter()
            .filter(|(version, digest)| retired.contains(version) || self.digests.get(version) == Some(digest));
        let kept: BTreeSet<_> = unchanged.map(|(version, _)| version.clone()).collect();
        site.kept_editions = site.editions.extract_if(.., |edition| kept.contains(&edition.version)).collect();
        site.hidden_editions.retain(|edition| !kept.contains(&edition.version));
        site.commits.retain(|version, _| !kept.contains(version));
        site.kept_versions.extend(kept.into_iter().chain(unread.iter().cloned()));
        // Once it is reinstated, it counts as new.
        digests.retain(|version, _| !retired.contains(version));
        digests
    }
}

fn digests_of(site: &Site) -> BTreeMap<Version, String> {
    let mut hashers = BTreeMap::<&Version, Sha256>::new();
    for edition in site.editions.iter().chain(&site.hidden_editions) {
        let written = edition.pages.iter().map(|(audience, page)| (page.digest(), audience));
        let pages: BTreeSet<_> =
            written.chain(edition.kept.iter().map(|(audience, page)| (page.digest, audience))).collect();
        let whole = (&site.default_version, &site.main_language, site.commits.get(&edition.version));
        let own = (&edition.language, &edition.withheld, &edition.rules, pages);
        hashers.entry(&edition.version).or_default().update(serde_json::to_vec(&(whole, own)).unwrap_or_default());
    }
    hashers.into_iter().map(|(version, hasher)| (version.clone(), hex::encode(hasher.finalize()))).collect()
}
