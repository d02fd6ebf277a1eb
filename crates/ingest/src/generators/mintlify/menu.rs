//! The order of the navigation, and the names of its groups.

use scopewell_page::paths;
use serde_json::Value;

use crate::generators::survey::without_index;
use crate::menu::{Item, Menu};

const NAMES: [&str; 6] = ["group", "tab", "anchor", "dropdown", "item", "product"];

/// `folder` is the site's.
pub(super) fn read(navigation: &Value, folder: &str) -> Menu {
    Menu::of(&item(navigation, folder).items)
}

fn item(node: &Value, folder: &str) -> Item {
    let page_of = |page: &Value| {
        let file = paths::join(folder, page.as_str()?.trim_end_matches(".mdx").trim_end_matches(".md"))?;
        Some(without_index(&file).trim_end_matches('/').to_owned())
    };
    // Under `groups`, a list of names is an audience.
    let parts = node.as_object().into_iter().flatten().flat_map(|(key, value)| {
        value.as_array().into_iter().flatten().filter(move |part| key == "pages" || part.is_object())
    });
    let parts = node.as_array().into_iter().flatten().chain(parts);
    Item {
        title: NAMES.iter().find_map(|key| node.get(key)?.as_str()).map(str::to_owned),
        page: page_of(node.get("root").unwrap_or(node)),
        items: parts.map(|part| item(part, folder)).collect(),
        ..Item::default()
    }
}
