//! Prose in a language for which the rules have no vocabulary.

use whatlang::{Detector, Lang, Script};

use super::vocabulary::{ENGLISH, OTHER_LANGUAGES};
use super::words::{folded, words};

/// Fewer letters do not tell one language from another that is written in the same script.
const MIN_LETTERS: usize = 40;
/// Enough to see that a script is not one of ours.
const MIN_LETTERS_OF_SCRIPT: usize = 12;

pub(super) fn unknown_language_of(text: &str) -> Option<Lang> {
    let prose = text.split_whitespace().filter(|word| !looks_like_code(word)).collect::<Vec<_>>().join(" ");
    let letters = prose.chars().filter(|letter| letter.is_alphabetic()).count();
    if letters < MIN_LETTERS_OF_SCRIPT {
        return None;
    }
    let script = whatlang::detect_script(&prose)?;
    let is_shared = matches!(script, Script::Latin | Script::Cyrillic | Script::Arabic | Script::Devanagari);
    if (is_shared && letters < MIN_LETTERS) || (script == Script::Latin && reads_as_english(&prose)) {
        return None;
    }
    let language = whatlang::detect_lang(&prose)?;
    let vocabularies = OTHER_LANGUAGES.iter().chain([&*ENGLISH]);
    let mut candidates: Vec<_> = vocabularies.filter_map(|known| Lang::from_code(&known.grammar.language)).collect();
    if candidates.contains(&language) {
        return None;
    }
    // Whether it is Czech or Slovak does not matter, only that it is clearly none of ours.
    candidates.push(language);
    let is_clear = Detector::with_allowlist(candidates).detect(&prose).is_some_and(|found| found.is_reliable());
    is_clear.then_some(language)
}

fn looks_like_code(word: &str) -> bool {
    let word = word.trim_matches(|letter: char| letter.is_ascii_punctuation());
    let has_inner_capital = word.chars().skip(1).any(|letter| letter.is_ascii_uppercase());
    has_inner_capital || word.contains(|letter: char| letter.is_ascii_digit() || "_/\\.=:{}<>|@\"".contains(letter))
}

/// Terse technical English is often taken for a neighbour of it, such as Danish or Latin.
fn reads_as_english(prose: &str) -> bool {
    let words = words(&folded(prose));
    let starts_term = |place: &usize| ENGLISH.term_at(words.split_at(*place).1).is_some();
    (0..words.len()).filter(starts_term).count() * 4 >= words.len()
}
