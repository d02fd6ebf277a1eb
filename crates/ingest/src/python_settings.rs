//! What a site's configuration says of the API reference that it makes from Python source.

use serde_json::{Map, Value};

#[derive(Debug, Default)]
pub(crate) struct PythonSettings {
    /// Where packages are looked for first, from the site's folder.
    pub(crate) paths: Vec<String>,
    /// mkdocstrings' global options, or those of `conf.py` for autodoc, each under its own name.
    pub(crate) options: Map<String, Value>,
}
