//! The structure of Markdown and MDX text.

mod anchors;
mod callouts;
mod lines;
mod links;
mod outline;
mod pieces;
mod plain;

pub use anchors::{AnchorStyle, PythonLetters, PythonSlugs};
pub use callouts::{CALLOUT_KINDS, callout_named, is_callout_label};
pub use lines::{Fence, Kind, Line, lines};
pub use links::WrittenLink;
pub(crate) use links::links_in;
pub use outline::{BADGE, Heading, MAX_TITLE_CHARS, one_line, outline};
pub use pieces::{Pieces, end_of_piece};
pub use plain::{Run, extensions_of, plain_runs, plain_text};
