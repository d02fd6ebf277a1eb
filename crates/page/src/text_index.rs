//! What is worked out once from a long page's text, so that reading a piece of it costs only that piece.

use sha2::{Digest, Sha256};

use crate::markdown::Pieces;

#[derive(Debug)]
pub struct TextIndex {
    /// SHA-256 of the text.
    pub digest: [u8; 32],
    pub pieces: Pieces,
}

impl TextIndex {
    pub(crate) fn of(text: &str) -> Self {
        Self { digest: Sha256::digest(text).into(), pieces: Pieces::of(text) }
    }
}
