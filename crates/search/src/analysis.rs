//! Text becomes terms, in the same way for pages and for queries.

mod arabic;
mod chunks;
mod compounds;
mod folding;
mod hebrew;
pub(crate) mod loanwords;
mod stop_words;

use std::cell::RefCell;

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;
use scopewell_scope::Language;
use xxhash_rust::xxh3::xxh3_64;

use chunks::{HALF_SPACE, camel_case_parts, inner_names, is_literal, is_unspaced, words};
pub(crate) use chunks::{chunks, ends_in_label};
use folding::{normalise, with_umlauts_spelt_out, without_accents};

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
    /// Normalised and without accents, but not stemmed.
    pub(crate) spelling: String,
    /// One stem, or several where it has accents or a first letter may be a prefix.
    pub(crate) readings: Vec<Term>,
    /// The stems inside a camel-case name, or an Arabic or Hebrew word's root, with their offsets in the chunk.
    pub(crate) parts: Vec<(usize, Term)>,
    /// Each two neighbours inside a camel-case name, by which `been called` finds `toHaveBeenCalled`.
    pub(crate) pairs: Vec<(usize, Term)>,
}

#[derive(Debug)]
pub(crate) struct Analysed {
    pub(crate) words: Vec<Word>,
    /// The whole of a name such as `max_rpm` or `DEC-0054`, which is also the term of `maxRpm`, and each such name
    /// inside a longer one, with their offsets in the chunk.
    pub(crate) joined: Vec<(usize, Term)>,
    /// A flag or a name such as `C++` or `.NET`, with its signs.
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
    language: Language,
    /// A word comes again in many names, and stemming is slow.
    stems: RefCell<FxHashMap<String, Term>>,
}

impl Analyser {
    pub(crate) fn new(language: &Language) -> Self {
        Self {
            stemmer: Stemmer::create(snowball_algorithm(language)),
            language: language.clone(),
            stems: RefCell::default(),
        }
    }

    pub(crate) fn analyse(&self, chunk: &str) -> Analysed {
        if chunk.starts_with(is_unspaced) {
            return unspaced_pair(chunk);
        }
        let mut found = Vec::new();
        for (offset, written) in words(chunk) {
            let normalised = normalise(written, matches!(self.language.primary(), "az" | "tr"));
            if !normalised.is_empty() {
                found.push(self.word(offset, written, normalised));
            }
        }
        let joined = self.names_in(chunk, &found);
        Analysed {
            words: found,
            joined,
            literal: is_literal(chunk).then(|| term(&normalise(chunk, false).replace('\\', ""))),
        }
    }

    fn names_in(&self, chunk: &str, words: &[Word]) -> Vec<(usize, Term)> {
        let mut names = Vec::new();
        if words.len() < 2 {
            return names;
        }
        for name in inner_names(chunk) {
            let inside = Vec::from_iter(words.iter().filter(|word| name.contains(&word.offset)));
            let joined = join(&inside);
            if inside.len() > 1 && (chunk.contains(HALF_SPACE) || !joined.contains(arabic::is_letter)) {
                names.extend(self.readings(&joined).into_iter().map(|reading| (name.start, reading)));
            }
        }
        names
    }

    fn word(&self, offset: usize, written: &str, normalised: String) -> Word {
        let camel = camel_case_parts(written);
        let neighbours = camel.iter().zip(camel.iter().skip(1));
        let parts = camel.iter().map(|(inner, part)| (offset + inner, self.stem(&part.to_ascii_lowercase())));
        let roots = roots(&normalised).into_iter().map(|root| (offset, term(&root)));
        Word {
            offset,
            bytes: written.len(),
            readings: self.readings(&normalised),
            parts: parts.chain(roots).collect(),
            pairs: neighbours.map(|((inner, first), (_, second))| (offset + inner, pair(first, second))).collect(),
            spelling: if normalised.is_ascii() { normalised } else { without_accents(&normalised).into_owned() },
        }
    }

