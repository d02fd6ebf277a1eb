//! Starlight's sidebar.

use scopewell_page::paths;
use serde_json::Value;

use crate::generators::survey::text_at;
use crate::menu::Item;

/// `folder` has the pages of one language, which the site calls `locale`.
pub(super) fn items(listed: &Value, folder: &str, locale: &str) -> Vec<Item> {
    listed.as_array().into_iter().flatten().map(|written| item(written, folder, locale)).collect()
}

fn item(written: &Value, folder: &str, locale: &str) -> Item {
    let slug = written.as_str().or_else(|| text_at(written, "/slug")).or_else(|| text_at(written, "/link"));
    let mut translations = written.get("translations").and_then(Value::as_object).into_iter().flatten();
    let translated = translations.find(|(tag, _)| tag.eq_ignore_ascii_case(locale)).and_then(|(_, text)| text.as_str());
    Item {
        label: translated.or_else(|| text_at(written, "/label")).map(str::to_owned),
        title: None,
        page: slug.filter(|slug| !slug.contains("://")).map(|slug| format!("{folder}{}", slug.trim_matches('/'))),
        folder: text_at(written, "/autogenerate/directory").and_then(|inside| paths::join_folder(folder, inside)),
        items: written.get("items").map(|inner| items(inner, folder, locale)).unwrap_or_default(),
    }
}
