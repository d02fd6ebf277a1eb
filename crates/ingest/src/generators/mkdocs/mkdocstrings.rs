//! The settings of the mkdocstrings plugin's handler for Python.

use serde_json::Value;

use super::configuration::{Configuration, named};
use crate::generators::survey::{Survey, text_at, texts};
use crate::python_settings::PythonSettings;

scopewell_page::patterns! {
    /// Extensions of its parser that take nothing out of a reference.
    HARMLESS = r"\A(?:griffe_(?:typingdoc|sphinx|inherited_docstrings|pydantic|fieldz|warnings_deprecated|modernized_annotations|generics)|dataclasses|unpack_typeddict)\b";
}

pub(super) fn read(config: &Configuration, survey: &Survey<'_>) -> Option<PythonSettings> {
    let plugin = config.plugins("mkdocstrings").next()?;
    let handler = plugin.pointer("/handlers/python").unwrap_or(&Value::Null);
    // The last two are what older releases had.
    let tables = ["options", "selection", "rendering"].into_iter().filter_map(|key| handler.get(key)?.as_object());
    let mut settings = PythonSettings {
        paths: texts(handler.get("paths")).map(str::to_owned).collect(),
        options: tables.flat_map(Clone::clone).collect(),
    };
    if let Some(default) = text_at(plugin, "/default_handler") {
        settings.options.insert("handler".to_owned(), default.into());
    }
    for (name, _) in named(settings.options.get("extensions")).iter().filter(|(name, _)| !HARMLESS.is_match(name)) {
        let what = format!("mkdocstrings' extension `{name}`");
        survey.unknowns.may_hide(&survey.place_of(&config.file, name), name, &what);
    }
    if plugin.get("custom_templates").is_some_and(Value::is_string) {
        let place = survey.place_of(&config.file, "custom_templates");
        survey.unknowns.may_hide(&place, "custom_templates", "mkdocstrings' `custom_templates`");
    }
    Some(settings)
}
