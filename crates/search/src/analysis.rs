//! Text becomes terms, in the same way for pages and for queries.

mod arabic;
mod chunks;
mod stop_words;

use std::cell::RefCell;

use icu_normalizer::ComposingNormalizerBorrowed;
use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;
use scopewell_scope::Language;
use xxhash_rust::xxh3::xxh3_64;

use chunks::{camel_case_parts, is_literal, is_unspaced, words};
pub(crate) use chunks::{chunks, ends_in_label};

/// Longer words are hashes and encoded data, whose fragments match nothing useful.
const MAX_GRAM_WORD_CHARS: usize = 24;

/// The hash of a stem.
pub(crate) type Term = u64;
/// The 24-bit hash of three or four letters in a word.
pub(crate) type Gram = u32;

/// One word of a chunk.
#[derive(Debug)]
pub(crate) struct Word {
    /// From the start of the chunk.
    pub(crate) offset: usize,
    pub(crate) bytes: usize,
    /// Normalised, but not stemmed.
    pub(crate) spelling: String,
    /// One stem, or several where a first letter may be a prefix.
    pub(crate) readings: Vec<Term>,
    /// The stems inside a camel-case name, or an Arabic word's root, with their offsets in the chunk.
    pub(crate) parts: Vec<(usize, Term)>,
    /// Each two neighbours inside a camel-case name, by which `been called` finds `toHaveBeenCalled`.
    pub(crate) pairs: Vec<(usize, Term)>,
}

#[derive(Debug)]
pub(crate) struct Analysed {
    pub(crate) words: Vec<Word>,
    /// The whole of a name such as `max_rpm` or `DEC-0054`, which is also the term of `maxRpm`.
    pub(crate) joined: Option<Term>,
    /// A flag or a name such as `C++`, with its signs.
    pub(crate) literal: Option<Term>,
}

impl Word {
    pub(crate) fn is_stop_word(&self) -> bool {
        stop_words::contains(&self.spelling)
    }

    /// Each three and each four letters in a row, with a space at either end of the word.
    pub(crate) fn grams(&self) -> impl Iterator<Item = Gram> + use<> {
        let (mut padded, mut bounds, mut count) =
            ([b' '; 4 * MAX_GRAM_WORD_CHARS + 2], [0; MAX_GRAM_WORD_CHARS + 3], 0);
        let word = self.spelling.as_str();
        if (1..=MAX_GRAM_WORD_CHARS).contains(&word.chars().count())
            && let Some(inside) = padded.get_mut(1..=word.len())
        {
            inside.copy_from_slice(word.as_bytes());
            let letters = word.char_indices().map(|(offset, _)| offset + 1);
            for (bound, offset) in
                bounds.iter_mut().zip([0].into_iter().chain(letters).chain([word.len() + 1, word.len() + 2]))
            {
                *bound = offset as u8;
                count += 1;
            }
        }
        let spans = [3, 4].into_iter().flat_map(move |size| (size..count).map(move |end| (end - size, end)));
        spans.filter_map(move |(start, end)| {
            let gram = padded.get(usize::from(*bounds.get(start)?)..usize::from(*bounds.get(end)?))?;
            Some((xxh3_64(gram) >> 40) as Gram)
        })
    }
}

pub(crate) struct Analyser {
    stemmer: Stemmer,
    /// A word comes again in many names, and stemming is slow.
    stems: RefCell<FxHashMap<String, Term>>,
}

impl Analyser {
    pub(crate) fn new(language: &Language) -> Self {
        Self { stemmer: Stemmer::create(snowball_algorithm(language)), stems: RefCell::default() }
    }

