//! The sidebars of VitePress's default theme.

use scopewell_page::paths;
use serde_json::Value;

use crate::generators::survey::text_at;
use crate::menu::Item;

scopewell_page::patterns! {
    TAG = r"<[^<>]*>";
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
        label: text_at(written, "/text").map(|text| TAG.replace_all(text, "").into_owned()),
        page,
        folder: None,
        items: inner.map(|inner| item(inner, folder, base)).collect(),
    }
}
