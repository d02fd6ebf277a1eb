//! A site's navigation, as its configuration has it. It orders pages, and neither hides nor moves one.

use std::collections::HashMap;

use scopewell_page::markdown::one_line;
use scopewell_page::{Listing, Section, is_index, paths};

/// Some sites write positions such as 2.5.
const RANKS_IN_A_POSITION: f64 = 1000.0;

scopewell_page::patterns! {
    /// A date or a version has no such number.
    NUMBERED = r"\A([0-9]+)\s*[-_.]+\s*[^-_.\s0-9]";
}

/// Pages are named by their files without the extension, and folders with a final slash.
#[derive(Default)]
pub(crate) struct Menu {
    pages: HashMap<String, Listing>,
    /// The sections around each folder whose pages are listed as they are found.
    folders: HashMap<String, Vec<Section>>,
    hints: HashMap<String, Hint>,
    /// The number that a name begins with is its position, unless it is given another.
    pub(crate) has_numbered_names: bool,
}

/// One entry, with those under it.
#[derive(Clone, Default)]
pub(crate) struct Item {
    /// Of its page, if it has one. Those under it must not show it to a reader from whom that page is hidden.
    pub(crate) label: Option<String>,
    /// Of its section, whoever may read its page.
    pub(crate) title: Option<String>,
    /// Its own page.
    pub(crate) page: Option<String>,
    /// A folder whose pages stand here.
    pub(crate) folder: Option<String>,
    pub(crate) items: Vec<Item>,
}

/// What a page's own file says of its place.
#[derive(Clone, Copy)]
pub(crate) struct OwnPlace {
    pub(crate) rank: Option<i64>,
    pub(crate) stands_for_folder: bool,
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
        for (rank, Item { label, title, page, folder, items }) in (0..).map(Some).zip(items) {
            let opens_section = folder.is_some() || !items.is_empty();
            if opens_section {
                let title = title.as_ref().or(label.as_ref().filter(|_| page.is_none()));
                // Every page in it gets a copy.
                let title = title.map(|title| one_line(title, Listing::MAX_LABEL_CHARS));
                sections.push(Section { title, rank, name: String::new() });
            }
            if let Some(page) = page {
                let (sections, label) = (Some(sections.clone()), label.clone());
                let listing = Listing { sections, opens_section, label, rank, ..Listing::default() };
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
    pub(crate) fn listing(&self, name: &str, file: &str, path: &str, own: OwnPlace) -> Listing {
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
            let folder = folder.filter(|folder| paths::split(folder).1 == name);
            let Hint { label, rank } = folder.map(|folder| self.hint_for(folder)).unwrap_or_default();
            sections.push(Section { title: label, name: name.to_owned(), rank });
        }
        let is_by_folders = listed.is_none()
            && sections.iter().all(|section| section.title.is_none() && section.rank.is_none())
            && own.stands_for_folder == is_index(paths::split(path).1);
        let opens_section = !is_by_folders && !sections.is_empty() && own.stands_for_folder;
        sections.extend(listed.into_iter().flat_map(|(_, outer)| outer.iter().rev().cloned()));
        sections.reverse();
        let Hint { label, rank } = self.hint_for(file);
        let (sections, rank) = ((!is_by_folders).then_some(sections), own.rank.or(rank));
        Listing { sections, opens_section, label, rank, ..Listing::default() }
    }

    fn hint_for(&self, name: &str) -> Hint {
        let hint = self.hints.get(name).cloned().unwrap_or_default();
        let number = || rank_of(&NUMBERED.captures(paths::split(name).1)?.get(1)?.as_str().into());
        Hint { rank: hint.rank.or_else(|| number().filter(|_| self.has_numbered_names)), ..hint }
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
}

/// A position as a site's author writes it.
pub(crate) fn rank_of(position: &serde_json::Value) -> Option<i64> {
    let position = position.as_f64().or_else(|| position.as_str()?.trim().parse().ok())?;
    Some((position * RANKS_IN_A_POSITION) as i64)
}
