//! The `normalizer` of a `tokenizer.json`, which rewrites a text before it is cut into tokens.
//!
//! The tokenizers crate has these too, but with them it holds the whole program to an older ICU.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use icu_normalizer::DecomposingNormalizerBorrowed;
use icu_properties::CodePointMapData;
use icu_properties::props::GeneralCategory;
use regex::{NoExpand, Regex};
use serde::{Deserialize, Deserializer, de};
use spm_precompiled::Precompiled;

#[derive(Deserialize)]
#[serde(tag = "type")]
pub(crate) enum Normalizer {
    Sequence {
        normalizers: Vec<Normalizer>,
    },
    /// SentencePiece's table of replacements.
    Precompiled {
        #[serde(deserialize_with = "table_of_replacements")]
        precompiled_charsmap: Precompiled,
    },
    Replace {
        #[serde(deserialize_with = "pattern")]
        pattern: Regex,
        content: String,
    },
    Strip {
        strip_left: bool,
        strip_right: bool,
    },
    #[serde(rename = "BertNormalizer")]
    Bert(Bert),
}

#[derive(Deserialize)]
pub(crate) struct Bert {
    clean_text: bool,
    handle_chinese_chars: bool,
    strip_accents: Option<bool>,
    lowercase: bool,
}

impl Normalizer {
    pub(crate) fn apply(&self, text: String) -> String {
        match self {
            Self::Sequence { normalizers } => normalizers.iter().fold(text, |text, step| step.apply(text)),
            Self::Precompiled { precompiled_charsmap } => precompiled_charsmap.normalize_string(&text),
            Self::Replace { pattern, content } => pattern.replace_all(&text, NoExpand(content)).into_owned(),
            Self::Strip { strip_left, strip_right } => {
                let text = if *strip_left { text.trim_start() } else { &text };
                let text = if *strip_right { text.trim_end() } else { text };
                text.to_owned()
            }
            Self::Bert(bert) => bert.apply(&text),
        }
    }
}

impl Bert {
    fn apply(&self, original: &str) -> String {
        let mut text = String::with_capacity(original.len());
        for character in original.chars() {
            if self.clean_text && is_unprintable(character) {
                continue;
            }
            if self.clean_text && character.is_whitespace() {
                text.push(' ');
            } else if self.handle_chinese_chars && is_ideograph(character) {
                text.extend([' ', character, ' ']);
            } else {
                text.push(character);
            }
        }
        if self.strip_accents.unwrap_or(self.lowercase) {
            text = DecomposingNormalizerBorrowed::new_nfd().normalize(&text).into_owned();
            text.retain(|character| category(character) != GeneralCategory::NonspacingMark);
        }
        if self.lowercase {
            text = text.chars().flat_map(char::to_lowercase).collect();
        }
        text
    }
}

fn category(character: char) -> GeneralCategory {
    CodePointMapData::<GeneralCategory>::new().get(character)
}

fn is_unprintable(character: char) -> bool {
    use GeneralCategory::{Control, Format, PrivateUse};
    match character {
        '\t' | '\n' | '\r' => false,
        char::REPLACEMENT_CHARACTER => true,
        _ => matches!(category(character), Control | Format | PrivateUse),
    }
}

/// The blocks that BERT was trained to take as one word a character.
fn is_ideograph(character: char) -> bool {
    matches!(
        u32::from(character),
        0x3400..=0x4DBF
            | 0x4E00..=0x9FFF
            | 0xF900..=0xFAFF
            | 0x20000..=0x2A6DF
            | 0x2A700..=0x2B81F
            | 0x2B920..=0x2CEAF
            | 0x2F800..=0x2FA1F
    )
}

fn table_of_replacements<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Precompiled, D::Error> {
    let bytes = STANDARD.decode(String::deserialize(deserializer)?).map_err(de::Error::custom)?;
    Precompiled::from(&bytes).map_err(de::Error::custom)
}

fn pattern<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Regex, D::Error> {
    #[derive(Deserialize)]
    enum Pattern {
        String(String),
        Regex(String),
    }
    let expression = match Pattern::deserialize(deserializer)? {
        Pattern::String(text) => regex::escape(&text),
        Pattern::Regex(expression) => expression,
    };
    Regex::new(&expression).map_err(de::Error::custom)
}
