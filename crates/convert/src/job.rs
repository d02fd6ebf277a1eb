//! The formats that are converted.

use serde::{Deserialize, Serialize};

use crate::converted::Converted;
use crate::process;

/// One document to convert.
#[derive(Serialize, Deserialize)]
pub enum Job {
    Pdf(Vec<u8>),
    Word(Vec<u8>),
}

impl Job {
    /// Converts it in a process of its own. The error says why the file must be withheld, such as "it is encrypted".
    pub fn convert(&self) -> Result<Converted, String> {
        process::run(self)
    }

    /// The work of that process. Called directly, it has no limits.
    pub fn perform(self) -> Result<Converted, String> {
        match self {
            Self::Pdf(_) => Err("its format is not read".to_owned()),

            Self::Word(bytes) => crate::word::convert(&bytes),
        }
    }
}
