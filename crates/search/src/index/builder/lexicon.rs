//! A shard's distinct chunks, each analysed once however often it is repeated. Its terms and grams are numbered.

use std::ops::Range;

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
    /// Nearly all are short, and those are compared as numbers.
    short_chunks: FxHashMap<u128, Chunk>,
    long_chunks: FxHashMap<&'a str, Chunk>,
    /// An offset within the chunk, and a term's number.
    chunk_terms: Vec<(u32, u32)>,
    chunk_grams: Vec<u32>,
    terms: Numbering<Term>,
    grams: Numbering<Gram>,
    /// Each word, with its places in [`Self::chunk_grams`] when it was first met.
    spellings: FxHashMap<String, Range<usize>>,
}

impl<'a> Lexicon<'a> {
    pub(super) fn new(language: &Language) -> Self {
        Self {
            analyser: Analyser::new(language),
            short_chunks: FxHashMap::default(),
            long_chunks: FxHashMap::default(),
            chunk_terms: Vec::new(),
            chunk_grams: Vec::new(),
            terms: Numbering { numbers: FxHashMap::default(), values: Vec::new() },
            grams: Numbering { numbers: FxHashMap::default(), values: Vec::new() },
            spellings: FxHashMap::default(),
        }
    }

    #[inline]
    pub(super) fn chunk(&mut self, text: &'a str) -> Chunk {
        let packed = packed(text);
        let known = match &packed {
            Some(packed) => self.short_chunks.get(packed),
            None => self.long_chunks.get(text),
        };
        if let Some(&known) = known {
            return known;
        }
        let chunk = self.analyse(text);
        match packed {
            Some(packed) => self.short_chunks.insert(packed, chunk),
            None => self.long_chunks.insert(text, chunk),
        };
        chunk
    }

    fn analyse(&mut self, text: &str) -> Chunk {
        let analysed = self.analyser.analyse(text);
        let mut found = analysed.joined;
        found.extend(analysed.literal.map(|literal| (0, literal)));
        let (first_term, first_gram) = (self.chunk_terms.len() as u32, self.chunk_grams.len() as u32);
        let words = analysed.words.len() as u32;
        for word in analysed.words {
            found.extend(word.readings.iter().map(|&reading| (word.offset, reading)));
            found.extend(word.parts.iter().chain(&word.pairs));
            found.extend(self.analyser.members_of(&word).into_iter().map(|member| (word.offset, member)));
            if let Some(known) = self.spellings.get(&word.spelling) {
                self.chunk_grams.extend_from_within(known.clone());
            } else {
                let start = self.chunk_grams.len();
                self.chunk_grams.extend(word.grams().map(|gram| self.grams.number(gram)));
                self.spellings.insert(word.spelling, start..self.chunk_grams.len());
            }
        }
        found.sort_unstable();
        found.dedup();
        self.chunk_terms.extend(found.into_iter().map(|(offset, term)| (offset as u32, self.terms.number(term))));
        Chunk {
            number: (self.short_chunks.len() + self.long_chunks.len()) as u32,
            words,
            terms: (first_term, self.chunk_terms.len() as u32),
            grams: (first_gram, self.chunk_grams.len() as u32),
        }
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
        let mut sorted = Vec::from_iter(self.spellings.keys().map(String::as_str).filter(|word| can_be_mistyped(word)));
        sorted.sort_unstable();
        sorted.into_iter()
    }
}

/// A text of at most 15 bytes as one number: its length, and its two ends, which overlap or meet.
#[inline]
fn packed(text: &str) -> Option<u128> {
    let bytes = text.as_bytes();
    let ends = match *bytes {
        _ if bytes.len() > 15 => return None,
        _ if let (Some(&start), Some(&end)) = (bytes.first_chunk(), bytes.last_chunk()) => {
            u128::from(u64::from_le_bytes(start)) | u128::from(u64::from_le_bytes(end) >> 8) << 64
        }
        _ if let (Some(&start), Some(&end)) = (bytes.first_chunk(), bytes.last_chunk()) => {
            u128::from(u32::from_le_bytes(start)) | u128::from(u32::from_le_bytes(end)) << 32
        }
        _ => bytes.iter().fold(0, |ends, &byte| ends << 8 | u128::from(byte)),
    };
    Some(ends | (bytes.len() as u128) << 120)
}

impl<T: Copy + Eq + std::hash::Hash> Numbering<T> {
    fn number(&mut self, value: T) -> u32 {
        *self.numbers.entry(value).or_insert_with(|| {
            self.values.push(value);
            self.values.len() as u32 - 1
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_texts_never_pack_into_one_number() {
        let mut seen = rustc_hash::FxHashSet::default();
        for length in 0..=15 {
            assert!(seen.insert(packed(&"a".repeat(length)).unwrap()));
            for changed in 0..length {
                let text = String::from_iter((0..length).map(|place| if place == changed { 'b' } else { 'a' }));
                assert!(seen.insert(packed(&text).unwrap()), "{text}");
            }
        }
        assert_eq!(packed(&"a".repeat(16)), None);
    }
}
