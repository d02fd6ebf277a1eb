//! Search by meaning: what of a page is embedded, and its vectors.

mod excerpts;
mod vectors;

pub use excerpts::{PASSAGE_FORMAT, texts_to_embed};
pub use vectors::{ShardVectors, Vector};
