//! Mintlify's `docs.json`.

use serde_json::Value;

use super::{Layout, read_data};
use crate::IngestError;
use crate::paths::{self, Exclusions};
use crate::restriction::Restriction;
use crate::tree::{Tree, read_text};

pub(super) fn read(tree: &Tree, layout: &mut Layout) -> Result<(), IngestError> {
    if let Some(file) =
        ["docs.json", "mint.json"].iter().map(|name| format!("{}{name}", layout.folder)).find(|file| tree.has(file))
    {
        walk(read_data(tree, &file)?.get("navigation").unwrap_or(&Value::Null), &Restriction::default(), layout)
            .map_err(IngestError::in_file(&file))?;
    }
    let ignore = tree.root().join(format!("{}.mintignore", layout.folder));
    if ignore.symlink_metadata().is_ok_and(|found| found.is_file()) {
        layout.drafts = read_text(&ignore)
            .and_then(|text| Exclusions::new(text.lines()))
            .map_err(IngestError::in_file(".mintignore"))?;
    }
    Ok(())
}

fn walk(node: &Value, outer: &Restriction, layout: &mut Layout) -> Result<(), String> {
    let text = |key: &str| node.get(key).and_then(Value::as_str);
    // A list of names under `groups` is an audience; a list of objects is more navigation.
    let is_restriction = |key: &str, value: &Value| {
        matches!(key, "hidden" | "public")
            || (key == "groups" && (value.is_string() || value.get(0).is_some_and(Value::is_string)))
    };
    let fields = node.as_object().into_iter().flatten().filter(|(key, value)| is_restriction(key, value));
    let mut restriction = outer.clone();
    restriction.read(&fields.map(|(key, value)| (key.clone(), value.clone())).collect(), &[])?;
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
    let apis =
        node.get("openapi").into_iter().flat_map(|api| api.as_array().map_or(std::slice::from_ref(api), Vec::as_slice));
    let apis = apis.filter_map(|api| api.get("source").unwrap_or(api).as_str()).map(paths::without_extension);
    for page in pages.filter_map(Value::as_str).chain(text("root")).chain(apis) {
        let page =
            paths::join(&layout.folder, page.trim_end_matches(".mdx").trim_end_matches(".md")).unwrap_or_default();
        for file in [format!("{page}/index"), page] {
            // A page is hidden only if every place that lists it is.
            let is_shown = restriction.unpublished.is_none()
                || layout.restricted.get(&file).is_some_and(|known| known.unpublished.is_none());
            let known = layout.restricted.entry(file.clone()).or_default();
            known.add(&restriction, true);
            known.unpublished = (!is_shown).then_some("the site's navigation hides it");
            layout.listed.insert(file, String::new());
        }
    }
    match node {
        Value::Array(items) => items.iter().try_for_each(|item| walk(item, &restriction, layout)),
        Value::Object(fields) => fields.values().try_for_each(|field| walk(field, &restriction, layout)),
        _ => Ok(()),
    }
}
