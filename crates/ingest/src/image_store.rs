//! The pictures of a whole site, which are held in memory together.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use scopewell_page::Image;

use crate::error::IngestError;
use crate::tree::Tree;

pub(crate) const MAX_IMAGE_BYTES: u64 = 4 << 20;
/// All the different images of a site.
const MAX_SITE_IMAGE_BYTES: usize = 1 << 30;

/// An image, with the extension for its name.
type Picture = (Image, &'static str);
/// Nothing if the file is no picture, or why it cannot be read.
type Loaded = Result<Option<Picture>, String>;

/// A picture inside a notebook or a document.
pub(crate) struct Embedded {
    /// What its page's text calls it, after [`scopewell_convert::IMAGE_SCHEME`].
    pub(crate) address: String,
    pub(crate) file_name: String,
    pub(crate) loaded: Loaded,
}

/// Reads each file once, and holds each picture once, however many files and pages have it.
#[derive(Default)]
pub(crate) struct ImageStore(Mutex<Held>);

#[derive(Default)]
struct Held {
    by_file: HashMap<String, Arc<OnceLock<Loaded>>>,
    by_digest: HashMap<String, Arc<[u8]>>,
    bytes: usize,
}

impl ImageStore {
    /// Fails if the site's images are too large in all. Leaving some out would let a hidden page's displace another's.
    pub(crate) fn check(&self) -> Result<(), IngestError> {
        if self.is_overfull() { Err(IngestError::TooManyImages) } else { Ok(()) }
    }

    pub(crate) fn load(&self, file: &str, tree: &Tree) -> Loaded {
        let place = Arc::clone(self.held().by_file.entry(file.to_owned()).or_default());
        let read = || if self.is_overfull() { Ok(None) } else { Ok(self.hold(tree.bytes(file, MAX_IMAGE_BYTES)?)) };
        place.get_or_init(read).clone()
    }

    pub(crate) fn embed(&self, address: String, file_name: String, bytes: Vec<u8>) -> Embedded {
        let is_too_large = bytes.len() as u64 > MAX_IMAGE_BYTES;
        let loaded = if is_too_large {
            Err(format!("it is larger than {} MiB", MAX_IMAGE_BYTES >> 20))
        } else {
            Ok(self.hold(bytes))
        };
        Embedded { address, file_name, loaded }
    }

    fn hold(&self, bytes: Vec<u8>) -> Option<Picture> {
        let (mut image, extension) = Image::of(bytes).filter(|_| !self.is_overfull())?;
        let mut held = self.held();
        if let Some(known) = held.by_digest.get(&image.digest) {
            image.bytes = Arc::clone(known);
        } else {
            held.bytes += image.bytes.len();
            held.by_digest.insert(image.digest.clone(), Arc::clone(&image.bytes));
        }
        Some((image, extension))
    }

    fn is_overfull(&self) -> bool {
        self.held().bytes > MAX_SITE_IMAGE_BYTES
    }

    fn held(&self) -> MutexGuard<'_, Held> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
