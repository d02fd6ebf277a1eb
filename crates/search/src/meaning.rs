//! Search by meaning: what of a page is embedded, and its vectors.

mod excerpts;
mod vectors;

pub use excerpts::{PASSAGE_FORMAT, texts_to_embed};
pub use vectors::{ShardVectors, Vector};

/// What a model makes of a query.
pub struct Meaning {
    pub vector: Vector,
    /// What this model gives for two texts that have nothing in common. That is near 0 for some, and over 0.7 for others.
    pub unrelated_cosine: f32,
}
