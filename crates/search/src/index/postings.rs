//! The pages that hold each term. A shard's terms are dealt among blocks by their hashes.

use super::buckets;
use super::part::{Part, Row, from_row, join_columns, number_at, to_row, touch_all};
use crate::analysis::Term;

/// A page gains next to nothing from more of a word than this.
const MOST_COUNTED: u32 = (1 << 11) - 1;
const IN_TITLE: u32 = 1 << 11;
/// The 20 bits above it number more pages than a site may have.
const PAGE_SHIFT: u32 = 12;

const STARTS: usize = 0;
const TERMS: usize = 1;
const POSTINGS: usize = 2;
const NUMBERS_IN_A_ROW: usize = 6;

/// One page that holds a term.
#[derive(Clone, Copy)]
pub(crate) struct Posting(u32);

/// All that a shard knows of one term.
#[derive(Clone, Copy, Default)]
pub(crate) struct Postings<'a> {
    /// How many sections and how many titles hold it.
    pub(crate) sections: u32,
    pub(crate) titles: u32,
    /// In order of page.
    pub(super) pages: &'a [[u8; 4]],
}

/// A term's row is the two halves of its hash, its sections, its titles, and the start and end of its postings.
pub(crate) struct TermBlock(pub(crate) Part);

impl Posting {
    pub(super) fn new(page: u32, count: u32, is_in_title: bool) -> Self {
        Self(page << PAGE_SHIFT | if is_in_title { IN_TITLE } else { 0 } | count.min(MOST_COUNTED))
    }

    pub(super) fn to_bytes(self) -> [u8; 4] {
        self.0.to_le_bytes()
    }

    pub(crate) fn page(self) -> u32 {
        self.0 >> PAGE_SHIFT
    }

    /// Weighted by where it stands.
    pub(crate) fn count(self) -> u32 {
        self.0 & MOST_COUNTED
    }

    pub(crate) fn is_in_title(self) -> bool {
        self.0 & IN_TITLE != 0
    }
}

impl Postings<'_> {
    pub(crate) fn page_count(self) -> usize {
        self.pages.len()
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = Posting> {
        self.pages.iter().map(read)
    }

    /// Touches both ends of each list.
    pub(crate) fn fetch_ahead(lists: &[Self]) {
        let ends = |list: &Self| number_at(list.pages, 0) ^ number_at(list.pages, list.pages.len().saturating_sub(1));
        touch_all(lists.iter().map(ends));
    }
}

fn read(bytes: &[u8; 4]) -> Posting {
    Posting(u32::from_le_bytes(*bytes))
}

impl TermBlock {
    /// Which of `count` blocks has a term. The other half of its hash finds it there.
    pub(super) fn holding(term: Term, count: usize) -> usize {
        buckets::bucket_of(halves(term)[0], count)
    }

    pub(super) fn write(terms: &[(Term, Postings<'_>)]) -> Vec<u8> {
        let (starts, terms) = buckets::group(terms, |(term, _)| halves(*term)[1]);
        let mut rows = Vec::with_capacity(terms.len());
        let mut postings = Vec::new();
        for (term, Postings { sections, titles, pages }) in terms {
            let [high, low] = halves(term);
            let start = postings.len() as u32;
            postings.extend_from_slice(pages);
            rows.push(to_row([high, low, sections, titles, start, postings.len() as u32]));
        }
        join_columns(&[starts.as_flattened(), rows.as_flattened().as_flattened(), postings.as_flattened()])
    }

    /// Touches what [`Self::postings`] will read.
    pub(crate) fn fetch_ahead<'a>(wanted: impl Iterator<Item = (&'a Self, Term)>) {
        let touch = |(Self(part), term): (&Self, Term)| {
            let first_row = buckets::find(part.rows(STARTS), halves(term)[1]).start;
            number_at(part.rows(TERMS), first_row * NUMBERS_IN_A_ROW)
        };
        touch_all(wanted.map(touch));
    }

    /// Empty if no page has it.
    pub(crate) fn postings(&self, term: Term) -> Postings<'_> {
        let wanted = halves(term);
        let rows: &[Row<NUMBERS_IN_A_ROW>] = self.0.rows(TERMS).as_chunks().0;
        for row in rows.get(buckets::find(self.0.rows(STARTS), wanted[1])).unwrap_or_default() {
            let [high, low, sections, titles, start, end] = from_row(row);
            if [high, low] == wanted {
                let pages = self.0.rows(POSTINGS).get(start as usize..end as usize).unwrap_or_default();
                return Postings { sections, titles, pages };
            }
        }
        Postings::default()
    }
}

fn halves(term: Term) -> [u32; 2] {
    [(term >> 32) as u32, term as u32]
}
