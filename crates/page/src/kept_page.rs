//! A page that a publish leaves as it is stored, and so does not write again.

use scopewell_scope::{Language, PagePath};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::likeness::Likeness;
use crate::page::Page;

/// All that a publish needs to know of a page whose text it does not hold.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KeptPage {
    pub path: PagePath,
    pub digest: [u8; 32],
    pub text_bytes: usize,
    pub likeness: Likeness,
}

impl KeptPage {
    pub fn of(page: &Page, language: &Language) -> Self {
        let likeness = Likeness::of(page, language);
        Self { path: page.path.clone(), digest: page.digest(), text_bytes: page.text.len(), likeness }
    }
}

impl Page {
    /// As it is stored.
    pub fn to_json(&self) -> String {
        let mut json = Vec::with_capacity(self.text.len() * 9 / 8 + 1024);
        // Writing text and numbers to memory cannot fail.
        let _ = serde_json::to_writer(&mut json, self);
        String::from_utf8(json).unwrap_or_default()
    }

    /// Under which it is stored. The page must not change afterwards.
    pub fn digest(&self) -> [u8; 32] {
        *self.derived.digest.get_or(|| Sha256::digest(self.to_json()).into())
    }
}
