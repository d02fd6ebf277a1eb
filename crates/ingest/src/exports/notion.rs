//! Notion's exports. Each page's file has its title and its id for a name, and its children are in a folder beside it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Bound;
use std::sync::Arc;

use scopewell_page::paths;

use super::{Exported, Kind, SITEMAP, name_of};
use crate::scanning::group;
use crate::tree::Tree;

scopewell_page::patterns! {
    PAGE_FILE = r"\A(.*) ([0-9a-f]{32})(_all)?\.(md|html|csv)\z";
    WITH_ID = r"\A(.*) ([0-9a-f]{32})\z";
    /// Newer exports give a folder no id, or only its two ends where pages share a title.
    WITH_SHORT_ID = r"\A(.*) ([0-9a-f]{4})-([0-9a-f]{4})\z";
    WRAPPER = r"\A(?:[0-9a-f-]{36}_)?Export(?:Block)?-[0-9a-f-]{36}(?:-Part-[0-9]+)?\z";
}

/// The ids of the pages in each folder, by their titles in lower case.
#[derive(Default)]
struct Titles<'t>(HashMap<(&'t str, String), BTreeSet<&'t str>>);

/// The path of a folder by its titles alone.
pub(crate) fn without_ids(folder: &str) -> String {
    Titles::default().folder("", folder)
}

pub(super) fn find(tree: &Tree, top: &str, files: &[&str]) -> BTreeMap<String, Exported> {
    let mut titles = Titles::default();
    for (folder, name) in files.iter().map(|file| paths::split(file)) {
        if let Some(page) = PAGE_FILE.captures(name) {
            titles.0.entry((folder, key_of(group(&page, 1)))).or_default().insert(group(&page, 2));
        }
    }
    if titles.0.is_empty() {
        return BTreeMap::new();
    }
    let (mut found, mut databases) = (BTreeMap::new(), Vec::new());
    for file in files {
        let (folder, name) = paths::split(file);
        let titled_folder = titles.folder(top, folder);
        let exported = match PAGE_FILE.captures(name) {
            // A generator has built it from an exported page.
            Some(page)
                if group(&page, 4) == "html" && tree.page_text(file).is_ok_and(|text| !text.contains("page-body")) =>
            {
                continue;
            }
            Some(page) => {
                let [title, id, all, extension] = [1, 2, 3, 4].map(|number| group(&page, number));
                let has = |extension| tree.has(&format!("{folder}{title} {id}.{extension}"));
                let mut path = format!("{titled_folder}{}", titles.page(folder, title, id));
                let kind = match extension {
                    "csv" if has("html") => Kind::LeftOut("its database is published from its HTML"),
                    "csv" if !all.is_empty() && has("csv") => Kind::LeftOut("its database is published from its view"),
                    "csv" => Kind::NotionDatabase,
                    _ => Kind::NotionPage,
                };
                let mut route = Some(id.to_owned());
                if kind == Kind::NotionDatabase {
                    databases.push((*file, format!("{titled_folder}{}/", name_of(title))));
                    if has("md") {
                        (path, route) = (format!("{path}/{}", name_of(title)), None);
                    }
                }
                Exported { route, ..Exported::new(kind, format!("{path}.{extension}")) }
            }
            None if name == "index.html" && tree.text(file).is_ok_and(|text| text.contains(r#" id="id::"#)) => {
                Exported::new(SITEMAP, (*file).to_owned())
            }
            // Notion escapes the names of some attachments once more than their links need.
            None if titled_folder != folder || titles.is_of_a_page(folder) => {
                let name = percent_encoding::percent_decode_str(name).decode_utf8_lossy();
                Exported::new(Kind::Attachment, titled_folder + &name_of(&name))
            }
            None => continue,
        };
        found.insert((*file).to_owned(), exported);
    }
    give_rows(&mut found, databases);
    found
}

/// Views of one database have the same title, and its rows are under only one of them.
fn give_rows(found: &mut BTreeMap<String, Exported>, databases: Vec<(&str, String)>) {
    let pages = found.iter().filter(|(_, page)| page.kind == Kind::NotionPage);
    let files: BTreeMap<_, _> = pages.map(|(file, page)| (page.name.clone(), file.clone())).collect();
    let mut rows = HashMap::<String, Arc<[String]>>::new();
    for (file, folder) in databases {
        let rows = rows.entry(folder).or_insert_with_key(|folder| {
            let from = files.range::<str, _>((Bound::Included(folder.as_str()), Bound::Unbounded));
            from.take_while(|(name, _)| name.starts_with(folder))
                .flat_map(|(name, file)| [name.clone(), file.clone()])
                .collect()
        });
        found.get_mut(file).into_iter().for_each(|database| database.rows = Arc::clone(rows));
    }
}

impl Titles<'_> {
    fn ids<'a>(&'a self, folder: &'a str, title: &str) -> Option<&'a BTreeSet<&'a str>> {
        self.0.get(&(folder, key_of(title)))
    }

    /// Pages with one title go into a folder of that name, so that a rule for the title is for all of them.
    fn page(&self, folder: &str, title: &str, id: &str) -> String {
        let is_shared = self.ids(folder, title).is_some_and(|ids| ids.len() > 1);
        if is_shared { format!("{}/{id}", name_of(title)) } else { name_of(title) }
    }

    /// The path of a folder by its titles. `top` stays as it is.
    fn folder(&self, top: &str, folder: &str) -> String {
        let (mut titled, mut outer) = (top.to_owned(), top.len());
        for name in folder.strip_prefix(top).unwrap_or_default().split_terminator('/') {
            let around = folder.split_at(outer).0;
            outer += name.len() + 1;
            if !WRAPPER.is_match(name) {
                titled.extend([&self.page_with_folder(around, name).unwrap_or_else(|| name_of(name)), "/"]);
            }
        }
        titled
    }

    fn page_with_folder(&self, around: &str, name: &str) -> Option<String> {
        if let Some(found) = WITH_ID.captures(name) {
            return Some(self.page(around, group(&found, 1), group(&found, 2)));
        }
        let found = WITH_SHORT_ID.captures(name)?;
        let mut ids = self.ids(around, group(&found, 1))?.iter();
        let id = ids.find(|id| id.starts_with(group(&found, 2)) && id.ends_with(group(&found, 3)))?;
        Some(self.page(around, group(&found, 1), id))
    }

    fn is_of_a_page(&self, folder: &str) -> bool {
        let (around, name) = paths::split(folder);
        self.ids(around, name).is_some()
    }
}

fn key_of(title: &str) -> String {
    name_of(title).to_lowercase()
}
