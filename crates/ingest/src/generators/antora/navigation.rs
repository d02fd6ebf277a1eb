//! The components' navigation files.

use scopewell_page::paths;

use super::components::Descriptor;
use crate::asciidoc::{Catalog, Family, Kind, Line, Lines};
use crate::generators::survey::{text_at, texts};
use crate::menu::Item;
use crate::tree::Tree;

scopewell_page::patterns! {
    /// An item of a list, or a list's title.
    ENTRY = r"\A(\*+ |\.)(\S.*)\z";
    REFERENCE = r"\Axref:([^\[#]+)\[([^\]]*)\]\z";
}

#[derive(Default)]
pub(super) struct Navigation {
    /// Each page's file without its extension, and what its own module's navigation calls it.
    pub(super) titles: Vec<(String, String)>,
    pub(super) items: Vec<Item>,
}

impl Navigation {
    /// The component called `main` comes first, and each other is a section.
    pub(super) fn read(tree: &Tree, descriptors: &[Descriptor], main: &str, catalog: &Catalog) -> Self {
        let mut navigation = Self::default();
        let mut descriptors = Vec::from_iter(descriptors);
        descriptors.sort_by_key(|descriptor| descriptor.name != main);
        for descriptor in descriptors {
            let mut items = Vec::new();
            for file in texts(descriptor.data.get("nav")).filter_map(|file| paths::join(&descriptor.folder, file)) {
                items.extend(Item::nested(navigation.entries_in(tree, &file, catalog)));
            }
            let title = text_at(&descriptor.data, "/title").unwrap_or(&descriptor.name);
            let label = (descriptor.name != main).then(|| format!("{title} {}", descriptor.version));
            navigation.items.push(Item { label, items, ..Item::default() });
        }
        navigation
    }

    /// Each with its depth.
    fn entries_in(&mut self, tree: &Tree, file: &str, catalog: &Catalog) -> Vec<(usize, Item)> {
        let mut entries = Vec::new();
        let (Some(own), Ok(text)) = (catalog.resource_at(file), tree.text(file)) else { return entries };
        let mut lines = Lines::new(file, &text, own.component.attributes.clone());
        let mut is_under_title = false;
        while let Ok(Some(line)) = lines.next() {
            let Line::Text(Kind::Prose | Kind::Metadata, line) = line else { continue };
            let Some((_, [marks, entry])) = ENTRY.captures(&line).map(|found| found.extract()) else { continue };
            is_under_title |= marks == ".";
            let depth = if marks == "." { 0 } else { marks.len() - 2 + usize::from(is_under_title) };
            let Some((_, [id, title])) = REFERENCE.captures(entry).map(|found| found.extract()) else {
                let label = lines.attributes.expand(entry).ok().filter(|label| !label.contains('['));
                entries.push((depth, Item { label, ..Item::default() }));
                continue;
            };
            let page =
                catalog.resolve(id, file, Family::Page).filter(|page| page.component.folder == own.component.folder);
            let files = page.iter().flat_map(|page| catalog.files_at(page));
            let names = Vec::from_iter(files.map(|file| paths::without_extension(&file).to_owned()));
            if page.is_some_and(|page| page.module == own.module)
                && !title.is_empty()
                && let Ok(title) = lines.attributes.expand(title)
            {
                self.titles.extend(names.iter().map(|name| (name.clone(), title.clone())));
            }
            entries.push((depth, Item { page: names.into_iter().next(), ..Item::default() }));
        }
        entries
    }
}
