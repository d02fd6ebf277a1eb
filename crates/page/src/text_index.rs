//! What is worked out once from a long page's text, so that reading a piece of it costs only that piece.

use std::sync::OnceLock;

use sha2::{Digest, Sha256};

use crate::markdown::Pieces;

#[derive(Debug)]
pub struct TextIndex {
    /// SHA-256 of the text.
    pub digest: [u8; 32],
    pub pieces: Pieces,
}

/// No part of a page's value: it is not compared, and a copy, whose text may be changed, starts without it.
#[derive(Debug, Default)]
pub(crate) struct LazyTextIndex(OnceLock<Box<TextIndex>>);

impl LazyTextIndex {
    pub(crate) fn of(&self, text: &str) -> &TextIndex {
        self.0.get_or_init(|| Box::new(TextIndex { digest: Sha256::digest(text).into(), pieces: Pieces::of(text) }))
    }
}

impl Clone for LazyTextIndex {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl PartialEq for LazyTextIndex {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for LazyTextIndex {}
