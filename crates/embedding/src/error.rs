//! Why a model cannot be used.

use std::fmt::Display;
use std::path::PathBuf;

/// A model could not be opened or run.
#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    /// One of its files is missing, damaged, or asks for something that is not supported.
    #[error("{}: {reason}", path.display())]
    File {
        /// The file at fault.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// It failed on a text.
    #[error("the model could not embed a text: {0}")]
    Run(String),
}

impl ModelError {
    pub(crate) fn run(reason: impl Display) -> Self {
        Self::Run(reason.to_string())
    }
}
