//! What the navigation lists, and what it says of each page's readers.

use std::collections::{BTreeMap, BTreeSet};

use scopewell_page::language::language_named;
use scopewell_page::paths;
use scopewell_scope::{Language, Version};
use serde_json::Value;

use crate::generators::survey::one_or_many;
use crate::restriction::{Restriction, flag};

scopewell_page::patterns! {
    /// One operation of an API, perhaps after the file that describes it.
    OPERATION = r"(?i)\A(?:(\S+) +)?(get|put|post|delete|options|head|patch|trace|webhook) +(\S+)\z";
}

#[derive(Default)]
pub(super) struct Navigation {
    /// Files without their extensions.
    pub(super) listed: BTreeMap<String, Restriction>,
    /// For each description of an API, the operations that are listed one by one.
    operations: BTreeMap<String, BTreeMap<String, Restriction>>,
    /// The descriptions that are listed with all their operations.
    whole_apis: BTreeMap<String, Restriction>,
    pub(super) remote_apis: BTreeSet<String>,
    pub(super) default_version: Option<Version>,
    pub(super) main_language: Option<Language>,
    pub(super) languages: BTreeMap<String, Language>,
}

/// What a part of the navigation takes from the parts around it.
#[derive(Clone, Default)]
struct Inherited {
    restriction: Restriction,
    apis: Vec<String>,
}

impl Navigation {
    pub(super) fn read(folder: &str, navigation: &Value) -> Result<Self, String> {
        let mut read = Self::default();
        read.walk(folder, navigation, &Inherited::default())?;
        Ok(read)
    }

    /// Returns whether the part lists any single operation.
    fn walk(&mut self, folder: &str, node: &Value, outer: &Inherited) -> Result<bool, String> {
        let file_of = |path: &str| paths::join(folder, path).unwrap_or_default();
        let mut here = outer.clone();
        read_restriction(node, &mut here.restriction)?;
        self.read_edition(node);
        let named = one_or_many(node.get("openapi")).iter().filter_map(|api| api.get("source").unwrap_or(api).as_str());
        let (remote, local): (Vec<_>, Vec<_>) = named.partition(|api| api.contains("://"));
        self.remote_apis.extend(remote.into_iter().map(str::to_owned));
        let own_apis: Vec<_> = local.into_iter().map(|api| file_of(paths::without_extension(api))).collect();
        if node.get("openapi").is_some() {
            here.apis.clone_from(&own_apis);
        }

        let mut lists_operations = false;
        for page in one_or_many(node.get("pages")).iter().chain(node.get("root")).filter_map(Value::as_str) {
            let Some(found) = OPERATION.captures(page) else {
                let page = file_of(page.trim_end_matches(".mdx").trim_end_matches(".md"));
                list(&mut self.listed, format!("{page}/index"), &here.restriction);
                list(&mut self.listed, page, &here.restriction);
                continue;
            };
            lists_operations = true;
            let operation = [2, 3].map(|number| found.get(number).map_or("", |part| part.as_str()));
            let named = found.get(1).map(|api| vec![file_of(paths::without_extension(api.as_str()))]);
            for api in named.unwrap_or_else(|| here.apis.clone()) {
                self.listed.entry(api.clone()).or_default();
                list(self.operations.entry(api).or_default(), key_of(operation[0], operation[1]), &here.restriction);
            }
        }
        let parts = node
            .as_array()
            .into_iter()
            .flatten()
            .chain(node.as_object().into_iter().flat_map(|fields| fields.values()));
        for part in parts.filter(|part| part.is_array() || part.is_object()) {
            lists_operations |= self.walk(folder, part, &here)?;
        }
        for api in own_apis.into_iter().filter(|_| !lists_operations) {
            list(&mut self.listed, api.clone(), &here.restriction);
            list(&mut self.whole_apis, api, &here.restriction);
        }
        Ok(lists_operations)
    }

    fn read_edition(&mut self, node: &Value) {
        let text = |key: &str| node.get(key).and_then(Value::as_str);
        let is_default = node.get("default").and_then(flag) == Some(true);
        if let Some((name, language)) = text("language").and_then(|name| Some((name, language_named(name)?))) {
            if is_default || self.main_language.is_none() {
                self.main_language = Some(language.clone());
            }
            self.languages.insert(name.to_owned(), language);
        }
        if let Some(label) = text("version").filter(|_| is_default && self.default_version.is_none()) {
            // A label may be prose, such as "Version 2.1 (latest)".
            let name = label.split(' ').find(|word| word.contains(|next: char| next.is_ascii_digit())).unwrap_or(label);
            self.default_version = name.parse().ok();
        }
    }

    pub(super) fn restrict_operation(&self, api: &str, method: &str, path: &str, restriction: &mut Restriction) {
        let listed = self
            .operations
            .get(api)
            .and_then(|all| all.get(&key_of(method, path)).or_else(|| all.get(&key_of("webhook", path))));
        match listed.or_else(|| self.whole_apis.get(api)) {
            Some(listed) => restriction.add(listed, true),
            None => restriction.unpublish_if(true, "the site's navigation does not list it"),
        }
    }
}

fn key_of(method: &str, path: &str) -> String {
    format!("{} {path}", method.to_lowercase())
}

fn read_restriction(node: &Value, restriction: &mut Restriction) -> Result<(), String> {
    // A list of names under `groups` is an audience; a list of objects is more navigation.
    let is_restriction = |key: &str, value: &Value| match key {
        "hidden" => node.get("searchable").and_then(flag) != Some(true),
        "groups" => value.is_string() || value.get(0).is_some_and(Value::is_string),
        key => key == "public",
    };
    let fields = node.as_object().into_iter().flatten().filter(|(key, value)| is_restriction(key, value));
    restriction.read(&fields.map(|(key, value)| (key.clone(), value.clone())).collect(), &[])
}

/// A page is hidden only if every place that lists it is.
fn list(listed: &mut BTreeMap<String, Restriction>, key: String, restriction: &Restriction) {
    let is_shown =
        restriction.unpublished.is_none() || listed.get(&key).is_some_and(|known| known.unpublished.is_none());
    let known = listed.entry(key).or_default();
    known.add(restriction, true);
    known.unpublished = (!is_shown).then_some("the site's navigation hides it");
}
