//! Pictures travel with their page. One that cannot keeps the link that its author wrote.

use percent_encoding::percent_decode_str;
use scopewell_convert::IMAGE_SCHEME;
use scopewell_page::{IMAGE_SEPARATOR, Image, Warning, WarningKind, paths};

use super::Document;
use crate::dialect::Dialect;
use crate::format::Format;
use crate::image_store::Embedded;

pub(crate) const MAX_IMAGES: usize = 50;
const MAX_NAME_CHARS: usize = 60;
/// A page's path with an image's name must be a path too.
const MAX_PAGE_PATH_BYTES: usize = 400;

impl<'s> Document<'s> {
    /// What the page's text should give as the image's address.
    pub(crate) fn image(&mut self, source: &str) -> String {
        match self.uri.and_then(|uri| Some((uri, self.attach(source)?))) {
            Some((uri, name)) => format!("{}{IMAGE_SEPARATOR}{name}", uri.replace('(', "\\(").replace(')', "\\)")),
            None if source.starts_with("data:") || source.starts_with(IMAGE_SCHEME) => String::new(),
            None => source.replace(' ', "%20"),
        }
    }

    /// A picture inside the page's own file.
    fn embedded(&self, source: &str) -> Option<&'s Embedded> {
        let written = source.strip_prefix(IMAGE_SCHEME).filter(|_| !self.is_included())?;
        let decoded = percent_decode_str(written).decode_utf8_lossy();
        self.source.images.iter().find(|image| image.address == written || image.address == decoded)
    }

    fn image_file(&self, source: &str) -> Option<String> {
        self.antora_images(source).or_else(|| self.image_places(source))?.into_iter().find(|file| {
            let restriction = self.files.restriction_by_place(file);
            restriction.is_ok_and(|restriction| self.files.may_show(file, &restriction, self.audience))
        })
    }

    fn image_places(&self, source: &str) -> Option<Vec<String>> {
        let reference = source.split(['#', '?']).next().filter(|reference| !reference.contains(':'))?;
        let mut places = self.places(reference);
        // Built pages and Liquid's filters put the site's base path first, and the tree has no such folder.
        if (self.dialect() == Dialect::Liquid || Format::by_name(self.file()) == Some(Format::Html))
            && let Some((_, inside)) = reference.strip_prefix('/').and_then(|path| path.split_once('/'))
        {
            places.extend(self.places(&format!("/{inside}")));
        }
        Some(places)
    }

    fn leave_out_image(&mut self, file: &str, cause: &str) {
        if matches!(paths::extension(file).as_str(), "png" | "jpg" | "jpeg" | "gif" | "webp") {
            self.warnings.push(Warning::new(file, format!("left out: {cause}")).of_kind(WarningKind::ImageLeftOut));
        }
    }

    fn attach(&mut self, source: &str) -> Option<String> {
        let embedded = self.embedded(source);
        let file = match embedded {
            Some(embedded) => format!("{}/{}", self.placed.file, embedded.file_name),
            None => self.image_file(source)?,
        };
        if let Some((_, known)) = self.images.iter().find(|(known, _)| *known == file) {
            return Some(known.name.clone());
        }
        let loaded = if self.images.len() >= MAX_IMAGES {
            Err(format!("{} has more than {MAX_IMAGES} images", self.placed.file))
        } else if self.placed.path.len() > MAX_PAGE_PATH_BYTES {
            Err(format!("the path of {} is too long to have images", self.placed.file))
        } else if let Some(embedded) = embedded {
            embedded.loaded.clone()
        } else {
            self.files.images.load(&file, self.files.tree)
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