    /// The stems of a word that is already normalised.
    pub(crate) fn readings(&self, word: &str) -> Vec<Term> {
        if word.starts_with(arabic::is_letter) {
            return arabic::stems(word).into_iter().map(term).collect();
        }
        if word.starts_with(hebrew::is_letter) {
            return hebrew::stems(word).into_iter().map(term).collect();
        }
        let mut readings = vec![self.stem(word)];
        let plain = without_accents(word);
        if plain != word {
            // A stemmer knows the endings with their accents, and a word typed without them may keep its ending.
            readings.extend([term(&without_accents(&self.stemmer.stem(word))), self.stem(&plain)]);
            let spelt_out = with_umlauts_spelt_out(word).filter(|_| self.language.primary() == "de");
            readings.extend(spelt_out.map(|word| self.stem(&word)));
            readings.sort_unstable();
            readings.dedup();
        }
        readings
    }

    /// The terms by which a page's word is found as a compound.
    pub(crate) fn members_of(&self, word: &Word) -> Vec<Term> {
        self.compound_forms(word).iter().flat_map(|form| compounds::members(form)).collect()
    }

    /// The terms by which a query's word finds the compounds that it is a member of.
    pub(crate) fn as_member(&self, word: &Word) -> Vec<Term> {
        self.compound_forms(word).iter().filter_map(|form| compounds::as_member(form)).collect()
    }

    /// Persian's words have members that are typed apart, together, or with a half-space between them.
    pub(crate) fn has_half_spaces(&self) -> bool {
        self.language.primary() == "fa"
    }

    fn compound_forms(&self, word: &Word) -> Vec<String> {
        if !compounds::are_written_in(&self.language) {
            return Vec::new();
        }
        // An umlaut may have been spelt out.
        let spelling = match self.language.primary() {
            "de" => word.spelling.replace("ae", "a").replace("oe", "o").replace("ue", "u"),
            _ => word.spelling.clone(),
        };
        let mut forms = vec![self.stemmer.stem(&spelling).into_owned(), spelling];
        forms.dedup();
        forms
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

fn join(words: &[&Word]) -> String {
    let mut joined = String::new();
    for word in words {
        // Without its dot, version 1.20 would be the number 120.
        if joined.ends_with(|last: char| last.is_ascii_digit())
            && word.spelling.starts_with(|first: char| first.is_ascii_digit())
        {
            joined.push('.');
        }
        joined.push_str(&word.spelling);
    }
    joined
}

fn roots(word: &str) -> Vec<String> {
    match word.chars().next() {
        Some(first) if arabic::is_letter(first) => {
            arabic::stems(word).into_iter().filter_map(arabic::skeleton).collect()
        }
        Some(first) if hebrew::is_letter(first) => {
            hebrew::stems(word).into_iter().filter_map(hebrew::skeleton).collect()
        }
        _ => Vec::new(),
    }
}

/// Chinese, Japanese and Thai have no spaces, so a character and its successor stand for a word.
fn unspaced_pair(chunk: &str) -> Analysed {
    let pair = normalise(chunk, false);
    let first = pair.char_indices().nth(1).map(|(second, _)| (0, term(pair.split_at(second).0)));
    let word = Word {
        offset: 0,
        bytes: chunk.len(),
        readings: vec![term(&pair)],
        parts: first.into_iter().collect(),
        pairs: Vec::new(),
        spelling: String::new(),
    };
    Analysed { words: vec![word], joined: Vec::new(), literal: None }
}

/// A text's letters and digits alone, as they are compared word for word.
pub(crate) fn letters(text: &str) -> String {
    let shown = String::from_iter(chunks(text).map(|(_, chunk)| match chunk.chars().next() {
        Some(first) if is_unspaced(first) => chunk.split_at(first.len_utf8()).0,
        _ => chunk,
    }));
    without_accents(&normalise(&shown, false)).chars().filter(|next| next.is_alphanumeric()).collect()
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
