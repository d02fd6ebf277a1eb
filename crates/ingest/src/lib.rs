//! Turns a documentation tree into pages and warnings. It reads the tree, and runs nothing from it.

mod dialect;
mod document;
mod error;
mod files;
mod finding;
mod format;
mod front_matter;
mod generators;
mod glob;
mod include;
mod layout;
mod limits;
mod link_definitions;
mod options;
mod packed_site;
mod placing;
mod reader;
mod reading;
mod remembering;
mod remote;
mod render;
mod restriction;
mod rules;
mod scanning;
mod script;
mod settings;
mod tag;
mod tree;
mod unknowns;
mod writer;

pub use error::IngestError;
pub use options::Options;
pub use packed_site::PackedSite;
pub use reading::{read_changes, read_site};
pub use remote::{Download, Remote};
pub use tree::is_ignored;
