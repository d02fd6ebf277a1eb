//! MkDocs's `nav`.

use scopewell_page::{is_index, paths};
use serde_json::Value;

use crate::menu::Item;

/// `docs` is the folder of pages.
pub(super) fn items(nav: &Value, docs: &str) -> Vec<Item> {
    match nav {
        Value::Array(all) => all.iter().flat_map(|one| items(one, docs)).collect(),
        Value::Object(titled) => titled.iter().map(|(title, inner)| item(Some(title), inner, docs)).collect(),
        Value::String(_) => vec![item(None, nav, docs)],
        _ => Vec::new(),
    }
}

fn item(title: Option<&String>, inner: &Value, docs: &str) -> Item {
    let mut item = Item { label: title.cloned(), ..Item::default() };
    match inner.as_str() {
        Some(folder) if folder.ends_with('/') => item.folder = paths::join_folder(docs, folder),
        Some(file) => item.page = paths::join(docs, paths::without_extension(file)),
        None => {
            item.items = items(inner, docs);
            let is_own = |first: &Item| {
                first.label.is_none() && first.page.as_ref().is_some_and(|page| is_index(paths::split(page).1))
            };
            if item.items.first().is_some_and(is_own) {
                (item.title, item.page) = (item.label.take(), item.items.remove(0).page);
                item.label = item.title.clone().filter(|_| item.items.is_empty());
            }
        }
    }
    item
}

/// Each file that is listed, without its extension, and the title that it is given.
pub(super) fn titles(items: &[Item]) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for Item { label, title, page, items, .. } in items {
        let title = label.clone().filter(|_| title.is_none()).unwrap_or_default();
        found.extend(page.clone().map(|page| (page, title)));
        found.extend(titles(items));
    }
    found
}
