//! Turns a document's bytes into the HTML of what a person sees in it.
//!
//! The parsers are other people's, and a damaged file can make one panic, loop or fill the memory. So each runs in a
//! copy of this program that has limits, and that can open no file and no socket.

mod converted;
mod job;
mod process;
mod word;

pub use converted::{Converted, IMAGE_SCHEME};
pub use job::Job;
pub use process::convert_if_asked;
