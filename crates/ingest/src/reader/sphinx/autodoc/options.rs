//! One directive's options, with the defaults and the settings of `conf.py`.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};

use crate::format::Format;
use crate::reader::docstring::Styles;
use crate::reader::sphinx::Directive;

pub(super) struct Options<'c> {
    /// One that is set with no value has an empty one.
    values: HashMap<String, String>,
    config: &'c Map<String, Value>,
}

/// The value of an option such as `members`.
#[derive(Default)]
pub(super) struct Names<'o> {
    pub(super) is_all: bool,
    pub(super) listed: HashSet<&'o str>,
}

impl<'c> Options<'c> {
    pub(super) fn of(directive: &Directive<'_>, config: &'c Map<String, Value>) -> Self {
        let flags = config.get("autodoc_default_flags").and_then(Value::as_array).into_iter().flatten();
        let mut values: HashMap<_, _> =
            flags.filter_map(|flag| Some((flag.as_str()?.to_owned(), String::new()))).collect();
        for (name, value) in config.get("autodoc_default_options").and_then(Value::as_object).into_iter().flatten() {
            let value = match value {
                Value::Bool(false) => continue,
                Value::Array(names) => names.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(","),
                other => other.as_str().unwrap_or_default().to_owned(),
            };
            values.insert(name.clone(), value);
        }
        let is_all_by_default =
            config.get("autodoc_default_options").and_then(|all| all.get("members")) == Some(&true.into());
        for (name, value) in &directive.options {
            let default = values.remove(name);
            let value = match (value.strip_prefix('+'), default) {
                // A default of `True` holds whatever the directive lists.
                (_, Some(default)) if name == "members" && is_all_by_default => default,
                (Some(more), default) => format!("{},{more}", default.unwrap_or_default()),
                // MyST's YAML has no option without a value.
                _ if value == "true" => String::new(),
                _ => value.clone(),
            };
            values.insert(name.clone(), value);
        }
        for negated in directive.options.iter().filter_map(|(name, _)| name.strip_prefix("no-")) {
            if directive.option(negated).is_none() {
                values.remove(negated);
            }
        }
        Self { values, config }
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.values.contains_key(name)
    }

    pub(super) fn text(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str)
    }

    pub(super) fn names(&self, option: &str) -> Names<'_> {
        let Some(value) = self.text(option) else { return Names::default() };
        let listed = value.split(',').map(str::trim).filter(|name| !name.is_empty()).collect();
        Names { is_all: value.is_empty(), listed }
    }

    /// The option, or else the setting that stands for it.
    pub(super) fn word(&self, option: &str, setting: &str) -> &str {
        self.text(option).unwrap_or_else(|| self.setting(setting))
    }

    pub(super) fn setting(&self, name: &str) -> &str {
        self.config.get(name).and_then(Value::as_str).unwrap_or_default()
    }

    pub(super) fn flag(&self, setting: &str) -> Option<bool> {
        self.config.get(setting)?.as_bool()
    }

    fn has_extension(&self, wanted: &str) -> bool {
        let mut names = self.config.get("extensions").and_then(Value::as_array).into_iter().flatten();
        names.any(|name| name.as_str().is_some_and(|name| name.ends_with(wanted)))
    }

    /// Whether napoleon adds the members of a kind, which is `init`, `private` or `special`, that have a docstring.
    pub(super) fn napoleon_includes(&self, kind: &str) -> bool {
        self.flag(&format!("napoleon_include_{kind}_with_doc")) == Some(true) && self.has_extension("napoleon")
    }

    pub(super) fn styles(&self) -> Styles {
        let by_napoleon = |setting| self.has_extension("napoleon") && self.flag(setting) != Some(false);
        let numpy = by_napoleon("napoleon_numpy_docstring") || self.has_extension("numpydoc");
        Styles { format: Format::Rst, google: by_napoleon("napoleon_google_docstring"), numpy, sphinx: true }
    }
}

impl Names<'_> {
    pub(super) fn has(&self, name: &str) -> bool {
        self.is_all || self.listed.contains(name)
    }
}
