//! What many pages need, and is worked out once for the whole site.

use std::collections::HashMap;
use std::sync::OnceLock;

use scopewell_scope::{Language, Version};

use super::images::ImageStore;
use super::references::Edition;
use crate::error::IngestError;
use crate::placing::Placed;
use crate::python::Modules;

pub(crate) struct SiteCache {
    pub(super) images: ImageStore,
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
        Self { images: ImageStore::default(), editions, python: Modules::default(), layout_folders: OnceLock::new() }
    }

    /// Fails if the site's images are too large in all. Leaving some out would let a hidden page's displace another's.
    pub(crate) fn check_images(&self) -> Result<(), IngestError> {
        if self.images.is_overfull() { Err(IngestError::TooManyImages) } else { Ok(()) }
    }
}
