//! The shards that one search reads: those of a reader's scopes in one language.

use std::sync::Arc;

use scopewell_page::Page;
use scopewell_scope::Scope;

use crate::OpenScope;
use crate::analysis::Term;
use crate::cache::{LoadError, ShardCache, Wanted};
use crate::index::{Head, Part, Postings, TermBlock};
use crate::meaning::ShardVectors;

pub(crate) struct Shards<'a> {
    cache: &'a ShardCache,
    pub(crate) all: Vec<Shard<'a>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Shard<'a> {
    pub(crate) scope: &'a Scope,
    /// Its place among the shards of this search.
    pub(crate) number: usize,
    /// Which of its pages may be hits, if not all.
    untranslated: Option<&'a [bool]>,
    wanted: Wanted<'a>,
}

/// For each shard, the block that would hold each of some terms.
pub(crate) struct TermBlocks {
    terms: Vec<Term>,
    blocks: Vec<TermBlock>,
}

impl<'a> Shards<'a> {
    pub(crate) fn of(first: &'a OpenScope, others: &[&'a OpenScope]) -> Self {
        let scopes = [first].into_iter().chain(others.iter().copied());
        let mut all = Vec::new();
        for open in scopes {
            for (place, wanted) in open.shards().enumerate() {
                let untranslated = open.untranslated.get(place).map(Vec::as_slice);
                all.push(Shard { scope: open.scope(), number: all.len(), untranslated, wanted });
            }
        }
        Self { cache: &first.cache, all }
    }

    /// Nothing unless every shard is embedded.
    pub(crate) fn vectors(&self) -> Result<Option<Vec<Arc<ShardVectors>>>, LoadError> {
        self.cache.vectors(&Vec::from_iter(self.all.iter().map(|shard| shard.wanted.ticket)))
    }

    /// The part of this number, of each shard.
    pub(crate) fn part_of_each(&self, number: u32) -> Result<Vec<Part>, LoadError> {
        self.cache.parts(&Vec::from_iter(self.all.iter().map(|shard| shard.at(number))))
    }

    pub(crate) fn blocks_with(&self, terms: Vec<Term>) -> Result<TermBlocks, LoadError> {
        let mut wanted = Vec::with_capacity(self.all.len() * terms.len());
        for shard in &self.all {
            wanted.extend(terms.iter().map(|&term| shard.at(shard.head().part_with_term(term))));
        }
        Ok(TermBlocks { blocks: self.cache.parts(&wanted)?.into_iter().map(TermBlock).collect(), terms })
    }

    /// How many pages hold each term.
    pub(crate) fn pages_with(&self, terms: Vec<Term>) -> Result<Vec<u64>, LoadError> {
        let mut counts = vec![0; terms.len()];
        for of_shard in self.blocks_with(terms)?.postings().chunks(counts.len().max(1)) {
            for (count, postings) in counts.iter_mut().zip(of_shard) {
                *count += postings.page_count() as u64;
            }
        }
        Ok(counts)
    }

    /// For each page, given by its shard and its number there.
    pub(crate) fn page_indexes(&self, pages: impl Iterator<Item = (Shard<'a>, u32)>) -> Result<Vec<Part>, LoadError> {
        self.cache.parts(&Vec::from_iter(pages.map(|(shard, page)| shard.at(shard.head().part_of_page(page)))))
    }

    pub(crate) fn pages(&self, pages: impl Iterator<Item = (Shard<'a>, u32)>) -> Result<Vec<Arc<Page>>, LoadError> {
        self.cache.pages(&Vec::from_iter(pages.map(|(shard, page)| shard.at(page))))
    }
}

impl<'a> Shard<'a> {
    pub(crate) fn head(self) -> &'a Head {
        self.wanted.head
    }

    pub(crate) fn is_untranslated(self) -> bool {
        self.untranslated.is_some()
    }

    /// Whether the page of this number may be a hit.
    pub(crate) fn offers(self, page: u32) -> bool {
        self.untranslated.is_none_or(|pages| pages.get(page as usize) == Some(&true))
    }

    fn at(self, number: u32) -> Wanted<'a> {
        Wanted { number, ..self.wanted }
    }
}

impl TermBlocks {
    /// Each term's in the first shard, then each term's in the next.
    pub(crate) fn postings(&self) -> Vec<Postings<'_>> {
        let wanted = || self.blocks.iter().zip(self.terms.iter().copied().cycle());
        TermBlock::fetch_ahead(wanted());
        wanted().map(|(block, term)| block.postings(term)).collect()
    }
}
