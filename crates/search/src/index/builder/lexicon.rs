//! A shard's distinct chunks, each analysed once however often it is repeated. Its terms and grams are numbered.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use scopewell_scope::Language;

use crate::analysis::{Analyser, Gram, Term};
use crate::index::can_be_mistyped;

#[derive(Clone, Copy)]
pub(super) struct Chunk {
    pub(super) number: u32,
    pub(super) words: u32,
    /// Its places in [`Lexicon::chunk_terms`] and [`Lexicon::chunk_grams`].
    terms: (u32, u32),
    grams: (u32, u32),
}

/// Gives each distinct value the next number.
struct Numbering<T> {
    numbers: FxHashMap<T, u32>,
    values: Vec<T>,
}

pub(super) struct Lexicon<'a> {
    analyser: Analyser,
    chunks: FxHashMap<&'a str, Chunk>,
    /// An offset within the chunk, and a term's number.
    chunk_terms: Vec<(u32, u32)>,
    chunk_grams: Vec<u32>,
    terms: Numbering<Term>,
    grams: Numbering<Gram>,
    spellings: BTreeSet<String>,
}

impl<'a> Lexicon<'a> {
    pub(super) fn new(language: &Language) -> Self {
        Self {
            analyser: Analyser::new(language),
            chunks: FxHashMap::default(),
            chunk_terms: Vec::new(),
            chunk_grams: Vec::new(),
            terms: Numbering { numbers: FxHashMap::default(), values: Vec::new() },
            grams: Numbering { numbers: FxHashMap::default(), values: Vec::new() },
            spellings: BTreeSet::new(),
        }
    }

    #[inline]
    pub(super) fn chunk(&mut self, text: &'a str) -> Chunk {
        match self.chunks.get(text) {
            Some(&known) => known,
            None => self.analyse(text),
        }
    }

    fn analyse(&mut self, text: &'a str) -> Chunk {
        let analysed = self.analyser.analyse(text);
        let mut found = Vec::from_iter(analysed.joined.into_iter().chain(analysed.literal).map(|whole| (0, whole)));
        let (first_term, first_gram) = (self.chunk_terms.len() as u32, self.chunk_grams.len() as u32);
        let words = analysed.words.len() as u32;
        for word in analysed.words {
            found.extend(word.readings.iter().map(|&reading| (word.offset, reading)));
            found.extend(word.parts.iter().chain(&word.pairs));
            self.chunk_grams.extend(word.grams.iter().map(|&gram| self.grams.number(gram)));
            if can_be_mistyped(&word.spelling) {
                self.spellings.insert(word.spelling);
            }
        }
        found.sort_unstable();
        found.dedup();
        self.chunk_terms.extend(found.into_iter().map(|(offset, term)| (offset as u32, self.terms.number(term))));
        let chunk = Chunk {
            number: self.chunks.len() as u32,
            words,
            terms: (first_term, self.chunk_terms.len() as u32),
            grams: (first_gram, self.chunk_grams.len() as u32),
        };
        self.chunks.insert(text, chunk);
        chunk
    }

    /// Each term's offset within the chunk, and its number.
    pub(super) fn terms_of(&self, chunk: Chunk) -> &[(u32, u32)] {
        self.chunk_terms.get(chunk.terms.0 as usize..chunk.terms.1 as usize).unwrap_or_default()
    }

    pub(super) fn grams_of(&self, chunk: Chunk) -> &[u32] {
        self.chunk_grams.get(chunk.grams.0 as usize..chunk.grams.1 as usize).unwrap_or_default()
    }

    /// In order of their numbers.
    pub(super) fn terms(&self) -> &[Term] {
        &self.terms.values
    }

    pub(super) fn grams(&self) -> &[Gram] {
        &self.grams.values
    }

    pub(super) fn spellings(&self) -> impl Iterator<Item = &str> {
        self.spellings.iter().map(String::as_str)
    }
}

impl<T: Copy + Eq + std::hash::Hash> Numbering<T> {
    fn number(&mut self, value: T) -> u32 {
        *self.numbers.entry(value).or_insert_with(|| {
            self.values.push(value);
            self.values.len() as u32 - 1
        })
    }
}
