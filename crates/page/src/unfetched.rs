//! A part of a web site that could not be fetched, for a reason that may pass.

use serde::{Deserialize, Serialize};

/// Its pages are missing from the site that was read, and yet may be live.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Unfetched {
    pub url: String,
    pub cause: String,
    /// The last name in its path. A list has none, and could have named any page.
    pub name: Option<String>,
}

impl Unfetched {
    /// What a name has in common with its page's, whatever language or format follows it.
    pub fn root_of(name: &str) -> &str {
        name.split(['.', '_']).find(|root| !root.is_empty()).unwrap_or(name)
    }
}
