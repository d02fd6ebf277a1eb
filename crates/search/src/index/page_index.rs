//! What the second ranking needs of one page: its grams, its sections, and where each term stands in its text.

use integer_encoding::VarInt;

use super::part::{Part, Row, from_row, join_columns, to_row, touch_all};
use super::{GramCounts, buckets};
use crate::analysis::Term;

/// After the column of [`GramCounts`].
const SECTIONS: usize = 1;
const STARTS: usize = 2;
/// For each term, half of its hash, and where its offsets end together with [`IN_TITLE`].
const TERMS: usize = 3;
/// The gaps between a term's offsets, as variable-length integers.
const OFFSETS: usize = 4;

const IN_TITLE: u32 = 1 << 31;
const SECTIONS_IN_A_CACHE_LINE: usize = 4;

/// The text before the first heading, or that under one.
#[derive(Clone, Copy, Default)]
pub(crate) struct Section {
    pub(crate) start: u32,
    pub(crate) heading_end: u32,
    pub(crate) words: u32,
    pub(crate) heading_words: u32,
}

/// A term of a page, as it is to be written.
#[derive(Clone, Copy)]
pub(super) struct PlacedTerm<'a> {
    pub(super) term: Term,
    pub(super) is_in_title: bool,
    /// In rising order.
    pub(super) offsets: &'a [u32],
}

/// A term that a page has.
#[derive(Clone, Copy)]
pub(crate) struct HeldTerm<'a> {
    pub(crate) is_in_title: bool,
    gaps: &'a [u8],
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

    pub(super) fn write(grams: &[[u8; 4]], sections: &[Section], terms: &[PlacedTerm<'_>]) -> Vec<u8> {
        let sections = sections.iter().map(|own| to_row([own.start, own.heading_end, own.words, own.heading_words]));
        let sections = Vec::from_iter(sections);
        let (starts, terms) = buckets::group(terms, |placed| placed.term as u32);
        let mut rows = Vec::with_capacity(terms.len());
        let mut gaps = Vec::with_capacity(2 * terms.iter().map(|placed| placed.offsets.len()).sum::<usize>());
        for PlacedTerm { term, is_in_title, offsets } in terms {
            let mut last = 0;
            for &offset in offsets {
                put(offset - last, &mut gaps);
                last = offset;
            }
            rows.push(to_row([term as u32, gaps.len() as u32 | if is_in_title { IN_TITLE } else { 0 }]));
        }
        join_columns(&[
            grams.as_flattened(),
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

    /// Touches its sections and what [`Self::term`] will read.
    pub(crate) fn fetch_ahead(self, terms: impl Iterator<Item = Term>) {
        let touch = |term: Term| {
            let end = self.end_of_offsets(buckets::find(self.starts, term as u32).start);
            self.offsets.get(end).copied().unwrap_or_default()
        };
        let sections = self.sections.iter().step_by(SECTIONS_IN_A_CACHE_LINE).map(|[[byte, ..], ..]| *byte);
        touch_all(sections.chain(terms.map(touch)));
    }

    /// Nothing if the page does not have it.
    pub(crate) fn term(self, term: Term) -> Option<HeldTerm<'a>> {
        let row = |place: usize| self.terms.get(place).map_or([0, 0], from_row);
        let place = buckets::find(self.starts, term as u32).find(|&place| row(place)[0] == term as u32)?;
        let start = place.checked_sub(1).map_or(0, |before| self.end_of_offsets(before));
        let gaps = self.offsets.get(start..self.end_of_offsets(place))?;
        Some(HeldTerm { is_in_title: row(place)[1] & IN_TITLE != 0, gaps })
    }

    fn end_of_offsets(self, place: usize) -> usize {
        self.terms.get(place).map_or(0, |row| from_row(row)[1] & !IN_TITLE) as usize
    }
}

impl HeldTerm<'_> {
    /// Where it stands in the text, in rising order.
    pub(crate) fn offsets(self) -> impl Iterator<Item = u32> {
        let (mut gaps, mut offset) = (self.gaps, 0);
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
