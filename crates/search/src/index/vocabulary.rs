//! A shard's words as they are spelt, from which a mistyped one is mended.

use std::ops::RangeInclusive;

use super::part::{Part, Row, from_row, join_columns, to_row};
use crate::analysis::loanwords::Sound;

/// A shorter word is one letter away from too many others.
const WORD_CHARS: RangeInclusive<usize> = 4..=32;

/// The column of each length in bytes has the words of that length, one after another. Column 0 has a row for
/// each Latin word, in order: the hash of its consonants, its length, and its offset in its column.
pub(crate) struct Vocabulary(pub(crate) Part);

/// Numbers and identifiers that differ by one character are different things.
pub(crate) fn can_be_mistyped(word: &str) -> bool {
    WORD_CHARS.contains(&word.chars().count()) && !word.contains(char::is_numeric)
}

impl Vocabulary {
    /// No word may come twice.
    pub(super) fn write<'a>(words: impl Iterator<Item = &'a str>) -> Vec<u8> {
        let mut by_length = vec![Vec::<u8>::new()];
        let mut sounds = Vec::new();
        for word in words {
            by_length.resize(by_length.len().max(word.len() + 1), Vec::new());
            if let Some(others) = by_length.get_mut(word.len()) {
                let place = [word.len() as u32, others.len() as u32];
                sounds.extend(Sound::of_latin(word).map(|sound| (sound.consonants(), place)));
                others.extend(word.as_bytes());
            }
        }
        sounds.sort_unstable();
        let rows = Vec::from_iter(sounds.into_iter().map(|(hash, [length, offset])| to_row([hash, length, offset])));
        let words = by_length.iter().skip(1).map(Vec::as_slice);
        join_columns(&Vec::from_iter([rows.as_flattened().as_flattened()].into_iter().chain(words)))
    }

    /// The Latin words whose [`Sound::consonants`] are these.
    pub(crate) fn with_consonants(&self, hash: u32) -> impl Iterator<Item = &str> {
        let rows: &[Row<3>] = self.0.rows(0).as_chunks().0;
        let from_first = rows.split_at(rows.partition_point(|row| from_row(row)[0] < hash)).1.iter().map(from_row);
        from_first.take_while(move |[own, ..]| *own == hash).filter_map(|[_, length, offset]| {
            str::from_utf8(self.0.column(length as usize).get(offset as usize..(offset + length) as usize)?).ok()
        })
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
