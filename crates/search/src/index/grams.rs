//! A count for each fragment of a word: how often one page has it, or how many of a shard's pages do.
//!
//! A gram's hash names a slot. Its entry is there or, if that is taken, soon after: entries are in order of their own
//! slots. So a lookup nearly always reads one window, and needs nothing else in order to find it.

use super::buckets::bucket_of;
use super::part::{Part, number_at, touch_all};
use crate::analysis::Gram;

/// A larger count takes several entries.
pub(super) const MOST_IN_AN_ENTRY: u32 = 0xFF;
/// Entries that are compared at once. With no branch among them, many lookups wait for memory together.
const WINDOW: usize = 8;
const ENTRIES_FOR_A_SPARE_SLOT: usize = 3;

/// Each entry is a gram above one byte of count, or 0 if it is empty.
#[derive(Clone, Copy)]
pub(crate) struct GramCounts<'a> {
    /// Those that a hash can name. More follow them, for the entries that were pushed past the last.
    slots: usize,
    entries: &'a [[u8; 4]],
}

impl<'a> GramCounts<'a> {
    /// They are a part's first column.
    pub(crate) fn of(part: &'a Part) -> Self {
        Self::in_column(part.rows(0))
    }

    /// It begins with the number of slots.
    fn in_column(column: &'a [[u8; 4]]) -> Self {
        Self { slots: number_at(column, 0), entries: column.get(1..).unwrap_or_default() }
    }

    pub(super) fn column(counts: impl ExactSizeIterator<Item = (Gram, u32)>) -> Vec<[u8; 4]> {
        let mut entries = Vec::with_capacity(counts.len());
        for (gram, mut count) in counts {
            while count > 0 {
                let held = count.min(MOST_IN_AN_ENTRY);
                entries.push(gram << 8 | held);
                count -= held;
            }
        }
        let slots = entries.len() + entries.len() / ENTRIES_FOR_A_SPARE_SLOT + 1;

        // For each slot: how many entries it has, and then where the next of them goes.
        let mut places = vec![0_u32; slots];
        for entry in &entries {
            if let Some(count) = places.get_mut(slot_of(entry >> 8, slots)) {
                *count += 1;
            }
        }
        let mut end = 0;
        for (slot, place) in (0..).zip(&mut places) {
            let start = end.max(slot);
            end = start + *place;
            *place = start;
        }

        let mut column = vec![[0; 4]; 1 + end as usize + WINDOW];
        for entry in entries {
            let Some(place) = places.get_mut(slot_of(entry >> 8, slots)) else { continue };
            *place += 1;
            if let Some(row) = column.get_mut(*place as usize) {
                *row = entry.to_le_bytes();
            }
        }
        if let Some(first) = column.first_mut() {
            *first = (slots as u32).to_le_bytes();
        }
        column
    }

    /// Puts the count of each gram in `counts`.
    pub(crate) fn count_each(self, grams: &[Gram], counts: &mut Vec<u32>) {
        // A first pass only touches each window. It is short, so many of its reads wait for memory together.
        let touch = |&gram: &Gram| {
            let slot = slot_of(gram, self.slots);
            number_at(self.entries, slot) ^ number_at(self.entries, slot + WINDOW - 1)
        };
        touch_all(grams.iter().map(touch));
        counts.clear();
        counts.extend(grams.iter().map(|&gram| self.count(gram)));
    }

    #[inline]
    fn count(self, gram: Gram) -> u32 {
        let own_count = |entry: u32| if entry >> 8 == gram { entry & MOST_IN_AN_ENTRY } else { 0 };
        let slot = slot_of(gram, self.slots);
        let mut count = 0;
        for window in self.entries.get(slot..).unwrap_or_default().as_chunks::<WINDOW>().0 {
            let window = window.map(u32::from_le_bytes);
            count += window.map(own_count).iter().sum::<u32>();
            // An empty entry wraps round to the last slot, and so ends the search with no branch of its own.
            let [.., last] = window;
            if slot_of(last.wrapping_sub(1) >> 8, self.slots) > slot {
                break;
            }
        }
        count
    }
}

#[inline]
fn slot_of(gram: Gram, slots: usize) -> usize {
    bucket_of(gram << 8, slots)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_count_is_lost_and_none_is_made_up() {
        // Crowded at both ends, where the entries of one slot fill many windows.
        let grams = Vec::from_iter((0..40).chain((1..200).map(|step| step * 80_000)).chain(0xFF_FFE0..=0xFF_FFFF));
        let count = |gram: Gram| gram % 7 * 900 + 1;
        let column = GramCounts::column(grams.iter().map(|&gram| (gram, count(gram))));
        let counts = GramCounts::in_column(&column);
        for near in grams.iter().flat_map(|&gram| [gram.saturating_sub(1), gram, (gram + 1).min(0xFF_FFFF)]) {
            assert_eq!(counts.count(near), if grams.contains(&near) { count(near) } else { 0 }, "{near}");
        }
    }

    #[test]
    fn a_page_with_no_words_has_no_grams() {
        let column = GramCounts::column(std::iter::empty());
        assert_eq!([0, 0xFF_FFFF].map(|gram| GramCounts::in_column(&column).count(gram)), [0, 0]);
    }
}
