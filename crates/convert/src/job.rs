//! The formats that are converted.

use serde::{Deserialize, Serialize};

use crate::asciidoc::AsciiDoc;
use crate::converted::Converted;
use crate::process::{self, Failure, Link, Processes};

/// One document to convert.
#[derive(Serialize, Deserialize)]
pub enum Job {
    AsciiDoc(AsciiDoc),
    Pdf(Vec<u8>),
    Word(Vec<u8>),
}

impl Job {
    /// Converts it in one of `processes`. `link_to` says where each of its references leads.
    pub fn convert(&self, processes: &Processes, link_to: &mut dyn FnMut(&str) -> Link) -> Result<Converted, Failure> {
        processes.run(self, link_to)
    }

    /// The work of that process. Called directly, it has no limits.
    pub fn perform(self) -> Result<Converted, String> {
        match self {
            Self::Pdf(bytes) | Self::Word(bytes) if bytes.starts_with(b"version https://git-lfs") => {
                Err("it is a Git LFS pointer; fetch the file itself with `git lfs pull`".to_owned())
            }
            Self::AsciiDoc(document) => document.convert(&process::ask_for_link),
            Self::Pdf(bytes) => crate::pdf::convert(bytes),
            Self::Word(bytes) => crate::word::convert(&bytes),
        }
    }
}
