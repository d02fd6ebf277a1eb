//! The shards that one search reads: those of a reader's scopes in one language.

use std::sync::Arc;

use scopewell_page::Page;
use scopewell_scope::Scope;

use crate::OpenScope;
use crate::analysis::Term;
use crate::cache::{LoadError, ShardCache, Wanted};
use crate::index::{Head, Part, Postings, TermBlock};

pub(crate) struct Shards<'a> {
    cache: &'a ShardCache,
    pub(crate) all: Vec<Shard<'a>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Shard<'a> {
    pub(crate) scope: &'a Scope,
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
        let all = scopes.flat_map(|open| open.shards().map(|wanted| Shard { scope: open.scope(), wanted }));
        Self { cache: &first.cache, all: all.collect() }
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
