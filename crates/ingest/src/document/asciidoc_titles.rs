//! The titles that AsciiDoc's cross-references show.

use std::collections::HashMap;

use scopewell_scope::Audience;

use crate::asciidoc::is_asciidoc;
use crate::files::Files;
use crate::format::Format;
use crate::restriction::Restriction;

/// Each cross-reference repeats it.
const MAX_TITLE_BYTES: usize = 1000;

/// The AsciiDoc pages of one version and language, by their files and by those that their aliases name.
#[derive(Default)]
pub(super) struct Titles(HashMap<String, Vec<Titled>>);

#[derive(Clone)]
struct Titled {
    file: String,
    restriction: Restriction,
    title: String,
}

impl Titles {
    pub(super) fn of<'f>(pages: impl Iterator<Item = &'f str>, files: &Files<'_>) -> Self {
        let mut titles = Self::default();
        for file in pages.filter(|file| is_asciidoc(file)) {
            let Ok(source) = files.read(file, Some(Format::AsciiDoc)) else { continue };
            let title = ["reftext", "doctitle"].iter().find_map(|field| source.front_matter.text(field));
            let Some(title) = title.filter(|title| title.len() <= MAX_TITLE_BYTES) else { continue };
            let page = Titled { file: file.to_owned(), restriction: source.restriction, title };
            if let Some(catalog) = files.surroundings_of(file).catalog {
                let aliases = catalog.aliases(&source.front_matter, file);
                for alias in aliases.iter().filter_map(|alias| catalog.files_at(alias).into_iter().next()) {
                    titles.0.entry(alias).or_default().push(page.clone());
                }
            }
            titles.0.entry(file.to_owned()).or_default().insert(0, page);
        }
        titles
    }

    /// The title of the page at `file`, if that is for all of `audience`.
    pub(super) fn shown_to(&self, audience: &Audience, file: &str, files: &Files<'_>) -> Option<String> {
        let mut pages = self.0.get(file)?.iter();
        pages.find(|page| files.may_show(&page.file, &page.restriction, audience)).map(|page| page.title.clone())
    }
}
