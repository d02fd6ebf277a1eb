//! Tells whoever follows a source what else its reading rests on.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

/// It is told of each file of settings, and of each file outside the source, that a reading opens or looks for in vain.
///
/// It is told beforehand, so that a watch which it then begins misses no change, and however the reading ends.
#[derive(Clone, Default)]
pub struct Lookout(Option<Arc<OnPath>>);

type OnPath = dyn Fn(&Path) + Send + Sync;

impl Lookout {
    pub fn new(on_path: impl Fn(&Path) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(on_path)))
    }

    pub(crate) fn tell(&self, path: &Path) {
        if let Some(on_path) = &self.0 {
            on_path(path);
        }
    }
}

impl fmt::Debug for Lookout {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Lookout").finish_non_exhaustive()
    }
}
