//! Counts terms and grams by their numbers in the lexicon, for the page at hand and for the whole shard.

use std::mem::take;

use super::lexicon::{Chunk, Lexicon};
use crate::index::grams::MOST_IN_AN_ENTRY;
use crate::index::page_index::PlacedTerm;
use crate::index::{GramCounts, Posting, Postings, TermBlock};

/// A search loads one block of each shard for each of its terms.
const BLOCK_BYTES: usize = 8 << 10;
const BYTES_FOR_A_TERM: usize = 24;

#[derive(Default)]
pub(super) struct TermCounter {
    terms: Vec<TermCounts>,
    /// The terms of the page at hand.
    in_page: Vec<u32>,
    /// Each with an offset in its text.
    places: Vec<(u32, u32)>,
    /// The same offsets, term by term.
    offsets: Vec<u32>,
    /// Counts the shard's sections from 1.
    section: u32,
    postings: Vec<(u32, Posting)>,
}

#[derive(Clone, Default)]
struct TermCounts {
    pages: u32,
    sections: u32,
    titles: u32,
    last_section: u32,
    count_in_page: u32,
    /// How many of the page's places are its own, and then where the next of them goes.
    place: u32,
    is_in_title: bool,
}

impl TermCounter {
    #[inline]
    pub(super) fn count(&mut self, term: u32, weight: u32) {
        if self.terms.len() <= term as usize {
            self.terms.resize(term as usize + 1, TermCounts::default());
        }
        let Some(counts) = self.terms.get_mut(term as usize) else { return };
        if counts.count_in_page == 0 {
            self.in_page.push(term);
        }
        counts.count_in_page += weight;
    }

    /// Counts a term that stands in the text.
    #[inline]
    pub(super) fn place(&mut self, term: u32, offset: u32) {
        self.count(term, 1);
        let Some(counts) = self.terms.get_mut(term as usize) else { return };
        counts.sections += u32::from(counts.last_section != self.section);
        counts.last_section = self.section;
        counts.place += 1;
        self.places.push((term, offset));
    }

    /// All that has been counted in this page was its title.
    pub(super) fn end_title(&mut self) {
        for &term in &self.in_page {
            if let Some(counts) = self.terms.get_mut(term as usize) {
                counts.is_in_title = true;
            }
        }
    }

    pub(super) fn begin_section(&mut self) {
        self.section += 1;
    }

    /// Gives each term of the page with its offsets.
    pub(super) fn end_page(&mut self, page: u32, lexicon: &Lexicon<'_>) -> Vec<PlacedTerm<'_>> {
        let mut next = 0;
        for &term in &self.in_page {
            let Some(counts) = self.terms.get_mut(term as usize) else { continue };
            next += std::mem::replace(&mut counts.place, next);
        }
        self.offsets.resize(self.places.len(), 0);
        for (term, offset) in self.places.drain(..) {
            let Some(counts) = self.terms.get_mut(term as usize) else { continue };
            if let Some(place) = self.offsets.get_mut(counts.place as usize) {
                *place = offset;
            }
            counts.place += 1;
        }

        let mut placed = Vec::with_capacity(self.in_page.len());
        let mut start = 0;
        for term in self.in_page.drain(..) {
            let Some(counts) = self.terms.get_mut(term as usize) else { continue };
            counts.pages += 1;
            counts.titles += u32::from(counts.is_in_title);
            let is_in_title = take(&mut counts.is_in_title);
            self.postings.push((term, Posting::new(page, take(&mut counts.count_in_page), is_in_title)));
            let end = take(&mut counts.place) as usize;
            if let (Some(&term), Some(offsets)) = (lexicon.terms().get(term as usize), self.offsets.get(start..end)) {
                placed.push(PlacedTerm { term, is_in_title, offsets });
            }
            start = end;
        }
        placed
    }

    /// The shard's blocks of terms.
    pub(super) fn finish(mut self, lexicon: &Lexicon<'_>) -> Vec<Vec<u8>> {
        let mut next = 0;
        for counts in &mut self.terms {
            counts.place = next;
            next += counts.pages;
        }
        let mut postings = vec![[0; 4]; self.postings.len()];
        for (term, posting) in self.postings {
            let Some(counts) = self.terms.get_mut(term as usize) else { continue };
            if let Some(place) = postings.get_mut(counts.place as usize) {
                *place = posting.to_bytes();
            }
            counts.place += 1;
        }

        let count = (size_of_val(&*postings) + self.terms.len() * BYTES_FOR_A_TERM) / BLOCK_BYTES + 1;
        let mut blocks = vec![Vec::new(); count];
        for (&term, &TermCounts { pages, sections, titles, place: end, .. }) in lexicon.terms().iter().zip(&self.terms)
        {
            let pages = postings.get((end - pages) as usize..end as usize).unwrap_or_default();
            if let Some(block) = blocks.get_mut(TermBlock::holding(term, count)) {
                block.push((term, Postings { sections, titles, pages }));
            }
        }
        blocks.iter().map(|terms| TermBlock::write(terms)).collect()
    }
}

#[derive(Default)]
pub(super) struct GramCounter {
    /// The chunks of the page at hand, and by its number how often it has each.
    chunks_in_page: Vec<Chunk>,
    chunk_counts: Vec<u32>,
    /// By a gram's number: how often that page has it, and how many pages do.
    counts: Vec<u32>,
    pages: Vec<u32>,
}

impl GramCounter {
    #[inline]
    pub(super) fn count(&mut self, chunk: Chunk, weight: u32) {
        if self.chunk_counts.len() <= chunk.number as usize {
            self.chunk_counts.resize(chunk.number as usize + 1, 0);
        }
        let Some(count) = self.chunk_counts.get_mut(chunk.number as usize) else { return };
        if *count == 0 {
            self.chunks_in_page.push(chunk);
        }
        *count += weight;
    }

    /// Gives the column of the page's counts.
    pub(super) fn end_page(&mut self, lexicon: &Lexicon<'_>) -> Vec<[u8; 4]> {
        self.counts.resize(lexicon.grams().len(), 0);
        self.pages.resize(lexicon.grams().len(), 0);
        let mut in_page = vec![0; self.chunks_in_page.iter().map(|&chunk| lexicon.grams_of(chunk).len()).sum()];
        let mut distinct = 0;
        for chunk in self.chunks_in_page.drain(..) {
            let repeats = self.chunk_counts.get_mut(chunk.number as usize).map_or(0, take);
            for &gram in lexicon.grams_of(chunk) {
                let (Some(count), Some(next)) = (self.counts.get_mut(gram as usize), in_page.get_mut(distinct)) else {
                    continue;
                };
                // Whether a gram is new cannot be predicted, so it is written either way, and kept if it is.
                *next = gram;
                distinct += usize::from(*count == 0);
                *count += repeats;
            }
        }
        in_page.truncate(distinct);
        GramCounts::column(in_page.into_iter().map(|gram| {
            let gram = gram as usize;
            if let Some(pages) = self.pages.get_mut(gram) {
                *pages += 1;
            }
            let count = self.counts.get_mut(gram).map_or(0, take);
            (lexicon.grams().get(gram).copied().unwrap_or_default(), count.min(MOST_IN_AN_ENTRY))
        }))
    }

    /// The column of how many pages hold each gram.
    pub(super) fn finish(self, lexicon: &Lexicon<'_>) -> Vec<[u8; 4]> {
        GramCounts::column(lexicon.grams().iter().copied().zip(self.pages))
    }
}
