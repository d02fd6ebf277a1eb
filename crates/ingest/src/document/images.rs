//! Pictures travel with their page. One that cannot keeps the link that its author wrote.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use scopewell_page::{IMAGE_SEPARATOR, Image, Warning, WarningKind, paths};

use super::Document;
use crate::dialect::Dialect;
use crate::format::Format;
use crate::tree::Tree;

pub(crate) const MAX_IMAGE_BYTES: u64 = 4 << 20;
pub(crate) const MAX_IMAGES: usize = 50;
/// All the different images of a site, which are held in memory together.
const MAX_SITE_IMAGE_BYTES: usize = 1 << 30;
const MAX_NAME_CHARS: usize = 60;
/// A page's path with an image's name must be a path too.
const MAX_PAGE_URI_BYTES: usize = 400;

/// An image with the extension for its name, nothing if the file is no picture, or why it cannot be read.
type Loaded = Result<Option<(Image, &'static str)>, String>;

/// Reads each file once, and holds each picture once, however many files and pages have it.
#[derive(Default)]
pub(super) struct ImageStore(Mutex<Held>);

#[derive(Default)]
struct Held {
    by_file: HashMap<String, Arc<OnceLock<Loaded>>>,
    by_digest: HashMap<String, Arc<[u8]>>,
    bytes: usize,
}

impl ImageStore {
    pub(super) fn is_overfull(&self) -> bool {
        self.held().bytes > MAX_SITE_IMAGE_BYTES
    }

    fn load(&self, file: &str, tree: &Tree) -> Loaded {
        let place = Arc::clone(self.held().by_file.entry(file.to_owned()).or_default());
        place.get_or_init(|| self.read(file, tree)).clone()
    }

    fn read(&self, file: &str, tree: &Tree) -> Loaded {
        if self.is_overfull() {
            return Ok(None);
        }
        let Some((mut image, extension)) = Image::of(tree.bytes(file, MAX_IMAGE_BYTES)?) else { return Ok(None) };
        let mut held = self.held();
        if let Some(known) = held.by_digest.get(&image.digest) {
            image.bytes = Arc::clone(known);
        } else {
            held.bytes += image.bytes.len();
            held.by_digest.insert(image.digest.clone(), Arc::clone(&image.bytes));
        }
        Ok(Some((image, extension)))
    }

    fn held(&self) -> MutexGuard<'_, Held> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Document<'_> {
    /// What the page's text should give as the image's address.
    pub(crate) fn image(&mut self, source: &str) -> String {
        match self.uri.and_then(|uri| Some((uri, self.attach(source, uri)?))) {
            Some((uri, name)) => format!("{}{IMAGE_SEPARATOR}{name}", uri.replace('(', "\\(").replace(')', "\\)")),
            None if source.starts_with("data:") => String::new(),
            None => source.replace(' ', "%20"),
        }
    }

    fn image_file(&self, source: &str) -> Option<String> {
        let reference = source.split(['#', '?']).next().filter(|reference| !reference.contains(':'))?;
        let mut places = self.places(reference);
        // Built pages and Liquid's filters put the site's base path first, and the tree has no such folder.
        if (self.dialect() == Dialect::Liquid || Format::by_name(self.file()) == Some(Format::Html))
            && let Some((_, inside)) = reference.strip_prefix('/').and_then(|path| path.split_once('/'))
        {
            places.extend(self.places(&format!("/{inside}")));
        }
        places.into_iter().find(|file| {
            let restriction = self.files.restriction_by_place(file);
            restriction.is_ok_and(|restriction| self.files.may_show(file, &restriction, self.audience))
        })
    }

    fn leave_out_image(&mut self, file: &str, cause: &str) {
        if matches!(paths::extension(file).as_str(), "png" | "jpg" | "jpeg" | "gif" | "webp") {
            self.warnings.push(Warning::new(file, format!("left out: {cause}")).of_kind(WarningKind::ImageLeftOut));
        }
    }

    fn attach(&mut self, source: &str, uri: &str) -> Option<String> {
        let file = self.image_file(source)?;
        if let Some((_, known)) = self.images.iter().find(|(known, _)| *known == file) {
            return Some(known.name.clone());
        }
        let loaded = if self.images.len() >= MAX_IMAGES {
            Err(format!("{} has more than {MAX_IMAGES} images", self.placed.file))
        } else if uri.len() > MAX_PAGE_URI_BYTES {
            Err(format!("the path of {} is too long to have images", self.placed.file))
        } else {
            self.context.cache.images.load(&file, self.files.tree)
        };
        let (image, extension) = match loaded {
            Ok(image) => image?,
            Err(cause) => {
                self.leave_out_image(&file, cause.trim_end_matches("; split it"));
                return None;
            }
        };
        let plain = |next: char| if next.is_ascii_alphanumeric() || next == '_' { next } else { '-' };
        let stem: String =
            paths::without_extension(paths::split(&file).1).chars().take(MAX_NAME_CHARS).map(plain).collect();
        let mut names =
            (1..).map(
                |number| {
                    if number == 1 { format!("{stem}.{extension}") } else { format!("{stem}-{number}.{extension}") }
                },
            );
        let name = names.find(|name| self.images.iter().all(|(_, image)| image.name != *name))?;
        self.images.push((file, Image { name: name.clone(), ..image }));
        Some(name)
    }
}
