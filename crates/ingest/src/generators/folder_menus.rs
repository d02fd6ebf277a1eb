//! Navigation that is written in files among the pages.

use std::collections::BTreeSet;

use scopewell_page::{Listing, paths};
use serde_json::Value;

use super::survey::{Survey, one_or_many, text_at, texts};
use crate::layout::Mount;
use crate::menu::{Item, Menu};

/// For the names after `...`, which stands for all that have no rank.
const LAST_RANKS: i64 = Listing::UNRANKED + 1;

/// Fumadocs's `meta.json`, with its folder's title and the order of what is in it.
pub(super) fn of_fumadocs(survey: &Survey<'_>, mounts: &[Mount]) -> Menu {
    let mut menu = Menu::default();
    for (folder, meta) in files_named(survey, mounts, |name| name == "meta.json") {
        menu.hint(folder.to_owned()).label = text_at(&meta, "/title").map(str::to_owned);
        put_in_order(&mut menu, survey, folder, texts(meta.get("pages")).map(|name| (name, None)));
    }
    menu
}

/// Nextra's `_meta` files, whose keys are in order and whose values are titles. The global one has all folders' in it.
pub(super) fn of_nextra(survey: &Survey<'_>, mounts: &[Mount]) -> Menu {
    fn read(menu: &mut Menu, survey: &Survey<'_>, folder: &str, meta: &Value) {
        let entries = || meta.as_object().into_iter().flatten();
        let titled =
            entries().map(|(name, entry)| (name.as_str(), entry.as_str().or_else(|| text_at(entry, "/title"))));
        put_in_order(menu, survey, folder, titled);
        for (name, inner) in entries().filter_map(|(name, entry)| Some((name, entry.get("items")?))) {
            read(menu, survey, &format!("{folder}{name}/"), inner);
        }
    }
    let mut menu = Menu::default();
    let is_meta = |name: &str| matches!(paths::without_extension(name), "_meta" | "_meta.global");
    for (folder, meta) in files_named(survey, mounts, is_meta) {
        read(&mut menu, survey, folder, &meta);
    }
    menu
}

/// The `.pages` and `.nav.yml` of MkDocs's awesome-pages and awesome-nav, in the folders under `docs`.
pub(super) fn add_awesome_pages(menu: &mut Menu, survey: &Survey<'_>, docs: &str) {
    let folders = survey.tree.under(docs).flat_map(paths::folders_around).filter(|folder| folder.starts_with(docs));
    for folder in BTreeSet::from_iter(folders) {
        let Some(file) = (Survey { folder, ..*survey }).first_of(&[".nav.yml", ".pages"]) else { continue };
        let settings = survey.menu(&file);
        if let Some(title) = text_at(&settings, "/title") {
            menu.hint(folder.to_owned()).label = Some(title.to_owned());
        }
        let entries = one_or_many(settings.get("nav")).iter().filter_map(|entry| {
            let titled = || entry.as_object()?.iter().next().map(|(title, name)| (name, Some(title.as_str())));
            let (name, title) = titled().unwrap_or((entry, None));
            name.as_str().map(|name| (name.strip_suffix(".md").unwrap_or(name), title))
        });
        put_in_order(menu, survey, folder, entries);
    }
}

/// The `_toctree.yml` of doc-builder, which each language has.
pub(crate) fn of_doc_builder(survey: &Survey<'_>, mounts: &[Mount]) -> Menu {
    fn items(listed: Option<&Value>, folder: &str) -> Vec<Item> {
        let item = |written: &Value| Item {
            label: text_at(written, "/title").map(str::to_owned),
            page: text_at(written, "/local").and_then(|name| paths::join(folder, name)),
            items: items(written.get("sections"), folder),
            ..Item::default()
        };
        listed.and_then(Value::as_array).into_iter().flatten().map(item).collect()
    }
    let mut menu = Menu::default();
    for (folder, listed) in files_named(survey, mounts, |name| name == "_toctree.yml") {
        menu.add(&items(Some(&listed), folder));
    }
    menu
}

/// Each entry names a page or a folder in `folder`, and may have a label.
fn put_in_order<'e>(
    menu: &mut Menu,
    survey: &Survey<'_>,
    folder: &str,
    entries: impl Iterator<Item = (&'e str, Option<&'e str>)>,
) {
    let mut first = 0;
    for (position, (name, label)) in (0..).zip(entries) {
        if matches!(name, "..." | "z...a") {
            first = LAST_RANKS;
            continue;
        }
        let Some(name) = paths::join(folder, name.trim_start_matches("...")) else { continue };
        let own_pages = ["", "/index", "/README", "/page"].map(|inside| format!("{name}{inside}"));
        let is_there = |page: &String| ["md", "mdx"].iter().any(|end| survey.tree.has(&format!("{page}.{end}")));
        // A folder's own page takes its label, which must not be shown where that page is hidden.
        let labelled = own_pages.into_iter().find(is_there).unwrap_or_else(|| format!("{name}/"));
        if let Some(label) = label {
            menu.hint(labelled).label = Some(label.to_owned());
        }
        for name in [format!("{name}/"), name] {
            menu.hint(name).rank = Some(first + position);
        }
    }
}

/// Each one's folder, and its data.
fn files_named<'t>(survey: &Survey<'t>, mounts: &[Mount], is_wanted: fn(&str) -> bool) -> Vec<(&'t str, Value)> {
    let files = mounts.iter().flat_map(|mount| survey.tree.under(&mount.folder));
    let files = files.filter(|file| is_wanted(paths::split(file).1));
    files.map(|file| (paths::split(file).0, survey.menu(file))).collect()
}
