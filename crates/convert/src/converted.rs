//! What a document comes to.

use serde::{Deserialize, Serialize};

/// An `<img>` shows one of a document's own pictures by this and its position, as in `attachment:0`. It is
/// how a notebook names its pictures too.
pub const IMAGE_SCHEME: &str = "attachment:";

/// All that a person sees in a document, and nothing else of it.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Converted {
    /// The title in the document's properties.
    pub title: Option<String>,
    /// A fragment, with no `<html>` around it.
    pub html: String,
    /// What the document shows that is not in `html`, each as a sentence for its publisher.
    pub doubts: Vec<String>,
    /// The files of the pictures that `html` shows.
    pub images: Vec<Vec<u8>>,
}
