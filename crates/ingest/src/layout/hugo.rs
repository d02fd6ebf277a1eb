//! Hugo's configuration: its content folders, languages, parameters and `cascade`.

use serde_json::{Map, Value};

use super::folders::language_code;
use super::{Layout, Mount, read_data, routes, text_at};
use crate::IngestError;
use crate::paths;
use crate::tree::Tree;

pub(super) fn read(tree: &Tree, layout: &mut Layout) -> Result<(), IngestError> {
    let site = layout.folder.clone();
    let config = configuration(tree, &site)?;
    if config.as_object().is_some_and(Map::is_empty) {
        return Ok(());
    }
    let content = paths::join_folder(&site, text_at(&config, "/contentdir").unwrap_or("content")).unwrap_or_default();
    for (name, settings) in config.get("languages").and_then(Value::as_object).into_iter().flatten() {
        let Some(language) = language_code(name) else { continue };
        let named = text_at(&lower_keys(settings), "/contentdir").and_then(|folder| paths::join_folder(&site, folder));
        let folder = named.unwrap_or_else(|| format!("{content}{name}/"));
        if folder != content {
            layout.mounts.push(Mount { folder, version: None, language: Some(language.clone()) });
        }
        layout.languages.push(language);
    }
    let texts = |key: &str| config.get(key).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
    let disabled = texts("disablelanguages").map(|name| format!(r"(?i)[/.]{}[/.]", regex::escape(name)));
    let ignored = texts("ignorefiles").map(str::to_owned).chain(disabled).map(|pattern| regex::Regex::new(&pattern));
    layout.ignored = ignored
        .collect::<Result<_, _>>()
        .map_err(|error| IngestError::in_file("the site's `ignoreFiles`")(error.to_string()))?;
    layout.names_main_language = config.get("defaultcontentlanguageinsubdir") == Some(&Value::Bool(true));
    layout.mounts.push(Mount::at(content));
    layout.main_language = text_at(&config, "/defaultcontentlanguage").and_then(language_code);
    layout.base_url = text_at(&config, "/baseurl").and_then(routes::site_url);
    layout.has_file_urls = config.get("uglyurls") == Some(&Value::Bool(true));
    layout.parameters = config.get("params").and_then(Value::as_object).cloned().unwrap_or_default();
    layout.cascade = config.get("cascade").cloned().unwrap_or_default();
    Ok(())
}

/// The main file, with each file such as `languages.toml` under its own name.
fn configuration(tree: &Tree, site: &str) -> Result<Value, IngestError> {
    let mut config = Map::new();
    let prefixes = ["hugo.", "config.", "config/_default/"].map(|name| format!("{site}{name}"));
    let files = prefixes.iter().flat_map(|prefix| tree.under(prefix));
    for file in files.filter(|file| matches!(&*paths::extension(file), "toml" | "yaml" | "yml" | "json")) {
        match (paths::without_extension(paths::split(file).1), read_data(tree, file)?) {
            ("hugo" | "config", data) => config.extend(lower_keys(&data).as_object().cloned().unwrap_or_default()),
            (name, data) => drop(config.insert(name.to_owned(), data.get(name).cloned().unwrap_or(data))),
        }
    }
    Ok(config.into())
}

/// Hugo ignores the letter case of keys.
fn lower_keys(data: &Value) -> Value {
    data.as_object().into_iter().flatten().map(|(key, value)| (key.to_lowercase(), value.clone())).collect()
}
