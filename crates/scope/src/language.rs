use std::sync::Arc;

use crate::names::checked_text;

/// A BCP 47 language tag in its conventional case, so `pt_br` and `pt-BR` are one language.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Language(Arc<str>);
checked_text!(Language, "a language", "a tag such as en, ar or pt-BR", canonical);

impl Language {
    pub fn english() -> Self {
        Self("en".into())
    }

    /// The tag without script or region: `pt` for `pt-BR`.
    pub fn primary(&self) -> &str {
        self.0.split('-').next().unwrap_or_default()
    }

    /// Whether it is usually written from right to left.
    pub fn is_right_to_left(&self) -> bool {
        ["ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi"].contains(&self.primary())
    }
}

fn canonical(text: &str) -> Option<String> {
    let mut subtags = text.split(['-', '_']);
    let mut tag = subtags.next()?.to_ascii_lowercase();
    if text.len() > 35 || !(2..=3).contains(&tag.len()) || !tag.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return None;
    }
    for subtag in subtags {
        if !(2..=8).contains(&subtag.len()) || !subtag.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            return None;
        }
        let capitals = match subtag.len() {
            2 => 2,
            4 => 1,
            _ => 0,
        };
        let (head, tail) = subtag.split_at(capitals);
        tag = format!("{tag}-{}{}", head.to_ascii_uppercase(), tail.to_ascii_lowercase());
    }
    Some(tag)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_tag_is_one_language() {
        for (typed, tag) in [("AR", "ar"), ("pt_br", "pt-BR"), ("ZH-HANT", "zh-Hant"), ("es-419", "es-419")] {
            assert_eq!(typed.parse::<Language>().unwrap().as_str(), tag);
        }
        for bad in ["", "e", "english", "en-", "en-x", "en/US", "عر"] {
            assert!(bad.parse::<Language>().is_err(), "{bad:?}");
        }
    }
}
