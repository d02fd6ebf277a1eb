//! Mintlify's `docs.json`.

use serde_json::Value;

use super::{Layout, read_data};
use crate::IngestError;
use crate::paths::Exclusions;
use crate::tree::{Tree, read_text};

pub(super) fn read(tree: &Tree, layout: &mut Layout) -> Result<(), IngestError> {
    if let Some(file) =
        ["docs.json", "mint.json"].iter().map(|name| format!("{}{name}", layout.folder)).find(|file| tree.has(file))
    {
        read_data(tree, &file)?.get("navigation").into_iter().for_each(|navigation| walk(navigation, false, layout));
    }
    let ignore = tree.root().join(format!("{}.mintignore", layout.folder));
    if ignore.symlink_metadata().is_ok_and(|found| found.is_file()) {
        layout.drafts = read_text(&ignore)
            .and_then(|text| Exclusions::new(text.lines()))
            .map_err(IngestError::in_file(".mintignore"))?;
    }
    Ok(())
}

fn walk(node: &Value, is_hidden: bool, layout: &mut Layout) {
    let text = |key: &str| node.get(key).and_then(Value::as_str);
    let is_hidden = is_hidden || node.get("hidden").is_some_and(|hidden| hidden != false);
    let is_default = node.get("default") == Some(&Value::Bool(true));
    if let Some(language) = text("language")
        .and_then(|language| language.parse().ok())
        .filter(|_| is_default || layout.main_language.is_none())
    {
        layout.main_language = Some(language);
    }
    if let Some(label) = text("version").filter(|_| is_default && layout.default_version.is_none()) {
        // A label may be prose, such as "Version 2.1 (latest)".
        let name = label.split(' ').find(|word| word.contains(|next: char| next.is_ascii_digit())).unwrap_or(label);
        layout.default_version = name.parse().ok();
    }
    let pages = node.get("pages").and_then(Value::as_array).into_iter().flatten();
    for page in pages.filter_map(Value::as_str).chain(text("root")) {
        let page =
            format!("{}{}", layout.folder, page.trim_matches('/').trim_end_matches(".mdx").trim_end_matches(".md"));
        for file in [format!("{page}/index"), page] {
            if is_hidden {
                layout.hidden.insert(file);
            } else {
                layout.listed.insert(file, String::new());
            }
        }
    }
    match node {
        Value::Array(items) => items.iter().for_each(|item| walk(item, is_hidden, layout)),
        Value::Object(fields) => fields.values().for_each(|field| walk(field, is_hidden, layout)),
        _ => {}
    }
}
