//! A shard's words as they are spelt, from which a mistyped one is mended.

use std::ops::RangeInclusive;

use super::part::{Part, join_columns};

/// A shorter word is one letter away from too many others.
const WORD_CHARS: RangeInclusive<usize> = 4..=32;

/// The column of each length in bytes has the words of that length, one after another.
pub(crate) struct Vocabulary(pub(crate) Part);

/// Numbers and identifiers that differ by one character are different things.
pub(crate) fn can_be_mistyped(word: &str) -> bool {
    WORD_CHARS.contains(&word.chars().count()) && !word.contains(char::is_numeric)
}

impl Vocabulary {
    /// No word may come twice.
    pub(super) fn write<'a>(words: impl Iterator<Item = &'a str>) -> Vec<u8> {
        let mut by_length = Vec::<Vec<u8>>::new();
        for word in words {
            by_length.resize(by_length.len().max(word.len() + 1), Vec::new());
            if let Some(others) = by_length.get_mut(word.len()) {
                others.extend(word.as_bytes());
            }
        }
        join_columns(&Vec::from_iter(by_length.iter().map(Vec::as_slice)))
    }

    /// The words that differ from `word` by one letter added, dropped or changed, or by two neighbours swapped.
    pub(crate) fn near<'a>(&'a self, word: &str) -> impl Iterator<Item = &'a str> {
        let letter = word.chars().map(char::len_utf8).max().unwrap_or(1);
        // One slip cannot touch both sides of the middle letter.
        let (at, middle) = word.char_indices().nth(word.chars().count() / 2).unwrap_or_default();
        let (start, end) = (word.as_bytes().split_at(at).0, word.as_bytes().split_at(at + middle.len_utf8()).1);
        let lengths = word.len().saturating_sub(letter).max(1)..=word.len() + letter;
        let words = lengths.flat_map(|length| self.0.column(length).chunks_exact(length));
        words
            .filter(move |other| {
                other.first() == start.first() && other.starts_with(start)
                    || other.last() == end.last() && other.ends_with(end)
            })
            .filter_map(|other| str::from_utf8(other).ok())
            .filter(move |other| strsim::damerau_levenshtein(word, other) == 1)
    }
}
