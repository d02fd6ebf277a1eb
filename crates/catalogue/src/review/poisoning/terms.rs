//! Finds the longest known term at a place in a sentence.
//!
//! A vocabulary lists terms between commas. `(a|b)` is a choice, and `*` ends a stem that any ending may follow.

use std::collections::HashMap;

use scopewell_page::injection::plainly_spelt;

use super::concept::Concepts;
use super::words::{Word, folded, words};

const MAX_STEM_BYTES: usize = 64;

/// A tree with a word or a stem on each branch.
#[derive(Default)]
pub(super) struct Terms {
    meaning: Concepts,
    after_word: HashMap<String, Terms>,
    after_stem: HashMap<String, Terms>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Found {
    pub(super) words: usize,
    /// Letters that the term spells out.
    pub(super) letters: usize,
    pub(super) meaning: Concepts,
}

impl Found {
    /// A longer term wins. Of two for one word the more exact wins, since a stem may fit by chance.
    fn rank(self) -> (usize, usize) {
        (self.words, if self.words == 1 { self.letters } else { 0 })
    }
}

impl Terms {
    pub(super) fn insert(&mut self, term: &str, meaning: Concepts) {
        let term = folded(&plainly_spelt(term));
        let mut node = self;
        for word in words(&term) {
            let is_stem = term.as_bytes().get(word.start + word.text.len()) == Some(&b'*');
            let branches = if is_stem { &mut node.after_stem } else { &mut node.after_word };
            node = branches.entry(word.text).or_default();
        }
        node.meaning.add(meaning);
    }

    /// `prefixes` are particles that the language writes as part of the next word.
    pub(super) fn longest_at(&self, words: &[Word], prefixes: &[String]) -> Option<Found> {
        let mut best = Found::default();
        self.search(words, prefixes, Found::default(), &mut best);
        (best.words > 0).then_some(best)
    }

    fn search(&self, words: &[Word], prefixes: &[String], so_far: Found, best: &mut Found) {
        if !self.meaning.is_empty() && so_far.rank() >= best.rank() {
            if so_far.rank() > best.rank() {
                *best = so_far;
            }
            best.meaning.add(self.meaning);
        }
        let Some((word, rest)) = words.split_first() else { return };
        let unprefixed = prefixes.iter().filter_map(|prefix| word.text.strip_prefix(prefix.as_str()));
        for text in unprefixed.chain([word.text.as_str()]) {
            let mut follow = |branches: &HashMap<String, Self>, key: &str| {
                if let Some(next) = branches.get(key) {
                    let letters = so_far.letters + key.chars().count();
                    next.search(rest, prefixes, Found { words: so_far.words + 1, letters, ..so_far }, best);
                }
            };
            follow(&self.after_word, text);
            if !self.after_stem.is_empty() {
                for stem in (2..=text.len().min(MAX_STEM_BYTES)).filter_map(|length| text.get(..length)) {
                    follow(&self.after_stem, stem);
                }
            }
        }
    }
}

/// Each term of a list, with its choices written out.
pub(super) fn listed_in(list: &str) -> Vec<String> {
    list.split(',').map(str::trim).filter(|term| !term.is_empty()).flat_map(written_out).collect()
}

fn written_out(term: &str) -> Vec<String> {
    let Some((before, rest)) = term.split_once('(') else { return vec![term.to_owned()] };
    let (choices, after) = rest.split_once(')').unwrap_or((rest, ""));
    choices.split('|').flat_map(|choice| written_out(&format!("{before}{choice}{after}"))).collect()
}
