//! BM25, with every statistic summed over the reader's shards and no others.

use crate::analysis::Gram;
use crate::bm25::{rarity, saturate};
use crate::index::{Index, Totals};
use crate::query::Query;

/// A query's weights among one reader's pages in one language.
pub(crate) struct Statistics {
    /// Alongside [`Query::terms`].
    pub(crate) page_weights: Vec<f32>,
    pub(crate) section_weights: Vec<f32>,
    pub(crate) title_weights: Vec<f32>,
    pub(crate) gram_weights: Vec<(Gram, f32)>,
    /// The reciprocals of the mean lengths.
    per_page_word: f32,
    per_section_word: f32,
}

impl Statistics {
    /// Sums are taken in integers, so they do not depend on the number or order of the shards.
    pub(crate) fn sum(query: &Query, indexes: &[&Index]) -> Self {
        let sum = |count: &dyn Fn(&Index) -> u64| indexes.iter().map(|index| count(index)).sum::<u64>();
        let Totals { pages, words, sections } = Totals {
            pages: sum(&|index| index.totals.pages),
            words: sum(&|index| index.totals.words),
            sections: sum(&|index| index.totals.sections),
        };
        let term_weights = query.terms.iter().map(|term| {
            let entries = indexes.iter().map(|index| index.term(term.term));
            let (in_pages, in_sections) = entries.fold((0, 0), |(pages, sections), entry| {
                (pages + u64::from(entry.pages), sections + u64::from(entry.sections))
            });
            (term.weight * rarity(in_pages, pages), term.weight * rarity(in_sections, sections))
        });
        let (page_weights, section_weights) = term_weights.unzip();
        let gram_weight =
            |(&gram, weight)| (gram, weight * rarity(sum(&|index| index.pages_with_gram(gram).into()), pages));
        Self {
            page_weights,
            section_weights,
            title_weights: query
                .terms
                .iter()
                .map(|term| term.weight * rarity(sum(&|index| index.term(term.term).titles.into()), pages))
                .collect(),
            gram_weights: query.grams.iter().map(gram_weight).collect(),
            per_page_word: pages.max(1) as f32 / words.max(1) as f32,
            per_section_word: sections.max(1) as f32 / words.max(1) as f32,
        }
    }

    /// What `count` occurrences are worth in a page of `words` words.
    pub(crate) fn in_page(&self, count: u32, words: u32) -> f32 {
        saturate(count, words as f32 * self.per_page_word)
    }

    pub(crate) fn in_section(&self, count: u32, words: u32) -> f32 {
        saturate(count, words as f32 * self.per_section_word)
    }
}
