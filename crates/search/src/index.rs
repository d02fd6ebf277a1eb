//! What is derived from a shard's pages so that they can be searched.

mod builder;
mod grams;
mod vocabulary;

use grams::GramCounts;
use rustc_hash::FxHashMap;
use scopewell_page::Page;
use scopewell_scope::Language;
use serde::{Deserialize, Serialize};
use vocabulary::Vocabulary;

use crate::analysis::{Gram, Term};
use crate::postings::{Posting, unpack};

pub(crate) use vocabulary::can_be_mistyped;

/// Raise this with any change to analysis or to the structs below. An index in another format is rebuilt.
pub const INDEX_FORMAT: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
pub struct Index {
    /// In the order of their postings, until they are unpacked.
    packed_terms: Vec<(Term, TermEntry)>,
    #[serde(skip)]
    terms: FxHashMap<Term, TermEntry>,
    packed_postings: Vec<u8>,
    #[serde(skip)]
    postings: Vec<Posting>,
    /// Each with the number of pages that hold it.
    grams: FxHashMap<Gram, u32>,
    pub(crate) pages: Vec<PageEntry>,
    /// Alongside the pages, and apart from them since the first ranking reads nothing else.
    pub(crate) sizes: Vec<PageSize>,
    pub(crate) totals: Totals,
    pub(crate) vocabulary: Vocabulary,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct TermEntry {
    pub(crate) pages: u32,
    pub(crate) sections: u32,
    pub(crate) titles: u32,
    first_posting: u32,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct PageEntry {
    /// The text before the first heading, then that under each heading.
    pub(crate) sections: Vec<Section>,
    pub(crate) grams: GramCounts,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct PageSize {
    pub(crate) words: u32,
    /// What a word of its title is worth, which is less in a long one.
    pub(crate) title_worth: f32,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Section {
    pub(crate) start: u32,
    pub(crate) heading_end: u32,
    pub(crate) words: u32,
    pub(crate) heading_words: u32,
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

    /// Trades the size that it is stored at for the speed of a search.
    pub(crate) fn unpacked(mut self) -> Self {
        self.postings = unpack(&self.packed_postings, self.packed_terms.iter().map(|(_, entry)| entry.pages));
        self.terms = std::mem::take(&mut self.packed_terms).into_iter().collect();
        self.pages.iter_mut().for_each(|page| page.grams.spread());
        self
    }

    pub(crate) fn term(&self, term: Term) -> TermEntry {
        self.terms.get(&term).copied().unwrap_or_default()
    }

    pub(crate) fn postings(&self, term: Term) -> &[Posting] {
        let TermEntry { first_posting, pages, .. } = self.term(term);
        self.postings.get(first_posting as usize..(first_posting + pages) as usize).unwrap_or_default()
    }

    pub(crate) fn offsets(&self, posting: Posting) -> impl Iterator<Item = u32> {
        posting.offsets(&self.packed_postings)
    }

    pub(crate) fn pages_with_gram(&self, gram: Gram) -> u32 {
        self.grams.get(&gram).copied().unwrap_or_default()
    }

    pub(crate) fn bytes_in_memory(&self) -> usize {
        let pages = self
            .pages
            .iter()
            .map(|page| size_of_val(page) + size_of_val(&*page.sections) + page.grams.bytes_in_memory());
        table_bytes(&self.terms)
            + self.packed_postings.len()
            + size_of_val(&*self.postings)
            + size_of_val(&*self.sizes)
            + self.vocabulary.bytes_in_memory()
            + table_bytes(&self.grams)
            + pages.sum::<usize>()
    }
}

/// A table has a control byte for each slot, and leaves an eighth of them empty.
fn table_bytes<K, V>(table: &FxHashMap<K, V>) -> usize {
    table.capacity() * (size_of::<(K, V)>() + 1) * 8 / 7
}
