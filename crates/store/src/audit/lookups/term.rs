//! What an event can be looked up by.

use sha2::{Digest, Sha256};

/// A lookup reads one of these parts of each block. More would be more rows to write.
const BUCKETS: u64 = 128;
/// The bits of an entry that hold an event's place in its block.
const PLACE: u64 = 0xFFFF;

/// A digest, which covers the tenant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::audit) struct Term(u64);

impl Term {
    pub(in crate::audit) fn user(tenant: &str, name: &str) -> Self {
        Self::of(tenant, "user", name)
    }

    /// What was asked for, or a URI that was given.
    pub(in crate::audit) fn page(tenant: &str, uri: &str) -> Self {
        Self::of(tenant, "page", uri)
    }

    /// Nearly every event is allowed, so that is no term.
    pub(in crate::audit) fn outcome(tenant: &str, outcome: &str) -> Option<Self> {
        (outcome != "allowed").then(|| Self::of(tenant, "outcome", outcome))
    }

    /// An allowed event that gave a page or named one.
    pub(in crate::audit) fn read(tenant: &str) -> Self {
        Self::of(tenant, "read", "")
    }

    fn of(tenant: &str, kind: &str, text: &str) -> Self {
        let hash = Sha256::new().chain_update(tenant).chain_update([0]).chain_update(kind).chain_update([0]);
        Self(hash.chain_update(text).finalize().first_chunk().map_or(0, |bytes| u64::from_be_bytes(*bytes)))
    }

    pub(super) fn bucket(self) -> i64 {
        (self.0 % BUCKETS) as i64
    }

    pub(super) fn entry(self, place: i64) -> [u8; 8] {
        (self.0 & !PLACE | place as u64).to_be_bytes()
    }

    pub(super) fn places_in(self, entries: &[u8]) -> impl Iterator<Item = i64> {
        let entries = entries.as_chunks().0.iter().map(|bytes| u64::from_be_bytes(*bytes));
        entries.filter(move |entry| entry & !PLACE == self.0 & !PLACE).map(|entry| (entry & PLACE) as i64)
    }
}
