//! A shard's words as they are spelt, from which a mistyped one is mended.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

/// A shorter word is one letter away from too many others.
const WORD_CHARS: RangeInclusive<usize> = 4..=32;

/// At each length in bytes, its words one after another.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Vocabulary(Vec<String>);

/// Numbers and identifiers that differ by one character are different things.
pub(crate) fn can_be_mistyped(word: &str) -> bool {
    WORD_CHARS.contains(&word.chars().count()) && !word.contains(char::is_numeric)
}

impl Vocabulary {
    pub(super) fn of(mut words: Vec<String>) -> Self {
        words.sort_unstable();
        words.dedup();
        let mut by_length = vec![String::new(); words.iter().map(|word| word.len() + 1).max().unwrap_or(0)];
        for word in words {
            by_length.get_mut(word.len()).into_iter().for_each(|others| others.push_str(&word));
        }
        Self(by_length)
    }

    /// The words that differ from `word` by one letter added, dropped or changed, or by two neighbours swapped.
    pub(crate) fn near<'a>(&'a self, word: &str) -> impl Iterator<Item = &'a str> {
        let letter = word.chars().map(char::len_utf8).max().unwrap_or(1);
        // One slip cannot touch both sides of the middle letter.
        let (at, middle) = word.char_indices().nth(word.chars().count() / 2).unwrap_or_default();
        let (start, end) = (word.as_bytes().split_at(at).0, word.as_bytes().split_at(at + middle.len_utf8()).1);
        let lengths = word.len().saturating_sub(letter).max(1)..=word.len() + letter;
        let words = lengths.filter_map(|length| Some(self.0.get(length)?.as_bytes().chunks_exact(length))).flatten();
        words
            .filter(move |other| {
                other.first() == start.first() && other.starts_with(start)
                    || other.last() == end.last() && other.ends_with(end)
            })
            .filter_map(|other| str::from_utf8(other).ok())
            .filter(move |other| strsim::damerau_levenshtein(word, other) == 1)
    }

    pub(super) fn bytes_in_memory(&self) -> usize {
        self.0.iter().map(String::len).sum()
    }
}
