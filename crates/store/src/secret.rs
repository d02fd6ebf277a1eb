//! The data folder's secrets, which are kept outside the database and so outside the log.

use std::io::Write;
use std::path::{Path, PathBuf};

use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};

use crate::{Store, StoreError};

const FORMAT: &str = "scopewell-secret-1:";

/// One for each line of the file. The last makes new hashes and signatures; the others still check old ones.
pub(crate) struct Secrets {
    file: PathBuf,
    earlier: Vec<Secret>,
    pub(crate) current: Secret,
}

pub(crate) struct Secret {
    keyed: Hmac<Sha256>,
    /// Says which secret made a hash, without revealing it.
    name: String,
}

impl Secrets {
    pub(crate) fn load_or_create(folder: &Path) -> Result<Self, StoreError> {
        let file = folder.join("secret.key");
        if !file.exists() {
            add_line(&file, "")?;
        }
        let text = std::fs::read_to_string(&file).map_err(StoreError::file(&file))?;
        let mut earlier = text.split_whitespace().map(Secret::parse).collect::<Option<Vec<_>>>().unwrap_or_default();
        let current = earlier.pop().ok_or_else(|| StoreError::damaged(file.display()))?;
        Ok(Self { file, earlier, current })
    }

    /// Processes that start from now on use a new secret.
    pub(crate) fn rotate(&self) -> Result<(), StoreError> {
        add_line(&self.file, &std::fs::read_to_string(&self.file).map_err(StoreError::file(&self.file))?)
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Secret> {
        self.earlier.iter().chain([&self.current])
    }

    /// The same secrets with any that another process has added since.
    pub(crate) fn reloaded(&self) -> Result<Self, StoreError> {
        Self::load_or_create(self.file.parent().unwrap_or(&self.file))
    }
}

impl Store {
    /// It signs the evidence of `verify`, and nothing else.
    pub fn evidence_key(&self) -> Result<Ed25519KeyPair, StoreError> {
        self.secrets.current.evidence_key()
    }

    /// The public halves of that key and the ones before it.
    pub fn evidence_signers(&self) -> Result<Vec<String>, StoreError> {
        self.secrets.all().map(|secret| Ok(hex::encode(secret.evidence_key()?.public_key()))).collect()
    }
}

fn add_line(path: &Path, earlier: &str) -> Result<(), StoreError> {
    let text = format!("{}\n{FORMAT}{}\n", earlier.trim(), hex::encode(random::<32>()?));
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path)).map_err(StoreError::file(path))?;
    file.write_all(text.trim_start().as_bytes())
        .and_then(|()| file.as_file().sync_all())
        .map_err(StoreError::file(path))?;
    file.persist(path).map(drop).map_err(|failure| StoreError::file(path)(failure.error))
}

impl Secret {
    fn parse(line: &str) -> Option<Self> {
        let bytes = hex::decode(line.strip_prefix(FORMAT)?).ok().filter(|bytes| bytes.len() == 32)?;
        Some(Self { keyed: Hmac::new_from_slice(&bytes).ok()?, name: hex::encode(digest(&bytes).split_at(3).0) })
    }

    /// A value that only this secret gives for `text`. Values for different purposes are unrelated.
    pub(crate) fn derive(&self, purpose: &'static str, text: &str) -> [u8; 32] {
        self.keyed.clone().chain_update(purpose).chain_update([0]).chain_update(text).finalize().into_bytes().into()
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
