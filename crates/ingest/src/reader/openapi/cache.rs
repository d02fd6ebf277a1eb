//! Descriptions that pages refer to. A site may have a page for each operation, so each is loaded once for an audience.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use scopewell_page::{Warning, paths};
use scopewell_scope::Audience;

use super::Api;
use crate::document::Document;
use crate::files::Files;

/// The files that a reference could mean, and the readers that it is loaded for.
type Key = (Vec<String>, Audience);
type Loaded = (Result<Option<Arc<Api>>, String>, Vec<Warning>);

#[derive(Default)]
pub(crate) struct ApiCache {
    loaded: Mutex<HashMap<Key, Arc<OnceLock<Loaded>>>>,
    usual_file: OnceLock<Option<String>>,
}

impl ApiCache {
    /// The description that a page means if it names none.
    pub(crate) fn usual_file(&self, files: &Files<'_>) -> Option<&str> {
        let is_usual = |file: &&str| paths::without_extension(paths::split(file).1) == "openapi";
        let find = || files.tree.under(&files.layout.folder).find(is_usual).map(|file| format!("/{file}"));
        self.usual_file.get_or_init(find).as_deref()
    }

    /// `loader` is a fresh document for the same readers as `page`, so that no page is charged for being the first.
    pub(crate) fn load(
        &self,
        reference: &str,
        mut loader: Document<'_>,
        page: &mut Document<'_>,
    ) -> Result<Option<Arc<Api>>, String> {
        let places = page.places(reference);
        let Some(likeliest) = places.first().cloned() else {
            return page.data(reference, None).map(|_| None);
        };
        let key = (places, page.audience().clone());
        let place = Arc::clone(self.loaded.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default());
        let (api, warnings) = place.get_or_init(|| {
            let api = loader.data(reference, None).and_then(|described| {
                described.map(|(file, root)| Api::load(file, root, &mut loader).map(Arc::new)).transpose()
            });
            let mut warnings = loader.finish().1;
            for warning in warnings.iter_mut().filter(|warning| warning.file == page.page_file()) {
                warning.file.clone_from(&likeliest);
            }
            (api, warnings)
        });
        page.add_warnings(warnings);
        api.clone()
    }
}
