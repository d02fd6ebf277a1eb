//! Reads a model's files, and keeps a digest of all that was read.

use std::fmt::Display;
use std::fs;
use std::path::Path;

use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::error::ModelError;

/// Raise this with any change to this crate that moves a vector, so that stored ones are made again.
const ARITHMETIC: u8 = 1;
const MAX_FILE_BYTES: u64 = 4 << 30;
const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

pub(crate) struct Folder<'a> {
    path: &'a Path,
    digest: Sha256,
}

impl<'a> Folder<'a> {
    pub(crate) fn new(path: &'a Path) -> Self {
        Self { path, digest: Sha256::new_with_prefix([ARITHMETIC]) }
    }

    pub(crate) fn error(&self, name: &str, reason: impl Display) -> ModelError {
        ModelError::File { path: self.path.join(name), reason: reason.to_string() }
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.path.join(name).symlink_metadata().is_ok()
    }

    /// A file whose every byte decides the vectors.
    pub(crate) fn read(&mut self, name: &str) -> Result<Vec<u8>, ModelError> {
        let bytes = self.bytes(name)?;
        self.add_to_digest(&bytes);
        Ok(bytes)
    }

    /// A file of settings. Only what is taken from it goes into the digest, so saving it again changes nothing.
    pub(crate) fn settings<T: DeserializeOwned>(&self, name: &str) -> Result<T, ModelError> {
        parse_json(&self.bytes(name)?).map_err(|error| self.error(name, error))
    }

    pub(crate) fn add_to_digest(&mut self, bytes: &[u8]) {
        self.digest.update((bytes.len() as u64).to_le_bytes());
        self.digest.update(bytes);
    }

    pub(crate) fn digest(self) -> [u8; 32] {
        self.digest.finalize().into()
    }

    fn bytes(&self, name: &str) -> Result<Vec<u8>, ModelError> {
        let path = self.path.join(name);
        let metadata = fs::metadata(&path).map_err(|error| self.error(name, error))?;
        if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
            return Err(self.error(name, "this is not a file of at most 4 GiB"));
        }
        let bytes = fs::read(&path).map_err(|error| self.error(name, error))?;
        if bytes.starts_with(b"version https://git-lfs") {
            return Err(self.error(name, "this is a Git LFS pointer, not the file itself; run `git lfs pull`"));
        }
        Ok(bytes)
    }
}

pub(crate) fn parse_json<T: DeserializeOwned>(bytes: &[u8]) -> serde_json::Result<T> {
    serde_json::from_slice(bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes))
}
