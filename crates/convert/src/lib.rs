//! Turns a document's bytes into the HTML of what a person sees in it.
//!
//! The parsers are other people's, and a damaged file can make one panic, loop or fill the memory. So each runs in a
//! copy of this program that has limits, and that can open no file and no socket.

mod asciidoc;
mod converted;
mod job;
mod pdf;
mod process;
mod sign_fonts;
mod word;

pub use asciidoc::{AsciiDoc, Attribute};
pub use converted::{Converted, IMAGE_SCHEME};
pub use job::Job;
pub use pdf::{PageMark, take_page_marks};
pub use process::{Failure, Link, Processes};

/// Does this process's whole work, if it was started to convert a document.
///
/// A program that calls [`Job::convert`] starts copies of itself, so it must call this first in `main`.
pub fn convert_if_asked() -> Option<std::process::ExitCode> {
    process::work_if_asked(Job::perform)
}
