//! What an AsciiDoc page takes from other files: includes, images, and the titles in its cross-references.

use std::collections::HashSet;

use scopewell_convert::{AsciiDoc, Job, Link};
use scopewell_page::markdown::one_line;
use scopewell_page::paths;

use super::asciidoc_titles::Titles;
use super::{Document, NOT_AVAILABLE, link_between};
use crate::asciidoc::{Catalog, Family, Include, Lines, Surroundings, is_asciidoc};
use crate::notebook::is_notebook;
use crate::writer::destination;

/// For one page.
const MAX_DOUBTS: usize = 10;
const MAX_NAME_CHARS: usize = 200;

impl<'s> Document<'s> {
    fn surroundings(&self) -> Surroundings<'s> {
        self.files.surroundings_of(self.placed.file)
    }

    /// The lines of a text in the file that is being written.
    pub(crate) fn asciidoc_lines(&self, text: &str) -> Result<Lines, String> {
        Ok(Lines::new(self.file(), text, self.surroundings().attributes_of(self.placed.file)?))
    }

    /// Goes on with the included file if it is for all of the page's readers, and gives its name.
    pub(crate) fn include_asciidoc(&mut self, include: &Include, lines: &mut Lines) -> Result<Option<String>, String> {
        let mut places = self.surroundings().files_named(&include.target, lines.file());
        places.retain(|file| self.files.tree.look_for(file));
        // A notebook's text is for its own reader alone, which knows what in it is hidden.
        places.retain(|file| !is_notebook(file));
        let found = self.first_shown(places, true);
        if found.is_none() && include.is_optional() {
            return Ok(None);
        }
        let Some((file, source)) = self.counted_include(&include.target, found)? else {
            // A header has no room for text.
            if !lines.is_in_header() {
                lines.insert(NOT_AVAILABLE);
            }
            return Ok(None);
        };
        let text =
            if include.counts_lines() { source.text_with_blank_front_matter() } else { source.body().to_owned() };
        if let Some(tag) = lines.enter(&file, &text, include)? {
            let [target, tag] = [&include.target, &tag].map(|name| one_line(name, MAX_NAME_CHARS));
            self.warn(format!("left out a part of {target}: the tag `{tag}` is not in it"));
        }
        Ok(Some(file))
    }

    /// The HTML of a document that is made of the files `included`, which are named without their extensions.
    pub(crate) fn convert_asciidoc(
        &mut self,
        document: AsciiDoc,
        included: &HashSet<String>,
    ) -> Result<String, String> {
        let mut link_to = |reference: &str| self.asciidoc_link(reference, included);
        let converted =
            Job::AsciiDoc(document).convert(&self.files.processes, &mut link_to).map_err(|failure| failure.reason)?;
        let doubts = converted.doubts.into_iter().filter(|doubt| !self.is_settled(doubt));
        for doubt in Vec::from_iter(doubts.take(MAX_DOUBTS)) {
            self.warn(doubt);
        }
        Ok(converted.html)
    }

    /// The address follows from the reference alone, so it is the same whether its page is missing or hidden.
    fn asciidoc_link(&self, reference: &str, included: &HashSet<String>) -> Link {
        let (name, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let has_extension = paths::without_extension(name) != name && !paths::extension(name).contains([':', '@']);
        let name = if has_extension { name.to_owned() } else { format!("{name}.adoc") };
        let (address, files) = match self.surroundings().catalog {
            Some(catalog) => self.antora_link(catalog, &name).unzip(),
            None => (Some(name.clone()), Some(self.surroundings().files_named(&name, self.placed.file))),
        };
        let files = files.unwrap_or_default();
        let fragment = if fragment.is_empty() { String::new() } else { format!("#{fragment}") };
        Link {
            address: address.map(|address| destination(&(address + &fragment))),
            title: files.iter().find_map(|file| self.title_of(file)),
            is_included: files
                .iter()
                .any(|file| file == self.placed.file || included.contains(paths::without_extension(file))),
        }
    }

    fn antora_link(&self, catalog: &Catalog, id: &str) -> Option<(String, Vec<String>)> {
        let target = catalog.resolve(id, self.placed.file, Family::Page)?;
        let own = catalog.route(&catalog.resource_at(self.placed.file)?)?;
        let link = link_between(&own, &catalog.route(&target)?);
        Some((if link.is_empty() { "./".to_owned() } else { link }, catalog.files_at(&target)))
    }

    fn title_of(&self, file: &str) -> Option<String> {
        self.uri?;
        let edition = self.context.cache.editions.get(&(self.placed.version.clone(), self.placed.language.clone()))?;
        let pages = edition.pages.iter().map(|(file, _)| file.as_str());
        edition.asciidoc_titles.get_or_init(|| Titles::of(pages, self.files)).shown_to(self.audience, file, self.files)
    }

    /// The files that an image could be, if the page is Antora's. It publishes none that has a name with `_` first.
    pub(super) fn antora_images(&self, id: &str) -> Option<Vec<String>> {
        let catalog = self.surroundings().catalog.filter(|_| is_asciidoc(self.placed.file))?;
        let image = catalog.resolve(&id.replace("%20", " "), self.placed.file, Family::Image);
        let image = image.filter(|image| image.family == Some(Family::Image) && !image.is_hidden());
        let mut files = image.map(|image| catalog.files_at(&image)).unwrap_or_default();
        files.retain(|file| self.files.tree.look_for(file));
        Some(files)
    }
}
