//! The secrets behind the log's keyed hashes and signatures.

mod cipher;
mod vault;

use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
pub(crate) use cipher::Cipher;
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};
pub(crate) use vault::Vault;

use crate::StoreError;

const FORMAT: &str = "scopewell-secret-1:";

/// The last makes new hashes and signatures; the others still check old ones.
pub(crate) struct Secrets {
    earlier: Vec<Secret>,
    pub(crate) current: Secret,
}

pub(crate) struct Secret {
    /// As it is stored.
    line: String,
    keyed: Hmac<Sha256>,
    /// Says which secret made a hash, without revealing it.
    name: String,
}

impl Secrets {
    fn parse(lines: &[String]) -> Option<Self> {
        let mut earlier = lines.iter().map(|line| Secret::parse(line)).collect::<Option<Vec<_>>>()?;
        Some(Self { current: earlier.pop()?, earlier })
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Secret> {
        self.earlier.iter().chain([&self.current])
    }

    pub(crate) fn lines(&self) -> Vec<String> {
        self.all().map(|secret| secret.line.clone()).collect()
    }
}

pub(crate) fn new_secret() -> Result<String, StoreError> {
    Ok(format!("{FORMAT}{}", hex::encode(random::<32>()?)))
}

impl Secret {
    fn parse(line: &str) -> Option<Self> {
        let bytes = hex::decode(line.strip_prefix(FORMAT)?).ok().filter(|bytes| bytes.len() == 32)?;
        let name = hex::encode(digest(&bytes).split_at(3).0);
        Some(Self { line: line.to_owned(), keyed: Hmac::new_from_slice(&bytes).ok()?, name })
    }

    /// A value that only this secret gives for `text`. Values for different purposes are unrelated.
    pub(crate) fn derive(&self, purpose: &'static str, text: &str) -> [u8; 32] {
        self.keyed.clone().chain_update(purpose).chain_update([0]).chain_update(text).finalize().into_bytes().into()
    }

    pub(crate) fn cipher(&self, purpose: &str) -> Cipher {
        Cipher::of(&hex::encode(self.derive("cipher", purpose)))
    }

    /// What stands in the log for a text that may not.
    pub(crate) fn keyed_hash(&self, text: &str) -> String {
        format!("hmac:{}:{}", self.name, hex::encode(self.derive("audit", text).split_at(16).0))
    }

    pub(crate) fn signing_key(&self) -> Result<Ed25519KeyPair, StoreError> {
        Ed25519KeyPair::from_seed_unchecked(&self.derive("checkpoint", "")).map_err(StoreError::damaged)
    }

    pub(crate) fn evidence_key(&self) -> Result<Ed25519KeyPair, StoreError> {
        Ed25519KeyPair::from_seed_unchecked(&self.derive("evidence", "")).map_err(StoreError::damaged)
    }

    pub(crate) fn public_key(&self) -> Result<String, StoreError> {
        Ok(hex::encode(self.signing_key()?.public_key()))
    }
}

pub(crate) fn digest(bytes: impl AsRef<[u8]>) -> [u8; 32] {
    Sha256::digest(bytes).into()
}

pub(crate) fn random<const BYTES: usize>() -> Result<[u8; BYTES], StoreError> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).map_err(StoreError::Random)?;
    Ok(bytes)
}

/// An id such as `key_3f9a1c0b7e52d846`.
pub fn random_id(kind: &str) -> Result<String, StoreError> {
    Ok(format!("{kind}_{}", hex::encode(random::<8>()?)))
}
