//! What is derived from a shard's pages so that they can be listed and searched.
//!
//! An index is a small head and many parts. A request loads only the parts that it needs, and reads each as it is stored.

mod buckets;
mod builder;
mod grams;
mod head;
mod page_index;
mod part;
mod postings;
mod release_notes;
mod vocabulary;

use scopewell_page::Page;
use scopewell_scope::Language;

pub(crate) use grams::GramCounts;
pub use head::{Head, PageEntry};
pub(crate) use head::{PageSize, Totals};
pub(crate) use page_index::{PageIndex, Section};
pub use part::Part;
pub(crate) use postings::{Posting, Postings, TermBlock};
pub(crate) use vocabulary::{Vocabulary, can_be_mistyped};

/// Raise this with any change to analysis or to a part's layout. An index in another format is rebuilt.
pub const INDEX_FORMAT: u32 = 4;

/// A whole index, as it is stored.
pub struct Index {
    pub head: Head,
    /// Numbered from 0.
    pub parts: Vec<Vec<u8>>,
}

impl Index {
    /// The pages come in order of path, each with its digest. The same pages always give the same bytes.
    pub fn build<'a>(language: &Language, pages: impl IntoIterator<Item = (&'a Page, [u8; 32])>) -> Self {
        builder::build(language, pages)
    }
}
