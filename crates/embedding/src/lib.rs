//! Runs an embedding model on the CPU: a text becomes a vector.
//!
//! A model is a sentence-transformers folder that holds a BERT or XLM-RoBERTa encoder. Each text is embedded alone, so
//! no other text can move its vector by a bit.

mod encoder;
mod error;
mod folder;
mod linear;
mod model;
mod normalizer;
mod pace;
mod settings;
mod tokenizer;
mod weights;

pub use error::ModelError;
pub use model::Model;
pub use pace::Pace;
