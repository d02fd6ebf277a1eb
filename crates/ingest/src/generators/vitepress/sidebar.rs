//! The sidebars of VitePress's default theme.

use html_escape::decode_html_entities;
use scopewell_page::paths;
use serde_json::Value;

use crate::generators::survey::text_at;
use crate::menu::Item;
use crate::tree::Tree;

scopewell_page::patterns! {
    TAG = r"<[^<>]*>";
}

/// Whether a file is a folder's own configuration, with a sidebar.
pub(super) fn is_in(file: &str, tree: &Tree) -> bool {
    matches!(paths::split(file).1, "config.js" | "config.mjs" | "config.mts" | "config.ts")
        && !file.contains(".vitepress/")
        && tree.text(file).is_ok_and(|text| text.contains("sidebar"))
}

/// It is one list, or one for each part of the site. `folder` has the site's pages.
pub(super) fn items(sidebar: &Value, folder: &str) -> Vec<Item> {
    match sidebar {
        Value::Object(parts) => parts.values().map(|part| item(part, folder, "")).collect(),
        _ => item(sidebar, folder, "").items,
    }
}

fn item(written: &Value, folder: &str, base: &str) -> Item {
    let base = text_at(written, "/base").unwrap_or(base);
    let page = text_at(written, "/link").filter(|link| !link.contains("://")).and_then(|link| {
        let link = format!("{base}{}", link.split('#').next()?);
        let name = link.trim_end_matches(".md").trim_end_matches(".html");
        paths::join(folder, &format!("{name}{}", if name.ends_with('/') { "index" } else { "" }))
    });
    let inner = written.get("items").unwrap_or(written).as_array().into_iter().flatten();
    Item {
        label: text_at(written, "/text").map(|text| decode_html_entities(&TAG.replace_all(text, "")).into_owned()),
        page,
        items: inner.map(|inner| item(inner, folder, base)).collect(),
        ..Item::default()
    }
}
