//! What the publisher says about a tree.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use scopewell_page::{NamedSource, Progress};
use scopewell_scope::{Language, Project, Version, Visibility};
use url::Url;

use crate::lookout::Lookout;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub project: Project,
    pub source: NamedSource,
    /// Those of the project's other sources. A tree with no version of its own is in each of them.
    pub shared_versions: BTreeSet<Version>,
    /// The version of a tree with no version folders, or the only one to take from a tree that has them.
    pub version: Option<Version>,
    /// Likewise for the language.
    pub language: Option<Language>,
    pub visibility: Visibility,
    pub base_url: Option<Url>,
    /// Set for a downloaded web site, with each file's address. No folder above such a tree is its own.
    pub fetched: Option<HashMap<String, String>>,
    pub progress: Arc<Progress>,
    pub lookout: Lookout,
}
