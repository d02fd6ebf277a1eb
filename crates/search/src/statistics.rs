//! BM25, with every statistic summed over the reader's shards and no others.

use crate::analysis::Gram;
use crate::bm25::{rarity, saturate};
use crate::cache::LoadError;
use crate::index::{GramCounts, Head, Postings, Totals};
use crate::query::Query;
use crate::shards::Shards;

/// A query's weights among one reader's pages in one language.
pub(crate) struct Statistics {
    /// Alongside [`Query::terms`].
    pub(crate) term_weights: Vec<TermWeights>,
    /// What a word weighs that is on one page.
    pub(crate) rarest: f32,
    grams: Vec<Gram>,
    /// Alongside the grams.
    gram_weights: Vec<f32>,
    /// The reciprocals of the mean lengths.
    per_page_word: f32,
    per_section_word: f32,
}

/// What a term is worth in each.
#[derive(Clone, Copy, Default)]
pub(crate) struct TermWeights {
    pub(crate) page: f32,
    pub(crate) section: f32,
    pub(crate) title: f32,
}

impl Statistics {
    /// `postings` has each of the query's terms for each shard. Sums are taken in integers, so they do not depend on
    /// the number or order of the shards.
    pub(crate) fn sum(query: &Query, shards: &Shards<'_>, postings: &[Postings<'_>]) -> Result<Self, LoadError> {
        let mut all = Totals::default();
        for shard in &shards.all {
            let Totals { pages, words, sections } = shard.head().totals;
            all.pages += pages;
            all.words += words;
            all.sections += sections;
        }

        let mut term_weights = Vec::with_capacity(query.terms.len());
        for (number, term) in query.terms.iter().enumerate() {
            let (mut pages, mut sections, mut titles) = (0, 0, 0);
            for of_shard in postings.iter().skip(number).step_by(query.terms.len()) {
                pages += of_shard.page_count() as u64;
                sections += u64::from(of_shard.sections);
                titles += u64::from(of_shard.titles);
            }
            term_weights.push(TermWeights {
                page: term.weight * rarity(pages, all.pages),
                section: term.weight * rarity(sections, all.sections),
                title: term.weight * rarity(titles, all.pages),
            });
        }

        let grams = Vec::from_iter(query.grams.keys().copied());
        let (mut gram_pages, mut counts) = (vec![0; grams.len()], Vec::new());
        for part in shards.part_of_each(Head::GRAMS)? {
            GramCounts::of(&part).count_each(&grams, &mut counts);
            for (pages, count) in gram_pages.iter_mut().zip(&counts) {
                *pages += u64::from(*count);
            }
        }
        let counted = gram_pages.into_iter().zip(query.grams.values());
        Ok(Self {
            term_weights,
            rarest: rarity(1, all.pages),
            gram_weights: counted.map(|(pages, weight)| weight * rarity(pages, all.pages)).collect(),
            grams,
            per_page_word: all.pages.max(1) as f32 / all.words.max(1) as f32,
            per_section_word: all.sections.max(1) as f32 / all.words.max(1) as f32,
        })
    }

    /// What the query's grams are worth in a page of `words` words. `counts` is working space.
    pub(crate) fn worth_of_grams(&self, of_page: GramCounts<'_>, words: u32, counts: &mut Vec<u32>) -> f32 {
        of_page.count_each(&self.grams, counts);
        self.gram_weights.iter().zip(counts).map(|(weight, count)| weight * self.in_page(*count, words)).sum()
    }

    /// What `count` occurrences are worth in a page of `words` words.
    pub(crate) fn in_page(&self, count: u32, words: u32) -> f32 {
        saturate(count, words as f32 * self.per_page_word)
    }

    pub(crate) fn in_section(&self, count: u32, words: u32) -> f32 {
        saturate(count, words as f32 * self.per_section_word)
    }
}
