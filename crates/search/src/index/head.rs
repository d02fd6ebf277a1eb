//! What every use of a shard needs: its list of pages, and which part holds what.

use std::cmp::Ordering;
use std::sync::{Arc, OnceLock};

use scopewell_page::Listing;
use scopewell_scope::PagePath;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{Part, TermBlock};
use crate::analysis::Term;

/// The parts are these two, then the blocks of terms, then one for each page.
const FIRST_BLOCK: u32 = 2;

/// The part of an index that names the others.
#[derive(Default, Serialize, Deserialize)]
pub struct Head {
    /// In order of path.
    pub(crate) pages: Vec<PageEntry>,
    /// Alongside the pages, and apart from them since the first ranking reads nothing else.
    pub(crate) sizes: Vec<PageSize>,
    pub(crate) totals: Totals,
    pub(super) blocks: u32,
    /// Alongside the parts.
    pub(super) checksums: Vec<[u8; 8]>,
    /// Each page's addresses with its number, in order. It is made when the first is looked for.
    #[serde(skip)]
    pub(super) by_address: OnceLock<Vec<(u64, u32)>>,
}

/// What is known of a page without loading it.
#[derive(Serialize, Deserialize)]
pub struct PageEntry {
    pub path: PagePath,
    pub title: String,
    pub listing: Option<Box<Listing>>,
    /// Under which it is stored.
    pub digest: [u8; 32],
    /// The same for two pages that have the same text.
    pub text_hash: u128,
    /// The keys of the names that links know it by.
    pub(crate) addresses: Vec<u64>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct PageSize {
    pub(crate) words: u32,
    /// What a word of its title is worth, which is less in a long one.
    pub(crate) title_worth: f32,
    pub(crate) is_release_notes: bool,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Totals {
    pub(crate) pages: u64,
    pub(crate) words: u64,
    /// Those that hold a word.
    pub(crate) sections: u64,
}

impl Head {
    /// The number of the part that says how many pages hold each gram.
    pub(crate) const GRAMS: u32 = 0;
    pub(crate) const VOCABULARY: u32 = 1;

    pub fn to_bytes(&self) -> Vec<u8> {
        // Writing numbers and lists to memory cannot fail, and an empty head would only be rebuilt.
        postcard::to_stdvec(self).unwrap_or_default()
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok()
    }

    /// In order of path.
    pub fn pages(&self) -> &[PageEntry] {
        &self.pages
    }

    /// The pages that have an address with this key, in order of path.
    pub(crate) fn pages_at(&self, key: u64) -> impl Iterator<Item = &PageEntry> {
        let table = self.by_address.get_or_init(|| {
            let mut table = Vec::with_capacity(self.pages.iter().map(|page| page.addresses.len()).sum());
            for (number, page) in self.pages.iter().enumerate() {
                table.extend(page.addresses.iter().map(|key| (*key, number as u32)));
            }
            table.sort_unstable();
            table
        });
        let rest = table.split_at(table.partition_point(|(other, _)| *other < key)).1;
        rest.iter()
            .take_while(move |(other, _)| *other == key)
            .filter_map(|(_, number)| self.pages.get(*number as usize))
    }

    /// Nothing unless these are the bytes that the part of this number was built with.
    pub fn part(&self, number: u32, bytes: &[u8]) -> Option<Part> {
        (self.checksums.get(number as usize) == Some(&checksum(bytes))).then(|| Part(Arc::new(bytes.into())))
    }

    /// Clears the mark of each page whose path `other` has too. It takes no longer than the shorter list needs.
    pub(crate) fn mark_shared(&self, other: &Self, marks: &mut [bool]) {
        let (mut own, mut others) = (0, 0);
        while let (Some(page), Some(their)) = (self.pages.get(own), other.pages.get(others)) {
            match page.path.cmp(&their.path) {
                Ordering::Less => own = self.pages.partition_point(|page| page.path < their.path),
                Ordering::Greater => others = other.pages.partition_point(|their| their.path < page.path),
                Ordering::Equal => {
                    marks.get_mut(own).into_iter().for_each(|mark| *mark = false);
                    own += 1;
                    others += 1;
                }
            }
        }
    }

    pub(crate) fn part_with_term(&self, term: Term) -> u32 {
        FIRST_BLOCK + TermBlock::holding(term, self.blocks as usize) as u32
    }

    pub(crate) fn part_of_page(&self, page: u32) -> u32 {
        FIRST_BLOCK + self.blocks + page
    }

    pub(crate) fn bytes_in_memory(&self) -> usize {
        let of_address = size_of::<u64>() + size_of::<(u64, u32)>();
        let names = self.pages.iter().map(|page| {
            let listing = page.listing.as_deref().map_or(0, Listing::bytes_in_memory);
            page.path.as_str().len() + page.title.len() + listing + page.addresses.len() * of_address
        });
        names.sum::<usize>() + size_of_val(&*self.pages) + size_of_val(&*self.sizes) + size_of_val(&*self.checksums)
    }
}

pub(super) fn checksum(part: &[u8]) -> [u8; 8] {
    xxh3_64(part).to_le_bytes()
}
