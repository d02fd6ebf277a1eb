//! Fonts that have signs in the places of letters, so that an `m` shows as `μ`.

/// Symbol's characters from the code 0x20 and from 0xA0.
const SYMBOL_LOW: &str =
    " !∀#∃%&∋()*+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼";
const SYMBOL_HIGH: &str =
    "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪\u{FFFD}⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭";
/// Windows also has such a font's characters this far up, among those for private use.
const PRIVATE_OFFSET: u32 = 0xF000;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SignFont {
    Symbol,
    Wingdings,
    Wingdings2,
    /// None of its pictures is known.
    Other,
}

impl SignFont {
    pub(crate) fn named(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase().replace(' ', "");
        match name.split([',', '-', ';']).next()? {
            "symbol" | "symbolmt" => Some(Self::Symbol),
            "wingdings" => Some(Self::Wingdings),
            "wingdings2" => Some(Self::Wingdings2),
            "wingdings3" | "webdings" => Some(Self::Other),
            _ => None,
        }
    }

    /// What it shows for this character, if that is known. One that is none of its codes is itself.
    pub(crate) fn shown_for(self, character: char) -> Option<char> {
        let offset = if is_private_code(character) { PRIVATE_OFFSET } else { 0 };
        let Ok(code) = u8::try_from(u32::from(character) - offset) else { return Some(character) };
        match (self, code) {
            (_, ..=b' ') => Some(char::from(code)),
            (_, 0xA0) if offset == 0 => Some(character),
            (Self::Symbol, ..0xA0) => SYMBOL_LOW.chars().nth(usize::from(code - b' ')),
            (Self::Symbol, _) => SYMBOL_HIGH.chars().nth(usize::from(code - 0xA0)),
            (Self::Wingdings, 0xFC) | (Self::Wingdings2, 0x50) => Some('✓'),
            (Self::Wingdings, 0xFB) | (Self::Wingdings2, 0x4F) => Some('✗'),
            (Self::Wingdings, 0xFD | 0xFE | 0x78) | (Self::Wingdings2, 0x51..=0x54) => Some('☒'),
            (Self::Wingdings, 0xA8 | 0x6F) | (Self::Wingdings2, 0xA3) => Some('☐'),
            (Self::Wingdings, 0x6C | 0x6E | 0x76 | 0x9F | 0xA7 | 0xD8) => Some('•'),
            (Self::Wingdings, 0xDF | 0xE7) => Some('←'),
            (Self::Wingdings, 0xE0 | 0xE8) => Some('→'),
            (Self::Wingdings, b'J') => Some('☺'),
            (Self::Wingdings, b'L') => Some('☹'),
            _ => None,
        }
    }
}

/// Whether it means nothing outside such a font.
pub(crate) fn is_private_code(character: char) -> bool {
    ('\u{F020}'..='\u{F0FF}').contains(&character)
}
