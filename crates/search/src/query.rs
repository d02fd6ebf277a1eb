//! A query is plain text. No character in it is syntax.

use std::collections::BTreeMap;

use scopewell_scope::Language;

use crate::analysis::{Analyser, Gram, Term, chunks};

/// Words past this many are ignored, which bounds the cost of a search.
const MAX_QUERY_WORDS: usize = 64;
/// The share of a word's weight that its camel-case parts have together.
const PARTS_WEIGHT: f32 = 0.5;

pub(crate) struct QueryTerm {
    pub(crate) term: Term,
    pub(crate) weight: f32,
    /// The query word that it stands for, counted from 0, and that word's length in bytes.
    pub(crate) word: Option<(usize, usize)>,
}

pub(crate) struct Query {
    pub(crate) terms: Vec<QueryTerm>,
    /// The grams of each word weigh 1 together.
    pub(crate) grams: BTreeMap<Gram, f32>,
}

impl Query {
    pub(crate) fn new(text: &str, language: &Language) -> Self {
        let analyser = Analyser::new(language);
        // A query is not Markdown: what follows `](` counts.
        let text = text.replace(']', " ");
        let analysed: Vec<_> = chunks(&text).map(|(_, chunk)| analyser.analyse(chunk)).collect();
        let words = || analysed.iter().flat_map(|chunk| &chunk.words);
        let has_subject = words().any(|word| !word.is_stop_word);

        let mut query = Self { terms: Vec::new(), grams: BTreeMap::new() };
        let kept = words().filter(|word| !(has_subject && word.is_stop_word)).take(MAX_QUERY_WORDS);
        for (number, word) in kept.enumerate() {
            for &reading in &word.readings {
                query.add(reading, 1.0 / word.readings.len() as f32, Some((number, word.bytes)));
            }
            for &(_, part) in &word.parts {
                query.add(part, PARTS_WEIGHT / word.parts.len() as f32, None);
            }
            for &gram in &word.grams {
                *query.grams.entry(gram).or_default() += 1.0 / word.grams.len() as f32;
            }
        }
        for joined in analysed.iter().filter_map(|chunk| chunk.joined).take(MAX_QUERY_WORDS) {
            query.add(joined, 1.0, None);
        }
        query
    }

    fn add(&mut self, term: Term, weight: f32, word: Option<(usize, usize)>) {
        match self.terms.iter_mut().find(|known| known.term == term) {
            Some(known) => (known.weight, known.word) = (known.weight.max(weight), known.word.or(word)),
            None => self.terms.push(QueryTerm { term, weight, word }),
        }
    }
}
