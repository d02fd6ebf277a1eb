//! What a glyph stands for.

use icu_normalizer::ComposingNormalizerBorrowed;
use icu_properties::CodePointMapData;
use icu_properties::props::BidiClass;

/// No ligature is longer. A font that says more for one glyph says what nobody sees.
const MAX_CHARS_IN_A_GLYPH: usize = 12;

#[derive(Clone)]
pub(super) struct Symbol {
    /// In logical order.
    pub(super) text: String,
    pub(super) kind: Kind,
    /// In ems.
    pub(super) advance: f64,
    /// For a mark, how many ems after its origin it is drawn.
    pub(super) ink_centre: f64,
    pub(super) is_monospace: bool,
    pub(super) is_bold: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Space,
    LeftToRight,
    RightToLeft,
    Digit,
    /// An accent or a vowel sign, which belongs to a letter.
    Mark,
    Neutral,
    /// Its font does not say what it is.
    Unmapped,
}

impl Kind {
    pub(super) fn of(text: &str) -> Self {
        let has = |kind| text.chars().any(|character| Self::of_character(character) == kind);
        let by_rank = [Self::RightToLeft, Self::LeftToRight, Self::Digit, Self::Neutral, Self::Mark, Self::Space];
        by_rank.into_iter().find(|kind| has(*kind)).unwrap_or(Self::Unmapped)
    }

    fn of_character(character: char) -> Self {
        if character.is_whitespace() {
            return Self::Space;
        }
        match CodePointMapData::<BidiClass>::new().get(character) {
            BidiClass::LeftToRight => Self::LeftToRight,
            BidiClass::RightToLeft | BidiClass::ArabicLetter => Self::RightToLeft,
            BidiClass::EuropeanNumber | BidiClass::ArabicNumber => Self::Digit,
            BidiClass::NonspacingMark => Self::Mark,
            _ => Self::Neutral,
        }
    }
}

/// What a font says of one glyph, as far as one glyph can show it.
pub(super) fn text_of_glyph(mapped: &str) -> String {
    if mapped.chars().count() > MAX_CHARS_IN_A_GLYPH {
        return String::new();
    }
    // WeasyPrint can put a whole word of the other direction before a glyph's own letter.
    match mapped.rsplit_once(' ') {
        Some((before, own)) if Kind::of(before) == Kind::RightToLeft && Kind::of(own) == Kind::LeftToRight => {
            plain(own)
        }
        _ => plain(mapped),
    }
}

/// With letters in place of ligatures and presentation forms, and without what has no meaning outside its font.
pub(super) fn plain(text: &str) -> String {
    let mut plain = String::new();
    for character in text.chars() {
        match character {
            // The bullets that Word takes from Symbol and Wingdings.
            '\u{F0B7}' | '\u{F0A7}' | '\u{F0A8}' | '\u{F06C}' | '\u{F06E}' | '\u{F076}' | '\u{F0D8}' => plain.push('•'),
            '\u{F0FC}' => plain.push('✓'),
            '\u{F020}' => plain.push(' '),
            _ if character.is_whitespace() => plain.push(' '),
            _ if character.is_control() => {}
            // Among the noncharacters are those that mark where a page begins.
            '\u{E000}'..='\u{F8FF}' | '\u{FDD0}'..='\u{FDEF}' | '\u{FFFD}'..='\u{FFFF}' | '\u{F0000}'.. => {}
            '\u{2F00}'..='\u{2FD5}' | '\u{FB00}'..='\u{FDFF}' | '\u{FE70}'..='\u{FEFC}' => {
                let mut bytes = [0; 4];
                let letters = ComposingNormalizerBorrowed::new_nfkc().normalize(character.encode_utf8(&mut bytes));
                // The form of a vowel sign comes with a space or a tatweel to stand on.
                plain.push_str(letters.trim_start_matches([' ', '\u{640}']));
            }
            _ => plain.push(character),
        }
    }
    plain
}

/// Its letters and digits in lower case, for comparing texts that were set differently.
pub(super) fn folded(text: &str) -> String {
    text.chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