    pub(crate) fn analyse(&self, chunk: &str) -> Analysed {
        if chunk.starts_with(is_unspaced) {
            return unspaced_pair(chunk);
        }
        let mut joined = String::with_capacity(chunk.len());
        let words: Vec<_> = words(chunk)
            .filter_map(|(offset, written)| {
                let word = normalise(written);
                // Without its dot, version 1.20 would be the number 120.
                if joined.ends_with(|last: char| last.is_ascii_digit())
                    && word.starts_with(|first: char| first.is_ascii_digit())
                {
                    joined.push('.');
                }
                joined.push_str(&word);
                (!word.is_empty()).then(|| self.word(offset, written, word))
            })
            .collect();
        let is_name = words.len() > 1 && !joined.contains(arabic::is_letter);
        Analysed {
            words,
            joined: is_name.then(|| self.stem(&joined)),
            literal: is_literal(chunk).then(|| term(&normalise(chunk).replace('\\', ""))),
        }
    }

    fn word(&self, offset: usize, written: &str, spelling: String) -> Word {
        let word = spelling.as_str();
        let stems = if word.starts_with(arabic::is_letter) { arabic::stems(word) } else { Vec::new() };
        let skeletons = stems.iter().filter_map(|stem| Some((offset, term(&arabic::skeleton(stem)?))));
        let camel = camel_case_parts(written);
        let neighbours = camel.iter().zip(camel.iter().skip(1));
        let parts = camel.iter().map(|(inner, part)| (offset + inner, self.stem(&part.to_ascii_lowercase())));
        Word {
            offset,
            bytes: written.len(),
            readings: if stems.is_empty() { vec![self.stem(word)] } else { stems.iter().copied().map(term).collect() },
            parts: parts.chain(skeletons).collect(),
            pairs: neighbours.map(|((inner, first), (_, second))| (offset + inner, pair(first, second))).collect(),
            spelling,
        }
    }

    /// The stems of a word that is already normalised.
    pub(crate) fn readings(&self, word: &str) -> Vec<Term> {
        self.word(0, word, word.to_owned()).readings
    }

    pub(crate) fn stem(&self, word: &str) -> Term {
        if let Some(&known) = self.stems.borrow().get(word) {
            return known;
        }
        let stem = term(&self.stemmer.stem(word));
        self.stems.borrow_mut().insert(word.to_owned(), stem);
        stem
    }
}

/// Chinese, Japanese and Thai have no spaces, so a character and its successor stand for a word.
fn unspaced_pair(chunk: &str) -> Analysed {
    let pair = normalise(chunk);
    let first = pair.char_indices().nth(1).map(|(second, _)| (0, term(pair.split_at(second).0)));
    let word = Word {
        offset: 0,
        bytes: chunk.len(),
        readings: vec![term(&pair)],
        parts: first.into_iter().collect(),
        pairs: Vec::new(),
        spelling: String::new(),
    };
    Analysed { words: vec![word], joined: None, literal: None }
}

fn normalise(word: &str) -> String {
    if word.is_ascii() {
        return word.to_ascii_lowercase();
    }
    // The lower case of İ would keep a second dot.
    ComposingNormalizerBorrowed::new_nfkc()
        .normalize(word)
        .replace('İ', "i")
        .to_lowercase()
        .chars()
        .filter_map(arabic::fold)
        .collect()
}

pub(crate) fn pair(first: &str, second: &str) -> Term {
    term(&format!("{first} {second}").to_ascii_lowercase())
}

fn term(stem: &str) -> Term {
    xxh3_64(stem.as_bytes())
}

/// English also serves the Latin names in languages that have no stemmer here, Arabic among them.
fn snowball_algorithm(language: &Language) -> Algorithm {
    match language.primary() {
        "da" => Algorithm::Danish,
        "de" => Algorithm::German,
        "el" => Algorithm::Greek,
        "es" => Algorithm::Spanish,
        "fi" => Algorithm::Finnish,
        "fr" => Algorithm::French,
        "hu" => Algorithm::Hungarian,
        "it" => Algorithm::Italian,
        "nb" | "nn" | "no" => Algorithm::Norwegian,
        "nl" => Algorithm::Dutch,
        "pt" => Algorithm::Portuguese,
        "ro" => Algorithm::Romanian,
        "ru" => Algorithm::Russian,
        "sv" => Algorithm::Swedish,
        "ta" => Algorithm::Tamil,
        "tr" => Algorithm::Turkish,
        _ => Algorithm::English,
    }
}
