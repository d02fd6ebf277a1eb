//! Languages that write several words as one. A page's long word is indexed by each way that it begins and ends, since
//! a dictionary made from the site's own words would let one page change what another is found by.

use scopewell_scope::Language;

use super::{Term, term};

const MIN_MEMBER_LETTERS: usize = 4;
/// What must be left beside a member, so that an ending is not taken for a word.
const MIN_REST_LETTERS: usize = 3;
const MAX_WORD_LETTERS: usize = 48;

pub(super) fn are_written_in(language: &Language) -> bool {
    matches!(language.primary(), "af" | "da" | "de" | "et" | "fi" | "hu" | "is" | "nb" | "nl" | "nn" | "no" | "sv")
}

/// The term by which a word finds the compounds that it begins or ends.
pub(super) fn as_member(word: &str) -> Option<Term> {
    (word.chars().count() >= MIN_MEMBER_LETTERS).then(|| term(&format!("+{word}")))
}

/// The term of each beginning and each end of a word that could be a word itself.
pub(super) fn members(word: &str) -> Vec<Term> {
    let cuts = Vec::from_iter(word.char_indices().map(|(offset, _)| offset));
    if cuts.len() > MAX_WORD_LETTERS || word.contains(char::is_numeric) {
        return Vec::new();
    }
    let inner = cuts.get(MIN_REST_LETTERS..(cuts.len() + 1).saturating_sub(MIN_REST_LETTERS)).unwrap_or_default();
    inner.iter().flat_map(|&cut| <[&str; 2]>::from(word.split_at(cut))).filter_map(as_member).collect()
}
