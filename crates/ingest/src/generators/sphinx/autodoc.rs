//! What `conf.py` says of autodoc, autosummary and napoleon.

use std::collections::HashMap;

use serde_json::{Map, Value};

use crate::generators::survey::Survey;
use crate::python_settings::PythonSettings;
use crate::scanning::group;
use crate::script::Setting;

#[rustfmt::skip]
const SETTINGS: [&str; 13] = [
    "autoclass_content", "autodoc_class_signature", "autodoc_default_flags",
    "autodoc_docstring_signature", "autodoc_inherit_docstrings", "autodoc_member_order", "autodoc_typehints",
    "autosummary_generate", "napoleon_google_docstring", "napoleon_include_init_with_doc",
    "napoleon_include_private_with_doc", "napoleon_include_special_with_doc", "napoleon_numpy_docstring",
];
const MAX_PATHS: usize = 50;
/// Of variables that are made of other variables.
const MAX_VARIABLE_DEPTH: usize = 2;
const MAX_PARTS: usize = 20;

scopewell_page::patterns! {
    /// With the further lines that are indented under it.
    PATH_CHANGE = r"(?m)^[ \t]*sys\.path\b(.*[(\[]\n(?:[ \t]+.*\n){1,10}|.*)";
    PART = r#"#.*|"([^"\n]*)"|'([^'\n]*)'|([\w.]+)"#;
    VARIABLE = r"(?m)^(\w+) *= *(.{1,500})";
}

pub(super) fn read(survey: &Survey<'_>, config: &Setting<'_>) -> PythonSettings {
    let mut options = Map::new();
    for name in SETTINGS {
        options.extend(value_of(&config.get(name)).map(|value| (name.to_owned(), value)));
    }
    options
        .insert("extensions".to_owned(), config.get("extensions").items().iter().filter_map(Setting::text).collect());
    options.insert("autodoc_default_options".to_owned(), default_options(survey, config).into());
    let text = survey.tree.settings_text(&survey.path("conf.py")).unwrap_or_default();
    PythonSettings { paths: search_paths(&text), options }
}

/// An option that shows more counts only if every build has it. One that hides counts if any does.
fn default_options(survey: &Survey<'_>, config: &Setting<'_>) -> Map<String, Value> {
    let setting = config.get("autodoc_default_options");
    let mut options = Map::new();
    let mut is_known = setting.has_known_keys();
    for (name, _) in setting.entries() {
        let option = setting.get(&name);
        match value_of(&option) {
            Some(value) => drop(options.insert(name, value)),
            None if option.is_certain() && !option.is_set() => drop(options.insert(name, true.into())),
            None => is_known = false,
        }
    }
    if is_known {
        return options;
    }
    survey.unknowns.build_only(setting.place(), "autodoc_default_options", "what `autodoc_default_options` adds");
    let excluded = setting.get("exclude-members").alternatives();
    let excluded: Vec<_> = excluded.iter().filter_map(Setting::text).collect();
    Map::from_iter([("exclude-members".to_owned(), excluded.join(",").into())])
}

fn value_of(setting: &Setting<'_>) -> Option<Value> {
    if !setting.is_certain() {
        return None;
    }
    let items = || setting.items().iter().filter(|item| item.is_certain()).filter_map(Setting::text).collect();
    setting
        .flag()
        .map(Value::from)
        .or_else(|| setting.text().map(Value::from))
        .or_else(|| setting.is_list().then(items))
}

/// The folders that the strings in each change to `sys.path` spell, together and one by one.
fn search_paths(text: &str) -> Vec<String> {
    let variables = VARIABLE.captures_iter(text).map(|variable| (group(&variable, 1), group(&variable, 2))).collect();
    let mut paths = Vec::new();
    for change in PATH_CHANGE.captures_iter(text).take(MAX_PATHS) {
        let parts = strings_in(group(&change, 1), &variables, 0);
        paths.push(parts.join("/"));
        paths.extend(parts);
    }
    paths.retain(|path| !path.is_empty());
    paths.dedup();
    paths.truncate(MAX_PATHS);
    paths
}

fn strings_in(expression: &str, variables: &HashMap<&str, &str>, depth: usize) -> Vec<String> {
    let mut strings = Vec::new();
    for part in PART.captures_iter(expression).take(MAX_PARTS) {
        strings.extend(part.get(1).or(part.get(2)).map(|string| string.as_str().replace('\\', "/")));
        let name = group(&part, 3).split('.').next().filter(|name| !name.is_empty() && depth < MAX_VARIABLE_DEPTH);
        if let Some(value) = name.and_then(|name| variables.get(name)) {
            strings.extend(strings_in(value, variables, depth + 1));
        }
    }
    strings
}
