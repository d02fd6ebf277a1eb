//! What a word that is on none of the reader's pages may stand for. Each guess is a word of those pages.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::analysis::{Analyser, Term, Word, loanwords};
use crate::cache::LoadError;
use crate::index::{Head, Vocabulary, can_be_mistyped};
use crate::shards::Shards;

/// A search for typos reads the whole vocabulary.
const MAX_MENDED_WORDS: usize = 4;
/// A shorter word is often one slip from another, as `bread` is from `read`.
const MIN_CERTAIN_LETTERS: usize = 7;
const MIN_MEMBER_LETTERS: usize = 4;
/// Persian's prefixes and endings are as short as this.
const MIN_HALF_SPACED_LETTERS: usize = 2;

/// A word's stems.
type Readings = Vec<Term>;

/// The one or two words that a word stands for.
pub(super) struct Mended {
    pub(super) words: Vec<Readings>,
    pub(super) is_doubtful: bool,
}

pub(super) struct Mender<'a> {
    analyser: &'a Analyser,
    shards: &'a Shards<'a>,
    tries: usize,
}

impl<'a> Mender<'a> {
    pub(super) fn new(analyser: &'a Analyser, shards: &'a Shards<'a>) -> Self {
        Self { analyser, shards, tries: 0 }
    }

    /// The Latin word that it spells in Arabic letters, the word that is one slip away, the two that it joins, or none.
    pub(super) fn mend(&mut self, word: &Word) -> Result<Option<Mended>, LoadError> {
        if !can_be_mistyped(&word.spelling) {
            return Ok(None);
        }
        let vocabularies = Vec::from_iter(self.shards.part_of_each(Head::VOCABULARY)?.into_iter().map(Vocabulary));
        let mut alike = BTreeSet::new();
        for sound in loanwords::sounds_in_arabic(&word.spelling) {
            let words = vocabularies.iter().flat_map(|vocabulary| vocabulary.with_consonants(sound.consonants()));
            alike.extend(words.filter(|latin| sound.may_be(latin)));
        }
        if let Some(words) = self.commonest(alike.into_iter().map(|other| vec![other]))? {
            return Ok(Some(Mended { words, is_doubtful: false }));
        }
        self.tries += 1;
        if self.tries > MAX_MENDED_WORDS {
            return Ok(None);
        }
        let near: BTreeSet<_> = vocabularies.iter().flat_map(|vocabulary| vocabulary.near(&word.spelling)).collect();
        match self.commonest(near.into_iter().map(|other| vec![other]))? {
            Some(words) => Ok(Some(Mended { words, is_doubtful: word.spelling.chars().count() < MIN_CERTAIN_LETTERS })),
            None => Ok(self.commonest(self.halves(&word.spelling))?.map(|words| Mended { words, is_doubtful: false })),
        }
    }

    /// Each way to read a word as two.
    fn halves<'w>(&self, word: &'w str) -> impl Iterator<Item = Vec<&'w str>> {
        let least = if self.analyser.has_half_spaces() { MIN_HALF_SPACED_LETTERS } else { MIN_MEMBER_LETTERS };
        let cuts = word.char_indices().skip(least).take((word.chars().count() + 1).saturating_sub(2 * least));
        cuts.map(|(cut, _)| Vec::from(<[&str; 2]>::from(word.split_at(cut))))
    }

    /// The guess whose rarest word is on most pages, if it is on any.
    fn commonest<'w>(&self, guesses: impl Iterator<Item = Vec<&'w str>>) -> Result<Option<Vec<Readings>>, LoadError> {
        let read = |guess: Vec<&str>| Vec::from_iter(guess.into_iter().map(|word| self.analyser.readings(word)));
        let guesses = Vec::from_iter(guesses.map(read));
        let mut counts = self.shards.pages_with(guesses.concat().concat())?.into_iter();
        let counted = guesses.into_iter().map(|guess| {
            let pages = guess.iter().map(|readings| counts.by_ref().take(readings.len()).max().unwrap_or_default());
            (pages.min().unwrap_or_default(), guess)
        });
        Ok(counted.filter(|(pages, _)| *pages > 0).min_by_key(|(pages, _)| Reverse(*pages)).map(|(_, guess)| guess))
    }
}
