//! What is derived from a shard's pages so that they can be searched.

mod builder;
mod vocabulary;

use scopewell_ingest::Page;
use scopewell_scope::Language;
use serde::{Deserialize, Serialize};
use vocabulary::Vocabulary;
pub(crate) use vocabulary::can_be_mistyped;

use crate::analysis::{Gram, Term};
use crate::postings::{Posting, postings};

/// Raise this with any change to analysis or to the structs below. An index in another format is rebuilt.
pub const INDEX_FORMAT: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
pub struct Index {
    /// Sorted, with [`Self::entries`] alongside.
    terms: Vec<Term>,
    entries: Vec<TermEntry>,
    postings: Vec<u8>,
    /// Sorted; each with the number of pages that hold it.
    grams: Vec<(Gram, u32)>,
    pub(crate) pages: Vec<PageEntry>,
    pub(crate) totals: Totals,
    pub(crate) vocabulary: Vocabulary,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct TermEntry {
    pub(crate) pages: u32,
    pub(crate) sections: u32,
    pub(crate) titles: u32,
    start: u32,
    end: u32,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct PageEntry {
    pub(crate) words: u32,
    pub(crate) title_words: u32,
    /// The words before the first heading, then under each heading.
    pub(crate) section_words: Vec<u32>,
    /// Sorted. Three bytes of gram and one of count, big-endian.
    grams: Vec<[u8; 4]>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Totals {
    pub(crate) pages: u64,
    pub(crate) words: u64,
    /// Those that hold a word.
    pub(crate) sections: u64,
}

impl Index {
    pub fn build<'a>(language: &Language, pages: impl IntoIterator<Item = &'a Page>) -> Self {
        builder::build(language, pages)
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        // Writing numbers and lists to memory cannot fail, and an empty index would only be rebuilt.
        postcard::to_stdvec(self).unwrap_or_default()
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok()
    }

    pub(crate) fn term(&self, term: Term) -> TermEntry {
        let position = self.terms.binary_search(&term).ok();
        position.and_then(|position| self.entries.get(position)).copied().unwrap_or_default()
    }

    pub(crate) fn postings(&self, entry: TermEntry) -> impl Iterator<Item = Posting<'_>> {
        postings(self.postings.get(entry.start as usize..entry.end as usize).unwrap_or_default())
    }

    pub(crate) fn pages_with_gram(&self, gram: Gram) -> u32 {
        let position = self.grams.binary_search_by_key(&gram, |&(gram, _)| gram).ok();
        position.and_then(|position| self.grams.get(position)).map_or(0, |&(_, pages)| pages)
    }

    pub(crate) fn bytes_in_memory(&self) -> usize {
        let pages = self.pages.iter().map(|page| size_of_val(page) + 4 * (page.section_words.len() + page.grams.len()));
        size_of_val(&*self.terms)
            + size_of_val(&*self.entries)
            + self.postings.len()
            + self.vocabulary.bytes_in_memory()
            + size_of_val(&*self.grams)
            + pages.sum::<usize>()
    }
}

impl PageEntry {
    pub(crate) fn gram_count(&self, gram: Gram) -> u32 {
        let position = self.grams.binary_search_by_key(&gram, |&packed| u32::from_be_bytes(packed) >> 8).ok();
        position.and_then(|position| self.grams.get(position)).map_or(0, |&[.., count]| count.into())
    }
}

/// The section that holds `offset`: 0 before the first heading, else that heading's number from 1.
pub(crate) fn section_at(page: &Page, offset: usize) -> usize {
    page.headings.partition_point(|heading| heading.offset <= offset)
}
