//! Navigation that is written in files among the pages.

use scopewell_page::{Listing, paths};
use serde_json::Value;

use super::survey::{Survey, text_at, texts};
use crate::layout::Mount;
use crate::menu::{Item, Menu};

/// For the names after `...`, which stands for all that have no rank.
const LAST_RANKS: i64 = Listing::UNRANKED + 1;

/// Fumadocs's `meta.json`, with its folder's title and the order of what is in it.
pub(super) fn of_fumadocs(survey: &Survey<'_>, mounts: &[Mount]) -> Menu {
    let mut menu = Menu::default();
    for (folder, meta) in files_named(survey, mounts, |name| name == "meta.json") {
        menu.hint(folder.to_owned()).label = text_at(&meta, "/title").map(str::to_owned);
        let mut first = 0;
        for (position, name) in (0..).zip(texts(meta.get("pages"))) {
            if matches!(name, "..." | "z...a") {
                first = LAST_RANKS;
            } else if let Some(name) = paths::join(folder, name.trim_start_matches("...")) {
                place(&mut menu, name, None, first + position);
            }
        }
    }
    menu
}

/// Nextra's `_meta` files, whose keys are in order and whose values are titles.
pub(super) fn of_nextra(survey: &Survey<'_>, mounts: &[Mount]) -> Menu {
    let mut menu = Menu::default();
    for (folder, meta) in files_named(survey, mounts, |name| paths::without_extension(name) == "_meta") {
        for (position, (name, entry)) in (0..).zip(meta.as_object().into_iter().flatten()) {
            place(&mut menu, format!("{folder}{name}"), entry.as_str().or_else(|| text_at(entry, "/title")), position);
        }
    }
    menu
}

/// The `_toctree.yml` of doc-builder, which each language has.
pub(crate) fn of_doc_builder(survey: &Survey<'_>, mounts: &[Mount]) -> Menu {
    fn items(listed: Option<&Value>, folder: &str) -> Vec<Item> {
        let item = |written: &Value| Item {
            label: text_at(written, "/title").map(str::to_owned),
            page: text_at(written, "/local").and_then(|name| paths::join(folder, name)),
            folder: None,
            items: items(written.get("sections"), folder),
        };
        listed.and_then(Value::as_array).into_iter().flatten().map(item).collect()
    }
    let mut menu = Menu::default();
    for (folder, listed) in files_named(survey, mounts, |name| name == "_toctree.yml") {
        menu.add(&items(Some(&listed), folder));
    }
    menu
}

/// The name may be a page's or a folder's.
fn place(menu: &mut Menu, name: String, label: Option<&str>, rank: i64) {
    for name in [format!("{name}/"), name] {
        let hint = menu.hint(name);
        hint.rank = Some(rank);
        hint.label = label.map(str::to_owned).or(hint.label.take());
    }
}

/// Each one's folder, and its data.
fn files_named<'t>(survey: &Survey<'t>, mounts: &[Mount], is_wanted: fn(&str) -> bool) -> Vec<(&'t str, Value)> {
    let files = mounts.iter().flat_map(|mount| survey.tree.under(&mount.folder));
    let files = files.filter(|file| is_wanted(paths::split(file).1));
    files.map(|file| (paths::split(file).0, survey.menu(file))).collect()
}
