//! The data folder's secret, which is kept outside the database and so outside the log.

use std::io::Write;
use std::path::Path;

use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};

use crate::StoreError;

const FORMAT: &str = "scopewell-secret-1:";

pub(crate) struct Secret {
    keyed: Hmac<Sha256>,
    /// Says which secret made a hash, without revealing it.
    name: String,
}

impl Secret {
    pub(crate) fn load_or_create(folder: &Path) -> Result<Self, StoreError> {
        let path = folder.join("secret.key");
        if !path.exists() {
            let line = format!("{FORMAT}{}\n", hex::encode(random::<32>()?));
            let mut file = tempfile::NamedTempFile::new_in(folder).map_err(StoreError::file(folder))?;
            file.write_all(line.as_bytes())
                .and_then(|()| file.as_file().sync_all())
                .map_err(StoreError::file(&path))?;
            file.persist_noclobber(&path).map_err(|failure| StoreError::file(&path)(failure.error))?;
        }
        let text = std::fs::read_to_string(&path).map_err(StoreError::file(&path))?;
        let bytes = text.trim().strip_prefix(FORMAT).and_then(|digits| hex::decode(digits).ok());
        let damaged = || StoreError::damaged(path.display());
        let bytes = bytes.filter(|bytes| bytes.len() == 32).ok_or_else(damaged)?;
        let name = hex::encode(digest(&bytes).split_at(3).0);
        Ok(Self { keyed: Hmac::new_from_slice(&bytes).map_err(|_| damaged())?, name })
    }

    /// A value that only this secret gives for `text`. Values for different purposes are unrelated.
    pub(crate) fn derive(&self, purpose: &'static str, text: &str) -> [u8; 32] {
        self.keyed.clone().chain_update(purpose).chain_update([0]).chain_update(text).finalize().into_bytes().into()
    }

    /// What stands in the log for a text that may not.
    pub(crate) fn keyed_hash(&self, text: &str) -> String {
        format!("hmac:{}:{}", self.name, hex::encode(self.derive("audit", text).split_at(16).0))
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
