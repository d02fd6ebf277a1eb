//! The site generators that are known, by the names that `scopewell.toml` and reports give them.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Generator {
    Docusaurus,
    Mintlify,
    MkDocs,
    Hugo,
    Starlight,
    VitePress,
    Fumadocs,
    Nextra,
    MdBook,
    Sphinx,
    Antora,
    Jekyll,
    /// The HTML that any generator has built.
    Built,
    #[default]
    Plain,
}

impl fmt::Display for Generator {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plain => formatter.write_str("plain folders"),
            Self::Built => formatter.write_str("a built site"),
            Self::MdBook => formatter.write_str("mdBook"),
            named => write!(formatter, "{named:?}"),
        }
    }
}
