//! `mkdocs.yml`, with one language to a folder, one to a file name's suffix, or one to a whole sibling site.

use serde_json::Value;

use super::folders::language_code;
use super::{Generator, Layout, Mount, routes, text_at};
use crate::IngestError;
use crate::front_matter::parse_yaml;
use crate::paths::{self, Exclusions};
use crate::tree::{Tree, read_text};

const NAMES: [&str; 2] = ["mkdocs.yml", "mkdocs.yaml"];

crate::patterns! {
    /// Such a tag asks for code to be run. The value after it is kept as plain data.
    TAG = r"(^|[\s\[,])!(?:!python/\S+|ENV\b|relative\b)";
}

pub(super) fn read(tree: &Tree, layout: &mut Layout) -> Result<(), IngestError> {
    let site = layout.folder.clone();
    let Some(file) = NAMES.iter().map(|name| format!("{site}{name}")).find(|file| tree.has(file)) else {
        return Ok(());
    };
    let read = |file: &str| tree.text(file).and_then(|text| parse(&text)).map_err(IngestError::in_file(file));
    let mut config = read(&file)?;
    if let Some(inherited) =
        text_at(&config, "/INHERIT").and_then(|base| paths::join(&site, base)).filter(|base| tree.has(base))
    {
        let own = config.as_object().cloned().unwrap_or_default();
        config = read(&inherited)?.as_object().cloned().unwrap_or_default().into_iter().chain(own).collect();
    }
    apply(&config, layout).map_err(IngestError::in_file(&file))?;
    let docs = text_at(&config, "/docs_dir").unwrap_or("docs");
    let (parent, name) = paths::split(&site);
    if let Some(language) = language_code(name) {
        layout.main_language = Some(language);
        for sibling in tree.folders_in(parent) {
            let mount = language_code(sibling).zip(paths::join_folder(&format!("{parent}{sibling}"), docs));
            layout.mounts.extend(mount.map(|(language, folder)| Mount {
                folder,
                version: None,
                language: Some(language),
            }));
        }
    } else {
        layout.mounts.extend(paths::join_folder(&site, docs).map(Mount::at));
    }
    list(config.get("nav"), "", &paths::join_folder(&site, docs).unwrap_or_default(), layout);
    Ok(())
}

/// A site's documentation folder has the same pages and drafts when it is named on its own.
pub(super) fn read_above(tree: &Tree, layout: &mut Layout) -> Result<(), IngestError> {
    let Some(parent) = tree.root().parent().filter(|_| !tree.markers.contains(".git")) else { return Ok(()) };
    let Some(file) = NAMES.iter().map(|name| parent.join(name)).find(|file| file.is_file()) else { return Ok(()) };
    let config = read_text(&file).and_then(|text| parse(&text)).map_err(IngestError::in_file(file.display()))?;
    if parent.join(text_at(&config, "/docs_dir").unwrap_or("docs")) == tree.root() {
        (layout.generator, layout.folder) = (Generator::MkDocs, String::new());
        apply(&config, layout).map_err(IngestError::in_file(file.display()))?;
        list(config.get("nav"), "", "", layout);
    }
    Ok(())
}

fn list(nav: Option<&Value>, title: &str, docs: &str, layout: &mut Layout) {
    match nav {
        Some(Value::String(file)) => {
            drop(layout.listed.insert(format!("{docs}{}", paths::without_extension(file)), title.to_owned()))
        }
        Some(Value::Array(items)) => items.iter().for_each(|item| list(Some(item), "", docs, layout)),
        Some(Value::Object(titled)) => titled.iter().for_each(|(title, item)| list(Some(item), title, docs, layout)),
        _ => {}
    }
}

fn parse(text: &str) -> Result<Value, String> {
    parse_yaml(&TAG.replace_all(text, "$1"))
}

fn apply(config: &Value, layout: &mut Layout) -> Result<(), String> {
    let plugin = |name: &str| match config.get("plugins")? {
        Value::Array(plugins) => plugins.iter().find_map(|plugin| plugin.get(name)),
        plugins => plugins.get(name),
    };
    layout.excluded = Exclusions::new(
        lines(config.get("exclude_docs")).chain(lines(plugin("exclude").and_then(|exclude| exclude.get("glob")))),
    )?;
    layout.drafts = Exclusions::new(lines(config.get("draft_docs")))?;
    layout.base_url = text_at(config, "/site_url").and_then(routes::site_url);
    layout.has_file_urls = config.get("use_directory_urls") == Some(&Value::Bool(false));
    layout.parameters = config.get("extra").and_then(Value::as_object).cloned().unwrap_or_default();
    layout.main_language = text_at(config, "/theme/language").and_then(language_code);
    for entry in plugin("i18n").and_then(|i18n| i18n.get("languages")?.as_array()).into_iter().flatten() {
        let language = text_at(entry, "/locale").and_then(language_code);
        if entry.get("default") == Some(&Value::Bool(true)) {
            layout.main_language.clone_from(&language);
        }
        layout.languages.extend(language);
    }
    Ok(())
}

fn lines(value: Option<&Value>) -> impl Iterator<Item = &str> {
    let items = value.into_iter().flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    items.filter_map(Value::as_str).flat_map(str::lines)
}
