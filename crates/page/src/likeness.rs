//! What tells whether a page has been translated.

use scopewell_scope::Language;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::language::is_in_latin_instead_of;
use crate::page::Page;

/// What comparing translations needs to know of a page's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Likeness {
    /// `None` for a page that is too short to need translating.
    pub fingerprint: Option<i64>,
    pub is_in_another_script: bool,
}

impl Likeness {
    pub fn of(page: &Page, language: &Language) -> Self {
        let fingerprint = *page.derived.fingerprint.get_or(|| fingerprint_of(&page.text));
        Self { fingerprint, is_in_another_script: is_in_latin_instead_of(&page.text, language) }
    }
}

fn fingerprint_of(text: &str) -> Option<i64> {
    text.split_whitespace().nth(2)?;
    Sha256::digest(text.trim()).first_chunk().map(|bytes| i64::from_be_bytes(*bytes))
}
