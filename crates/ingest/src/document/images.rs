//! Small pictures travel with their page. Any other keeps the link that its author wrote.

use sha2::{Digest, Sha256};

use super::Document;
use crate::page::{IMAGE_SEPARATOR, Image};
use crate::paths;

pub(crate) const MAX_IMAGE_BYTES: u64 = 256 << 10;
pub(crate) const MAX_IMAGES: usize = 50;
const MAX_NAME_CHARS: usize = 60;
/// A page's path with an image's name must be a path too.
const MAX_PAGE_URI_BYTES: usize = 400;

impl Document<'_> {
    /// What the page's text should give as the image's address.
    pub(crate) fn image(&mut self, source: &str) -> String {
        match self.attach(source) {
            Some(name) => format!("{}{IMAGE_SEPARATOR}{name}", self.uri.replace('(', "\\(").replace(')', "\\)")),
            None if source.starts_with("data:") => String::new(),
            None => source.replace(' ', "%20"),
        }
    }

    fn attach(&mut self, source: &str) -> Option<String> {
        let reference = source
            .split(['#', '?'])
            .next()
            .filter(|reference| !reference.contains(':') && self.uri.len() <= MAX_PAGE_URI_BYTES)?;
        let is_shown = |file: &String| {
            self.files
                .restriction_by_place(file)
                .is_ok_and(|restriction| self.files.may_show(file, &restriction, self.audience))
        };
        let file = self.places(reference).into_iter().find(is_shown)?;
        if let Some((_, known)) = self.images.iter().find(|(known, _)| *known == file) {
            return Some(known.name.clone());
        }
        let bytes = (self.images.len() < MAX_IMAGES).then(|| self.files.tree.bytes(&file, MAX_IMAGE_BYTES).ok())??;
        let (image, extension) = Image::of(bytes)?;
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

impl Image {
    /// It has no name yet, but the extension for one.
    pub(crate) fn of(bytes: Vec<u8>) -> Option<(Self, &'static str)> {
        // SVG is left out: it is text that can hide instructions and hold scripts.
        let (media_type, extension) = match bytes.as_slice() {
            [0x89, b'P', b'N', b'G', ..] => ("image/png", "png"),
            [0xFF, 0xD8, 0xFF, ..] => ("image/jpeg", "jpg"),
            [b'G', b'I', b'F', b'8', ..] => ("image/gif", "gif"),
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => ("image/webp", "webp"),
            _ => return None,
        };
        let digest = hex::encode(Sha256::digest(&bytes));
        Some((Self { name: String::new(), media_type: media_type.to_owned(), digest, bytes: bytes.into() }, extension))
    }
}
