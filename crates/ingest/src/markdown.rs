//! The structure of Markdown and MDX text.

mod anchors;
mod definitions;
mod lines;
mod outline;
mod pieces;

pub(crate) use anchors::{AnchorStyle, PythonLetters, PythonSlugs};
pub(crate) use definitions::without_unused_definitions;
pub(crate) use lines::{Fence, Kind, lines};
pub use outline::Heading;
pub(crate) use outline::{BADGE, MAX_TITLE_CHARS, one_line, outline};
pub use pieces::end_of_piece;
