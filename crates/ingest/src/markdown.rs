//! The structure of Markdown and MDX text.

mod definitions;
mod lines;
mod outline;
mod pieces;

pub(crate) use definitions::without_unused_definitions;
pub(crate) use lines::{Fence, Kind, lines};
pub(crate) use outline::outline;
pub use pieces::end_of_piece;
