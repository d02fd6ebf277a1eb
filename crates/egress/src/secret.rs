//! The secrets that the configuration names.

use std::path::{Path, PathBuf};

use serde::Deserialize;

/// A secret is never written in the configuration itself. It is read at each use, so a file can be replaced.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "lowercase", expecting = "{ env = \"NAME\" } or { file = \"PATH\" }")]
pub enum SecretSource {
    Env(String),
    File(PathBuf),
}

/// Why a secret cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum SecretError {
    #[error("the variable {0} is not set")]
    Unset(String),
    #[error("cannot read {}: {}", .0.display(), .1)]
    Unreadable(PathBuf, std::io::Error),
}

impl SecretSource {
    /// The file that holds it, if one does.
    pub fn file(&self) -> Option<&Path> {
        if let Self::File(file) = self { Some(file) } else { None }
    }

    /// Without the spaces and line end around it.
    pub fn read(&self) -> Result<String, SecretError> {
        let secret = match self {
            Self::Env(name) => std::env::var(name).map_err(|_| SecretError::Unset(name.clone()))?,
            Self::File(file) => {
                std::fs::read_to_string(file).map_err(|error| SecretError::Unreadable(file.clone(), error))?
            }
        };
        Ok(secret.trim().to_owned())
    }
}
