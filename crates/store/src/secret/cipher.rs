//! Authenticated encryption of short texts, under a secret that is too long to guess.

use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};

use super::{digest, random};
use crate::StoreError;

const FORMAT: &str = "scopewell-sealed-1:";

pub(crate) struct Cipher([u8; 32]);

impl Cipher {
    pub(crate) fn of(secret: &str) -> Self {
        Self(digest(format!("{FORMAT}{secret}")))
    }

    pub(crate) fn is_sealed(text: &str) -> bool {
        text.starts_with(FORMAT)
    }

    pub(crate) fn seal(&self, text: &str) -> Result<String, StoreError> {
        let (nonce, mut bytes) = (random::<NONCE_LEN>()?, text.as_bytes().to_vec());
        self.key()
            .and_then(|key| key.seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::empty(), &mut bytes))
            .map_err(StoreError::damaged)?;
        Ok(format!("{FORMAT}{}{}", hex::encode(nonce), hex::encode(bytes)))
    }

    pub(crate) fn open(&self, sealed: &str) -> Option<String> {
        let mut bytes = hex::decode(sealed.strip_prefix(FORMAT)?).ok()?;
        let (nonce, rest) = bytes.split_first_chunk_mut()?;
        let plain = self.key().ok()?.open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::empty(), rest).ok()?;
        String::from_utf8(plain.to_vec()).ok()
    }

    fn key(&self) -> Result<LessSafeKey, aws_lc_rs::error::Unspecified> {
        UnboundKey::new(&AES_256_GCM, &self.0).map(LessSafeKey::new)
    }
}
