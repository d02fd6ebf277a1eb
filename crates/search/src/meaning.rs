//! Search by meaning: what of a page is embedded, and how its vectors are compared with a query's.

mod excerpts;
mod nearness;
mod vectors;

pub use excerpts::{PASSAGE_FORMAT, texts_to_embed};
pub(crate) use nearness::Nearness;
pub use vectors::{ShardVectors, Vector};
