//! One setting of a script. How it is read says what a gap in it costs: a hiding setting that is not known stops the
//! publish, and one that differs between builds hides all that any of them hides.

use std::ops::Range;

use scopewell_page::paths;
use serde_json::Value as Json;

use super::Script;
use super::modules::TOP;
use super::value::{Data, Value};
use crate::unknowns::Place;

const MAX_DATA_DEPTH: usize = 32;
const MAX_DATA_VALUES: usize = 200_000;

#[derive(Clone)]
pub(crate) struct Setting<'s> {
    script: &'s Script<'s>,
    name: String,
    value: Value,
}

impl<'s> Setting<'s> {
    pub(super) fn new(script: &'s Script<'s>, name: String, value: Value) -> Self {
        Self { script, name, value }
    }

    fn with(&self, value: Value) -> Self {
        Self::new(self.script, self.name.clone(), value)
    }

    pub(crate) fn place(&self) -> &Place {
        &self.value.place
    }

    pub(crate) fn get(&self, key: &str) -> Self {
        let mut value = self.script.heap.member(&self.value, key);
        // Python's settings can also be changed through the generator's own objects.
        if self.name.is_empty() && self.value.place.file.ends_with(".py") {
            let changes = self.script.stray_changes.iter().filter(|(field, _)| field == key);
            let place = value.place.clone();
            value = Value::either([value].into_iter().chain(changes.map(|(_, change)| change.clone())), &place);
        }
        Self::new(self.script, key.to_owned(), value)
    }

    /// Whether some build gives it a value.
    pub(crate) fn is_set(&self) -> bool {
        self.value.alternatives().iter().any(|one| !matches!(one.data, Data::Nothing | Data::Unseen))
    }

    /// Whether it has one value, and that is known.
    pub(crate) fn is_certain(&self) -> bool {
        self.value.is_certain()
    }

    pub(crate) fn is_computed(&self) -> bool {
        self.value.alternatives().iter().any(|one| one.is_unknown() || matches!(one.data, Data::Function(..)))
    }

    pub(crate) fn is_list(&self) -> bool {
        self.value.alternatives().iter().any(|one| matches!(one.data, Data::List(_)))
    }

    /// The name of the package's function or value that it is, with `()` if it is that function's result.
    pub(crate) fn external(&self) -> Option<&str> {
        self.usual_value().external()
    }

    /// If it is the result of a package's function, what that function was given.
    pub(crate) fn arguments(&self) -> Vec<Self> {
        self.script.call_of(self.usual_value()).map(|call| self.script.arguments_of(call)).unwrap_or_default()
    }

    fn usual_value(&self) -> &Value {
        self.value.alternatives().first().unwrap_or(&self.value)
    }

    /// Each value that it can have, the usual one first.
    pub(crate) fn alternatives(&self) -> Vec<Self> {
        self.value.alternatives().iter().map(|one| self.with(one.clone())).collect()
    }

    /// The items of a list, in any build.
    pub(crate) fn items(&self) -> Vec<Self> {
        let lists = self.value.alternatives().iter().filter_map(|one| match one.data {
            Data::List(id) => Some(self.script.heap.list(id)),
            _ => None,
        });
        lists.flatten().map(|item| self.with(item.clone())).collect()
    }

    /// The fields of an object, in the order in which they were written.
    pub(crate) fn entries(&self) -> Vec<(String, Self)> {
        let Data::Object(id) = self.usual_value().data else { return Vec::new() };
        let entries = self.script.heap.object(id).entries().into_iter();
        entries.map(|(key, value)| (key.to_string(), self.with(value))).collect()
    }

    /// Whether it is an object all of whose fields are known, or is not set.
    pub(crate) fn has_known_keys(&self) -> bool {
        match self.value.data {
            Data::Object(id) => self.script.heap.object(id).gap.is_none(),
            _ => !self.is_set(),
        }
    }

    /// Its usual text, for a setting that neither hides nor moves a page.
    pub(crate) fn text(&self) -> Option<String> {
        self.usual_value().spelt().map(|text| text.to_string())
    }

    /// What is known of its usual value, for a setting that neither hides nor moves a page. The rest is null.
    pub(crate) fn known_data(&self) -> Json {
        self.data_within(MAX_DATA_DEPTH, &mut (0..MAX_DATA_VALUES))
    }

    /// A value can hold itself, or another many times over.
    fn data_within(&self, depth: usize, values: &mut Range<usize>) -> Json {
        let (Some(depth), Some(_)) = (depth.checked_sub(1), values.next()) else { return Json::Null };
        let usual = self.with(self.usual_value().clone());
        match usual.value.data {
            Data::List(_) => usual.items().iter().map(|item| item.data_within(depth, values)).collect(),
            Data::Object(_) => {
                usual.entries().into_iter().map(|(key, field)| (key, field.data_within(depth, values))).collect()
            }
            _ => usual.text().into(),
        }
    }

    pub(crate) fn flag(&self) -> Option<bool> {
        if let Data::Flag(flag) = self.usual_value().data { Some(flag) } else { None }
    }

    /// Reports a setting that moves pages, unless its value is certain.
    pub(crate) fn moving(&self) -> &Self {
        if self.is_set() && (!self.is_certain() || self.is_computed()) {
            self.script.unknowns.moving(self.place(), &self.name);
        }
        self
    }

    /// The usual text of a part of the site's own address.
    pub(crate) fn address(&self) -> Option<String> {
        if self.is_set() && !self.is_certain() {
            self.script.unknowns.address(self.place(), &self.name);
        }
        self.text()
    }

