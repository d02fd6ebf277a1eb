//! What many pages need, and is worked out once for the whole site.

use std::collections::HashMap;
use std::sync::OnceLock;

use scopewell_scope::{Language, Version};

use super::references::Edition;
use crate::placing::Placed;
use crate::python::Modules;

pub(crate) struct SiteCache {
    pub(super) editions: HashMap<(Version, Language), Edition>,
    pub(super) python: Modules,
    /// Where Hugo's templates are.
    pub(super) layout_folders: OnceLock<Vec<String>>,
}

impl SiteCache {
    pub(crate) fn new(pages: &[Placed<'_>]) -> Self {
        let mut editions = HashMap::<_, Edition>::new();
        for page in pages {
            editions.entry((page.version.clone(), page.language.clone())).or_default().add(page);
        }
        Self { editions, python: Modules::default(), layout_folders: OnceLock::new() }
    }
}
