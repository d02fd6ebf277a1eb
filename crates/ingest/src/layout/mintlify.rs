//! Mintlify's `docs.json`.

use serde_json::Value;

use super::Declared;
use crate::site::IngestError;
use crate::tree::Tree;

const FILE: &str = "docs.json";

pub(super) fn read(tree: &Tree) -> Result<Option<Declared>, IngestError> {
    if !tree.has(FILE) {
        return Ok(None);
    }
    let parsed =
        tree.text(FILE).and_then(|text| serde_json::from_str::<Value>(&text).map_err(|error| error.to_string()));
    let site = parsed.map_err(|cause| IngestError::SiteData { file: FILE.to_owned(), cause })?;
    Ok(site.get("navigation").map(|navigation| {
        let mut declared = Declared::default();
        walk(navigation, &mut declared);
        declared
    }))
}

fn walk(node: &Value, declared: &mut Declared) {
    let text = |key: &str| node.get(key).and_then(Value::as_str);
    let is_default = node.get("default") == Some(&Value::Bool(true));
    if let Some(language) = text("language").filter(|_| is_default || declared.main_language.is_none()) {
        declared.main_language = language.parse().ok();
    }
    if let Some(label) = text("version").filter(|_| is_default && declared.default_version.is_none()) {
        // A label may be prose, such as "Version 2.1 (latest)".
        let name = label.split(' ').find(|word| word.contains(|next: char| next.is_ascii_digit())).unwrap_or(label);
        declared.default_version = name.parse().ok();
    }
    let pages = node.get("pages").and_then(Value::as_array).into_iter().flatten();
    declared
        .listed
        .extend(pages.filter_map(Value::as_str).chain(text("root")).map(|page| page.trim_matches('/').to_owned()));
    match node {
        Value::Array(items) => items.iter().for_each(|item| walk(item, declared)),
        Value::Object(fields) => fields.values().for_each(|field| walk(field, declared)),
        _ => {}
    }
}
