//! A query is plain text. No character in it is syntax.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use scopewell_scope::Language;

use crate::OpenScope;
use crate::analysis::{Analysed, Analyser, Gram, Term, Word, chunks, pair};
use crate::cache::LoadError;
use crate::index::{Head, Vocabulary, can_be_mistyped};
use crate::shards::Shards;

/// Words past this many are ignored, which bounds the cost of a search.
const MAX_QUERY_WORDS: usize = 64;
/// The share of a word's weight that its camel-case parts have together.
const PARTS_WEIGHT: f32 = 0.5;
/// A word that no page has may be a typo, or just a word that no page has.
const MENDED_WEIGHT: f32 = 0.5;
const MAX_MENDED_WORDS: usize = 4;
/// A flag must outweigh its words, which a title may hold.
const LITERAL_WEIGHT: f32 = 3.0;
/// A query this short may be a name, or a piece of one, written with spaces.
const MAX_NAME_WORDS: usize = 6;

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
    pub(crate) fn new(text: &str, language: &Language, shards: &Shards<'_>) -> Result<Self, LoadError> {
        let analyser = Analyser::new(language);
        let analysed = analyse(text, &analyser);
        let mut query = Self { terms: Vec::new(), grams: BTreeMap::new() };

        let mut tries = 0..MAX_MENDED_WORDS;
        let words = Vec::from_iter(subject(&analysed));
        for (number, (word, is_unknown)) in words.iter().zip(are_unknown(&words, shards)?).enumerate() {
            let is_suspect = can_be_mistyped(&word.spelling) && is_unknown && tries.next().is_some();
            let mended = if is_suspect { mend(word, &analyser, shards)? } else { None };
            let (readings, weight) =
                mended.as_ref().map_or((&word.readings, 1.0), |readings| (readings, MENDED_WEIGHT));
            for &reading in readings {
                query.add(reading, weight / readings.len() as f32, Some((number, word.bytes)));
            }
            for &(_, part) in &word.parts {
                query.add(part, PARTS_WEIGHT / word.parts.len() as f32, None);
            }
            let grams = Vec::from_iter(word.grams());
            for &gram in &grams {
                *query.grams.entry(gram).or_default() += 1.0 / grams.len() as f32;
            }
        }
        for joined in analysed.iter().filter_map(|chunk| chunk.joined).take(MAX_QUERY_WORDS) {
            query.add(joined, 1.0, None);
        }
        for literal in analysed.iter().filter_map(|chunk| chunk.literal).take(MAX_QUERY_WORDS) {
            query.add(literal, LITERAL_WEIGHT, None);
        }
        let spellings =
            Vec::from_iter(analysed.iter().flat_map(|chunk| &chunk.words).map(|word| word.spelling.as_str()));
        if (2..=MAX_NAME_WORDS).contains(&spellings.len()) && text.is_ascii() {
            query.add(analyser.stem(&spellings.concat()), 1.0, None);
            for (first, second) in spellings.iter().zip(spellings.iter().skip(1)) {
                query.add(pair(first, second), PARTS_WEIGHT, None);
            }
        }
        Ok(query)
    }

    fn add(&mut self, term: Term, weight: f32, word: Option<(usize, usize)>) {
        match self.terms.iter_mut().find(|known| known.term == term) {
            Some(known) => (known.weight, known.word) = (known.weight.max(weight), known.word.or(word)),
            None => self.terms.push(QueryTerm { term, weight, word }),
        }
    }
}

/// How many of a query's words are on none of a scope's pages, which tells languages of one script apart.
pub fn unknown_words(open: &OpenScope, text: &str) -> Result<usize, LoadError> {
    let analysed = analyse(text, &Analyser::new(open.scope().language()));
    let unknown = are_unknown(&Vec::from_iter(subject(&analysed)), &Shards::of(open, &[]))?;
    Ok(unknown.into_iter().filter(|is_unknown| *is_unknown).count())
}

fn analyse(text: &str, analyser: &Analyser) -> Vec<Analysed> {
    // A query is not Markdown: what follows `](` counts.
    chunks(&text.replace(']', " ")).map(|(_, chunk)| analyser.analyse(chunk)).collect()
}

/// The words that say what a query is about, or all of them if none does.
fn subject(analysed: &[Analysed]) -> impl Iterator<Item = &Word> {
    let words = || analysed.iter().flat_map(|chunk| &chunk.words);
    let has_subject = words().any(|word| !word.is_stop_word());
    words().filter(move |word| !(has_subject && word.is_stop_word())).take(MAX_QUERY_WORDS)
}

/// Whether each word is on none of the pages.
fn are_unknown(words: &[&Word], shards: &Shards<'_>) -> Result<Vec<bool>, LoadError> {
    let mut counts = shards.pages_with(words.iter().flat_map(|word| &word.readings).copied().collect())?.into_iter();
    Ok(words.iter().map(|word| counts.by_ref().take(word.readings.len()).sum::<u64>() == 0).collect())
}

/// The stems of the reader's commonest word that is one slip away.
fn mend(word: &Word, analyser: &Analyser, shards: &Shards<'_>) -> Result<Option<Vec<Term>>, LoadError> {
    let vocabularies = Vec::from_iter(shards.part_of_each(Head::VOCABULARY)?.into_iter().map(Vocabulary));
    let near: BTreeSet<_> = vocabularies.iter().flat_map(|vocabulary| vocabulary.near(&word.spelling)).collect();
    let near = Vec::from_iter(near.into_iter().map(|other| analyser.readings(other)));
    let mut counts = shards.pages_with(near.concat())?.into_iter();
    Ok(near.into_iter().min_by_key(|readings| Reverse(counts.by_ref().take(readings.len()).min())))
}
