//! How often each fragment of a word is in one page.

use serde::{Deserialize, Serialize};

use crate::analysis::Gram;

const GRAM_BITS: u32 = 24;
/// Entries that are compared at once. With no branch among them, many lookups wait for memory together.
const WINDOW: usize = 8;

#[derive(Serialize, Deserialize)]
pub(crate) struct GramCounts {
    /// Sorted. Each is a gram above one byte of count, as little-endian bytes.
    entries: Vec<[u8; 4]>,
    /// Once they are spread, the range of [`Self::home`].
    #[serde(skip)]
    homes: u32,
}

impl GramCounts {
    pub(super) fn of(counts: impl Iterator<Item = (Gram, u32)>) -> Self {
        let mut packed: Vec<u32> = counts.map(|(gram, count)| gram << 8 | count.min(255)).collect();
        packed.sort_unstable();
        Self { entries: packed.into_iter().map(u32::to_le_bytes).collect(), homes: 0 }
    }

    /// Repeats each entry until it reaches its home. Grams are hashes, so none ends far past it.
    pub(super) fn spread(&mut self) {
        self.homes = (self.entries.len() + self.entries.len() / 2) as u32;
        let mut spread = Vec::with_capacity(self.homes as usize + 16);
        for &entry in &self.entries {
            spread.resize(self.home(gram_of(entry)).max(spread.len()) + 1, entry);
        }
        spread.shrink_to_fit();
        self.entries = spread;
    }

    pub(crate) fn count(&self, gram: Gram) -> u32 {
        let count = |&entry: &[u8; 4]| if gram_of(entry) == gram { u32::from_le_bytes(entry) & 0xFF } else { 0 };
        let rest = self.entries.get(self.home(gram)..).unwrap_or_default();
        match rest.first_chunk::<WINDOW>() {
            Some(window @ [.., last]) if gram_of(*last) >= gram => {
                window.iter().fold(0, |found, entry| found | count(entry))
            }
            _ => rest.iter().find(|&&entry| gram_of(entry) >= gram).map_or(0, count),
        }
    }

    pub(super) fn bytes_in_memory(&self) -> usize {
        size_of_val(&*self.entries)
    }

    fn home(&self, gram: Gram) -> usize {
        ((u64::from(gram) * u64::from(self.homes)) >> GRAM_BITS) as usize
    }
}

fn gram_of(entry: [u8; 4]) -> Gram {
    u32::from_le_bytes(entry) >> 8
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spreading_loses_no_count_and_makes_none_up() {
        // Crowded at both ends, where entries are pushed furthest from their homes.
        let grams = Vec::from_iter((0..40).chain((1..200).map(|step| step * 80_000)).chain(0xFF_FFE0..=0xFF_FFFF));
        let mut counts = GramCounts::of(grams.iter().map(|&gram| (gram, gram % 7 + 1)));
        counts.spread();
        for near in grams.iter().flat_map(|&gram| [gram.saturating_sub(1), gram, (gram + 1).min(0xFF_FFFF)]) {
            assert_eq!(counts.count(near), if grams.contains(&near) { near % 7 + 1 } else { 0 }, "{near}");
        }
    }
}
