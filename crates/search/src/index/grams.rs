//! A count for each fragment of a word: how often one page has it, or how many of a shard's pages do.

use super::buckets;
use super::part::{Part, number_at};
use crate::analysis::Gram;

/// A larger count takes several entries.
pub(super) const MOST_IN_AN_ENTRY: u32 = 0xFF;
/// Entries that are compared at once. With no branch among them, many lookups wait for memory together.
const WINDOW: usize = 12;

/// Each entry is a gram above one byte of count.
#[derive(Clone, Copy)]
pub(crate) struct GramCounts<'a> {
    starts: &'a [[u8; 4]],
    entries: &'a [[u8; 4]],
}

impl<'a> GramCounts<'a> {
    /// They are a part's first two columns.
    pub(crate) fn of(part: &'a Part) -> Self {
        Self { starts: part.rows(0), entries: part.rows(1) }
    }

    pub(super) fn columns(counts: impl ExactSizeIterator<Item = (Gram, u32)>) -> [Vec<[u8; 4]>; 2] {
        let mut entries = Vec::with_capacity(counts.len());
        for (gram, mut count) in counts {
            while count > 0 {
                let held = count.min(MOST_IN_AN_ENTRY);
                entries.push((gram << 8 | held).to_le_bytes());
                count -= held;
            }
        }
        buckets::group(&entries, |entry| u32::from_le_bytes(*entry) & !MOST_IN_AN_ENTRY).into()
    }

    /// Puts the count of each gram in `counts`.
    pub(crate) fn count_each(self, grams: &[Gram], counts: &mut Vec<u32>) {
        // A first pass only touches each bucket. It is short, so many of its reads wait for memory together.
        let touch = |gram: &Gram| {
            let start = buckets::find(self.starts, gram << 8).start;
            number_at(self.entries, start) ^ number_at(self.entries, start + WINDOW - 1)
        };
        std::hint::black_box(grams.iter().map(touch).fold(0, |all, entries| all ^ entries));
        counts.clear();
        counts.extend(grams.iter().map(|&gram| self.count(gram)));
    }

    #[inline]
    fn count(self, gram: Gram) -> u32 {
        let count = |entry: &[u8; 4]| {
            let rest = u32::from_le_bytes(*entry) ^ gram << 8;
            rest & u32::from(rest >> 8 == 0).wrapping_neg()
        };
        let bucket = buckets::find(self.starts, gram << 8);
        match self.entries.get(bucket.start..).and_then(<[_]>::first_chunk::<WINDOW>) {
            Some(window) if bucket.len() <= WINDOW => window.iter().map(count).sum(),
            _ => self.entries.get(bucket).unwrap_or_default().iter().map(count).sum(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_count_is_lost_and_none_is_made_up() {
        // Crowded at both ends, where a bucket is longer than the window.
        let grams = Vec::from_iter((0..40).chain((1..200).map(|step| step * 80_000)).chain(0xFF_FFE0..=0xFF_FFFF));
        let count = |gram: Gram| gram % 7 * 100 + 1;
        let [starts, entries] = GramCounts::columns(grams.iter().map(|&gram| (gram, count(gram))));
        let counts = GramCounts { starts: &starts, entries: &entries };
        for near in grams.iter().flat_map(|&gram| [gram.saturating_sub(1), gram, (gram + 1).min(0xFF_FFFF)]) {
            assert_eq!(counts.count(near), if grams.contains(&near) { count(near) } else { 0 }, "{near}");
        }
    }
}