    /// Reports a setting that is code, which may hide or move pages.
    pub(crate) fn report_as_code(&self) {
        if self.is_set() {
            self.script.unknowns.may_hide(self.place(), &self.name, &format!("`{}`", self.name));
        }
    }

    /// Reports each function of the site's own in a list of plugins, since it may remove text.
    pub(crate) fn report_own_plugins(&self) {
        let plugins =
            self.items().into_iter().map(|entry| if entry.is_list() { self.with(entry.get("0").value) } else { entry });
        plugins
            .filter(|plugin| matches!(plugin.value.data, Data::Function(..)))
            .for_each(|plugin| plugin.report_as_code());
    }

    /// Reports a setting that is code, if the configuration has this word anywhere.
    pub(crate) fn report_as_code_that_may(&self, word: &str) {
        if self.script.texts.iter().any(|text| text.contains(word)) {
            self.report_as_code();
        }
    }

    /// Reports that a hiding setting is not understood.
    pub(crate) fn reject(&self, cause: &str) {
        self.script.unknowns.stop(self.place(), &self.name, &format!("`{}` can hide pages, and {cause}", self.name));
    }

    /// The known values of a hiding setting, with `Nothing` for its default. There is at least one.
    fn hiding_values(&self) -> Vec<Value> {
        let unknowns = self.script.unknowns;
        let report_part = |place: &Place| {
            unknowns.may_hide(place, paths::split(&place.file).1, "a computed part of the configuration")
        };
        self.script.wrapper.iter().for_each(report_part);
        let considered = if unknowns.is_settled(&self.name) { 1 } else { usize::MAX };
        let values = self.value.alternatives().iter().take(considered).map(|one| match one.data {
            Data::Unseen if !self.script.mentions(&self.name) => {
                report_part(&one.place);
                one.with(Data::Nothing)
            }
            Data::Unseen | Data::Unknown | Data::External(_) | Data::Result(..) | Data::Function(..) => {
                unknowns.hiding(&one.place, &self.name);
                one.with(Data::Nothing)
            }
            _ => one.clone(),
        });
        let known = Value::either(values, self.place());
        if known.alternatives().len() > 1 {
            unknowns.varying(self.place(), &self.name);
        }
        known.alternatives().to_vec()
    }

    /// Whether some build gives this flag the value that hides pages.
    pub(crate) fn hides_by_being(&self, hiding: bool) -> bool {
        self.hiding_values().iter().any(|one| matches!(one.data, Data::Flag(flag) if flag == hiding))
    }

    /// The usual text of a setting that chooses the folder of pages.
    pub(crate) fn hiding_text(&self) -> Option<String> {
        self.hiding_values().first()?.spelt().map(|text| text.to_string())
    }

    /// That folder, from the top of the tree. It is `None` if it lies outside.
    pub(crate) fn folder(&self, site: &str, default: &str) -> Option<String> {
        let written = self.hiding_text().unwrap_or_else(|| default.to_owned());
        let (from, rest) = starting_point(site, &written)?;
        paths::join_folder(from, rest)
    }

    /// The file that it usually names, from the top of the tree, for a setting that neither hides nor moves a page.
    pub(crate) fn file(&self, site: &str) -> Option<String> {
        let written = self.text().or_else(|| self.arguments().first()?.text())?;
        let (from, rest) = starting_point(site, &written)?;
        paths::join(from, rest)
    }

    /// The texts that any build has in a list of what is hidden. `default` stands for a list that is not set.
    pub(crate) fn hidden_texts(&self, default: &[&str]) -> Vec<String> {
        let mut texts = Vec::new();
        for list in self.hiding_values() {
            match self.possible_items(&list) {
                Some(items) => {
                    texts.extend(items.iter().flatten().filter_map(Value::spelt).map(|text| text.to_string()))
                }
                None => texts.extend(default.iter().map(|text| (*text).to_owned())),
            }
        }
        texts
    }

    /// The texts that every build has in a list of what is shown. It is `None` if no build sets the list.
    pub(crate) fn shown_texts(&self) -> Option<Vec<String>> {
        let lists = self.hiding_values().into_iter().filter_map(|list| {
            let certain = self.possible_items(&list)?.into_iter().filter_map(|item| match item.as_slice() {
                [only] => only.spelt().map(|text| text.to_string()),
                _ => None,
            });
            Some(certain.collect::<Vec<_>>())
        });
        lists.reduce(|kept, other| kept.into_iter().filter(|text| other.contains(text)).collect())
    }

    /// The values that each item can have. One text counts as a list of it, and an object as a list of its keys.
    fn possible_items(&self, list: &Value) -> Option<Vec<Vec<Value>>> {
        let items = match list.data {
            Data::Nothing => return None,
            Data::List(id) => self.script.heap.list(id).to_vec(),
            Data::Object(id) => {
                let object = self.script.heap.object(id);
                let keys = object.entries().into_iter().map(|(key, value)| value.with(Data::Text(key)));
                keys.chain(object.gap.as_ref().map(|gap| Value::new(Data::Unknown, gap))).collect()
            }
            _ => vec![list.clone()],
        };
        Some(items.into_iter().map(|item| self.with(item).hiding_values()).collect())
    }
}

/// The folder that a path in a site's configuration begins at, and the way from there.
fn starting_point<'t>(site: &'t str, written: &'t str) -> Option<(&'t str, &'t str)> {
    match written.strip_prefix(TOP) {
        Some(from_top) => Some(("", from_top)),
        None if written.starts_with('/') => None,
        None => Some((site, written)),
    }
}
