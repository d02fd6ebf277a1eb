//! One spelling for what writers type in several ways.

use std::borrow::Cow;

use icu_casemap::CaseMapper;
use icu_normalizer::{ComposingNormalizerBorrowed, DecomposingNormalizerBorrowed};

use super::{arabic, hebrew};

/// A word in one letter case and one Unicode form, with its accents. In Turkish, the lower case of I is ı.
pub(super) fn normalise(word: &str, is_turkic: bool) -> String {
    if word.is_ascii() {
        return word.to_ascii_lowercase();
    }
    let composed = ComposingNormalizerBorrowed::new_nfkc().normalize(word);
    let folded = match is_turkic {
        true => CaseMapper::new().fold_turkic_string(&composed),
        false => CaseMapper::new().fold_string(&composed),
    };
    folded.chars().filter_map(arabic::fold).filter_map(hebrew::fold).collect()
}

/// A normalised word as it is typed on a keyboard without accents.
pub(super) fn without_accents(word: &str) -> Cow<'_, str> {
    // The marks of other scripts are vowels.
    let may_have_accent = |letter| matches!(letter, '\u{C0}'..='\u{4FF}' | '\u{1E00}'..='\u{1FFF}');
    if !word.contains(may_have_accent) {
        return word.into();
    }
    let mut plain = String::with_capacity(word.len());
    for character in DecomposingNormalizerBorrowed::new_nfd().normalize(word).chars() {
        // Unicode does not take these letters apart.
        match character {
            '\u{300}'..='\u{36F}' => {}
            'ı' => plain.push('i'),
            'đ' | 'ð' => plain.push('d'),
            'ħ' => plain.push('h'),
            'ł' => plain.push('l'),
            'ø' => plain.push('o'),
            'æ' => plain.push_str("ae"),
            'œ' => plain.push_str("oe"),
            'þ' => plain.push_str("th"),
            other => plain.push(other),
        }
    }
    plain.into()
}

/// A German word as it is typed without umlauts, if it has any.
pub(super) fn with_umlauts_spelt_out(word: &str) -> Option<String> {
    word.contains(['ä', 'ö', 'ü']).then(|| word.replace('ä', "ae").replace('ö', "oe").replace('ü', "ue"))
}
