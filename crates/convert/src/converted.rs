//! What a document comes to.

use serde::{Deserialize, Serialize};

/// All that a person sees in a document, and nothing else of it.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Converted {
    /// The title in the document's properties.
    pub title: Option<String>,
    /// A fragment, with no `<html>` around it.
    pub html: String,
    /// What the document shows that is not in `html`, each as a sentence for its publisher.
    pub doubts: Vec<String>,
}
