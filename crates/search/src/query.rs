//! A query is plain text. No character in it is syntax.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use scopewell_scope::Language;

use crate::Index;
use crate::analysis::{Analyser, Gram, Term, Word, chunks};
use crate::index::can_be_mistyped;

/// Words past this many are ignored, which bounds the cost of a search.
const MAX_QUERY_WORDS: usize = 64;
/// The share of a word's weight that its camel-case parts have together.
const PARTS_WEIGHT: f32 = 0.5;
/// A word that no page has may be a typo, or just a word that no page has.
const MENDED_WEIGHT: f32 = 0.5;
const MAX_MENDED_WORDS: usize = 4;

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
    pub(crate) fn new(text: &str, language: &Language, indexes: &[&Index]) -> Self {
        let analyser = Analyser::new(language);
        // A query is not Markdown: what follows `](` counts.
        let text = text.replace(']', " ");
        let analysed: Vec<_> = chunks(&text).map(|(_, chunk)| analyser.analyse(chunk)).collect();
        let words = || analysed.iter().flat_map(|chunk| &chunk.words);
        let has_subject = words().any(|word| !word.is_stop_word);

        let mut query = Self { terms: Vec::new(), grams: BTreeMap::new() };
        let kept = words().filter(|word| !(has_subject && word.is_stop_word)).take(MAX_QUERY_WORDS);
        let mut tries = 0..MAX_MENDED_WORDS;
        for (number, word) in kept.enumerate() {
            let is_unknown =
                || !word.readings.iter().any(|reading| indexes.iter().any(|index| index.term(*reading).pages > 0));
            let is_suspect = can_be_mistyped(&word.spelling) && is_unknown() && tries.next().is_some();
            let mended = if is_suspect { mend(word, &analyser, indexes) } else { None };
            let (readings, weight) =
                mended.as_ref().map_or((&word.readings, 1.0), |readings| (readings, MENDED_WEIGHT));
            for &reading in readings {
                query.add(reading, weight / readings.len() as f32, Some((number, word.bytes)));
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

/// The stems of the reader's commonest word that is one slip away.
fn mend(word: &Word, analyser: &Analyser, indexes: &[&Index]) -> Option<Vec<Term>> {
    let near: BTreeSet<_> = indexes.iter().flat_map(|index| index.vocabulary.near(&word.spelling)).collect();
    let pages = |term: &Term| indexes.iter().map(|index| u64::from(index.term(*term).pages)).sum::<u64>();
    near.into_iter()
        .map(|other| analyser.readings(other))
        .min_by_key(|readings| Reverse(readings.iter().map(pages).min()))
}
