//! A site's navigation, as its configuration has it. It orders pages, and neither hides nor moves one.

use std::collections::HashMap;

use scopewell_page::{Listing, Section, is_index, paths};

/// Some sites write positions such as 2.5.
const RANKS_IN_A_POSITION: f64 = 1000.0;

/// Pages are named by their files without the extension, and folders with a final slash.
#[derive(Default)]
pub(crate) struct Menu {
    pages: HashMap<String, Listing>,
    /// The sections around each folder whose pages are listed as they are found.
    folders: HashMap<String, Vec<Section>>,
    hints: HashMap<String, Hint>,
}

/// One entry, with those under it.
#[derive(Clone, Default)]
pub(crate) struct Item {
    pub(crate) label: Option<String>,
    /// Its own page.
    pub(crate) page: Option<String>,
    /// A folder whose pages stand here.
    pub(crate) folder: Option<String>,
    pub(crate) items: Vec<Item>,
}

/// What a folder's own settings say of it, or of a page or a folder in it.
#[derive(Clone, Default)]
pub(crate) struct Hint {
    pub(crate) label: Option<String>,
    pub(crate) rank: Option<i64>,
}

impl Menu {
    pub(crate) fn of(items: &[Item]) -> Self {
        let mut menu = Self::default();
        menu.add(items);
        menu
    }

    /// A page that is listed twice stays at its first place.
    pub(crate) fn add(&mut self, items: &[Item]) {
        self.add_under(&mut Vec::new(), items);
    }

    fn add_under(&mut self, sections: &mut Vec<Section>, items: &[Item]) {
        for (rank, Item { label, page, folder, items }) in (0..).map(Some).zip(items) {
            let label = label.clone().filter(|label| !label.trim().is_empty());
            let opens_section = folder.is_some() || !items.is_empty();
            if opens_section {
                let name = label.clone().unwrap_or_default();
                sections.push(Section { is_titled: !name.is_empty(), name, rank });
            }
            if let Some(page) = page {
                let (label, rank) = if opens_section { (None, None) } else { (label, rank) };
                let listing =
                    Listing { sections: Some(sections.clone()), opens_section, label, rank, ..Listing::default() };
                self.pages.entry(page.clone()).or_insert(listing);
            }
            if let Some(folder) = folder {
                self.folders.entry(folder.clone()).or_insert_with(|| sections.clone());
            }
            if opens_section {
                self.add_under(sections, items);
                sections.pop();
            }
        }
    }

    pub(crate) fn hint(&mut self, name: String) -> &mut Hint {
        self.hints.entry(name).or_default()
    }

    /// Whether it lists the page, or a folder around it.
    pub(crate) fn lists(&self, name: &str) -> bool {
        self.pages.contains_key(name) || paths::folders_around(name).any(|folder| self.folders.contains_key(folder))
    }

    /// `name` is what the menu calls the page, `file` is where it is, and `path` is its path in its own source.
    pub(crate) fn listing(&self, name: &str, file: &str, path: &str) -> Listing {
        if let Some(listed) = self.pages.get(name) {
            return listed.clone();
        }
        let listed = paths::folders_around(file).find_map(|folder| self.folders.get_key_value(folder));
        let mut sections = Vec::new();
        let mut folders = paths::folders_around(file).take_while(|folder| listed.is_none_or(|(top, _)| top != folder));
        for name in paths::split(path).0.rsplit('/').filter(|name| !name.is_empty()) {
            let folder = folders.next();
            if folder.is_none() && listed.is_some() {
                break;
            }
            let own = folder.filter(|folder| paths::split(folder).1 == name);
            let Hint { label, rank } = own.and_then(|folder| self.hints.get(folder)).cloned().unwrap_or_default();
            sections.push(Section { is_titled: label.is_some(), name: label.unwrap_or_else(|| name.to_owned()), rank });
        }
        let is_by_folders = listed.is_none() && sections.iter().all(|own| !own.is_titled && own.rank.is_none());
        let opens_section = !is_by_folders && !sections.is_empty() && is_index(paths::split(path).1);
        sections.extend(listed.into_iter().flat_map(|(_, outer)| outer.iter().rev().cloned()));
        sections.reverse();
        let Hint { label, rank } = self.hints.get(file).cloned().unwrap_or_default();
        Listing { sections: (!is_by_folders).then_some(sections), opens_section, label, rank, ..Listing::default() }
    }
}

impl Item {
    /// A list in which each entry has its depth, from 0. One that is too deep stands at the deepest level.
    pub(crate) fn nested(entries: impl IntoIterator<Item = (usize, Self)>) -> Vec<Self> {
        let mut top = Vec::new();
        for (depth, item) in entries {
            item.put_into(&mut top, depth.min(Listing::MAX_DEPTH));
        }
        top
    }

    fn put_into(self, items: &mut Vec<Self>, depth: usize) {
        match items.last_mut().filter(|_| depth > 0) {
            Some(last) => self.put_into(&mut last.items, depth - 1),
            None => items.push(self),
        }
    }

    /// For a site whose entries are all links, so that a label is its page's title. No other page's listing may hold that.
    pub(crate) fn of_page(page: Option<String>, label: String) -> Self {
        Self { label: page.is_none().then_some(label), page, ..Self::default() }
    }
}

/// A position as a site's author writes it.
pub(crate) fn rank_of(position: &serde_json::Value) -> Option<i64> {
    let position = position.as_f64().or_else(|| position.as_str()?.trim().parse().ok())?;
    Some((position * RANKS_IN_A_POSITION) as i64)
}
