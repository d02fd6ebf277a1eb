//! What the second ranking needs of one page: its grams, its sections, and where each term stands in its text.

use integer_encoding::VarInt;

use super::part::{Part, Row, from_row, join_columns, to_row};
use super::{GramCounts, buckets};
use crate::analysis::Term;

/// After the two columns of [`GramCounts`].
const SECTIONS: usize = 2;
const STARTS: usize = 3;
/// For each term, half of its hash and where its offsets end.
const TERMS: usize = 4;
/// The gaps between a term's offsets, as variable-length integers.
const OFFSETS: usize = 5;

/// The text before the first heading, or that under one.
#[derive(Clone, Copy, Default)]
pub(crate) struct Section {
    pub(crate) start: u32,
    pub(crate) heading_end: u32,
    pub(crate) words: u32,
    pub(crate) heading_words: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct PageIndex<'a> {
    pub(crate) grams: GramCounts<'a>,
    sections: &'a [Row<4>],
    starts: &'a [[u8; 4]],
    terms: &'a [Row<2>],
    offsets: &'a [u8],
}

impl<'a> PageIndex<'a> {
    pub(crate) fn of(part: &'a Part) -> Self {
        Self {
            grams: GramCounts::of(part),
            sections: part.rows(SECTIONS).as_chunks().0,
            starts: part.rows(STARTS),
            terms: part.rows(TERMS).as_chunks().0,
            offsets: part.column(OFFSETS),
        }
    }

    /// Each term's offsets are in rising order.
    pub(super) fn write(grams: [Vec<[u8; 4]>; 2], sections: &[Section], terms: &[(Term, &[u32])]) -> Vec<u8> {
        let sections = sections.iter().map(|own| to_row([own.start, own.heading_end, own.words, own.heading_words]));
        let sections = Vec::from_iter(sections);
        let (starts, terms) = buckets::group(terms, |(term, _)| *term as u32);
        let mut rows = Vec::with_capacity(terms.len());
        let mut gaps = Vec::with_capacity(2 * terms.iter().map(|(_, offsets)| offsets.len()).sum::<usize>());
        for (term, offsets) in terms {
            let mut last = 0;
            for &offset in offsets {
                put(offset - last, &mut gaps);
                last = offset;
            }
            rows.push(to_row([term as u32, gaps.len() as u32]));
        }
        join_columns(&[
            grams[0].as_flattened(),
            grams[1].as_flattened(),
            sections.as_flattened().as_flattened(),
            starts.as_flattened(),
            rows.as_flattened().as_flattened(),
            &gaps,
        ])
    }

    pub(crate) fn sections(self) -> impl Iterator<Item = Section> {
        self.sections.iter().map(|row| {
            let [start, heading_end, words, heading_words] = from_row(row);
            Section { start, heading_end, words, heading_words }
        })
    }

    /// Touches what [`Self::offsets`] will read for these terms, so that they wait for memory together and not in turn.
    pub(crate) fn fetch_ahead(self, terms: impl Iterator<Item = Term>) {
        let touch = |term: Term| {
            let [_, end] = self.terms.get(buckets::find(self.starts, term as u32).start).map_or([0, 0], from_row);
            self.offsets.get(end as usize).copied().unwrap_or_default()
        };
        std::hint::black_box(terms.map(touch).fold(0, |all, byte| all ^ byte));
    }

    /// Where a term stands in the text, in rising order.
    pub(crate) fn offsets(self, term: Term) -> impl Iterator<Item = u32> {
        let row = |place: usize| self.terms.get(place).map_or([0, 0], from_row);
        let place = buckets::find(self.starts, term as u32).find(|&place| row(place)[0] == term as u32);
        let own = place.and_then(|place| {
            let start = place.checked_sub(1).map_or(0, |before| row(before)[1]);
            self.offsets.get(start as usize..row(place)[1] as usize)
        });
        let (mut gaps, mut offset) = (own.unwrap_or_default(), 0);
        std::iter::from_fn(move || {
            offset += take(&mut gaps)?;
            Some(offset)
        })
    }
}

#[inline]
fn put(mut number: u32, bytes: &mut Vec<u8>) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

#[inline]
fn take(bytes: &mut &[u8]) -> Option<u32> {
    let (number, used) = match **bytes {
        [] => return None,
        // Nearly every number has one byte or two, and a branch between those could not be predicted.
        [low, high, ..] if low & high < 0x80 => {
            let is_long = u32::from(low >> 7);
            (u32::from(low & 0x7F) | ((u32::from(high) << 7) * is_long), 1 + is_long as usize)
        }
        _ => u32::decode_var(bytes)?,
    };
    *bytes = bytes.get(used..)?;
    Some(number)
}
