//! OpenAPI 3.0 and 3.1 and Swagger 2, as one page for each operation.

mod cache;
mod operation;
mod schema;
mod swagger;
mod texts;

use std::collections::{HashMap, HashSet};

use percent_encoding::percent_decode_str;
use scopewell_page::paths;
use serde_json::{Map, Value, json};

use crate::document::Document;
use crate::reader::mdx;
use crate::restriction::Restriction;
use crate::writer::Writer;

pub(crate) use self::cache::ApiCache;
pub(crate) use self::texts::referenced_files;

const METHODS: [&str; 8] = ["get", "put", "post", "delete", "options", "head", "patch", "trace"];
const SECTIONS: [&str; 4] = ["paths", "x-ms-paths", "webhooks", "x-webhooks"];
const MAX_REFERENCE_CHAIN: usize = 16;
static NOTHING: Value = Value::Null;

/// A description, with the files that it refers to. Every `$ref` in them is written `file#pointer`.
pub(crate) struct Api {
    file: String,
    files: HashMap<String, Value>,
    /// For each name, the tags that have it, in this description and in those that it refers to.
    tags: HashMap<String, Vec<Value>>,
}

pub(crate) struct Operation<'a> {
    pub(crate) method: &'a str,
    /// Or a webhook's name.
    pub(crate) path: &'a str,
    /// The last part of its page's path.
    pub(crate) name: String,
    is_webhook: bool,
    item: &'a Value,
    fields: &'a Value,
    /// Those two before any `$ref` was followed. A mark may stand beside one.
    written: [&'a Value; 2],
}

impl Api {
    pub(crate) fn load(file: String, root: Value, document: &mut Document<'_>) -> Result<Self, String> {
        if !is_description(&root) {
            return Err("only OpenAPI 3 and Swagger 2 are read; convert it".to_owned());
        }
        // A fault in its own marks withholds each of its operations later.
        let own = restriction_of_whole(&root, document.ignored_fields()).unwrap_or_default();
        let (mut files, mut resolved) = (HashMap::new(), HashMap::new());
        let mut loaded = HashSet::from([file.clone()]);
        let mut waiting = vec![(file.clone(), root)];
        while let Some((name, mut data)) = waiting.pop() {
            let mut values = vec![&mut data];
            while let Some(value) = values.pop() {
                match value {
                    Value::Array(items) => values.extend(items),
                    Value::Object(fields) => {
                        if let Some(file) =
                            fields.get("externalValue").and_then(Value::as_str).filter(|file| !file.contains("://"))
                        {
                            let reference = json!({"$ref": file});
                            fields.entry("value").or_insert(reference);
                        }
                        if let Some(Value::String(reference)) = fields.get_mut("$ref") {
                            let (other, pointer) = reference.split_once('#').unwrap_or((reference, ""));
                            let place = paths::join(paths::split(&name).0, other)
                                .filter(|_| !other.is_empty())
                                .unwrap_or_else(|| name.clone());
                            if place != name && place != file && is_data(other) && !resolved.contains_key(&place) {
                                let found = referenced_data(other, &name, &own, document)?;
                                resolved.insert(place.clone(), found.as_ref().map(|(found, _)| found.clone()));
                                waiting.extend(found.filter(|(found, _)| loaded.insert(found.clone())));
                            }
                            *reference =
                                format!("{}#{pointer}", resolved.get(&place).cloned().flatten().unwrap_or(place));
                        }
                        values.extend(fields.values_mut());
                    }
                    _ => {}
                }
            }
            files.insert(name, data);
        }
        let mut api = Self { file, files, tags: HashMap::new() };
        let mut tags = HashMap::<_, Vec<_>>::new();
        let others = api.files.iter().filter(|(name, data)| **name != api.file && is_description(data));
        for tag in api.tag_list().iter().chain(others.flat_map(|(_, data)| items(data, "tags"))) {
            if let Some(name) = api.resolve(tag).get("name") {
                tags.entry(name.to_string()).or_default().push(tag.clone());
            }
        }
        api.tags = tags;
        Ok(api)
    }

    pub(crate) fn root(&self) -> &Value {
        self.files.get(&self.file).unwrap_or(&NOTHING)
    }

    /// A part of the description such as `paths`, which may be in a file of its own.
    fn section(&self, name: &str) -> &Value {
        let section = self.root().get(name).unwrap_or(&NOTHING);
        self.chain(section).last().unwrap_or(section)
    }

    fn tag_list(&self) -> &[Value] {
        self.section("tags").as_array().map_or(&[], Vec::as_slice)
    }

    pub(crate) fn operations(&self) -> Vec<Operation<'_>> {
        let (mut operations, mut taken) = (Vec::new(), HashSet::new());
        for section in SECTIONS {
            for (path, item) in self.section(section).as_object().into_iter().flatten() {
                for mut operation in self.operations_of(section, path, item) {
                    let id = text(operation.fields, "operationId").map(hyphenated);
                    if let Some(id) = id.filter(|id| !id.is_empty() && taken.insert(id.clone())) {
                        operation.name = id;
                    }
                    operations.push(operation);
                }
            }
        }
        operations
    }

    pub(crate) fn operation(&self, method: &str, path: &str) -> Option<Operation<'_>> {
        SECTIONS.into_iter().find_map(|section| {
            let (path, item) = self.section(section).as_object()?.get_key_value(path)?;
            self.operations_of(section, path, item).into_iter().find(|found| found.method.eq_ignore_ascii_case(method))
        })
    }

    fn operations_of<'a>(&'a self, section: &str, path: &'a str, written_item: &'a Value) -> Vec<Operation<'a>> {
        let item = self.resolve(written_item);
        let operation = |method| {
            let written = item.get(method)?;
            Some(Operation {
                method,
                path,
                name: hyphenated(&format!("{method} {}", path.replace('{', "by "))),
                is_webhook: section.ends_with("webhooks"),
                item,
                fields: self.resolve(written),
                written: [written_item, written],
            })
        };
        METHODS.into_iter().filter_map(operation).collect()
    }

    /// What the extensions of the description, an operation's tags, its path and the operation itself say.
    pub(crate) fn restrict(
        &self,
        operation: Option<&Operation<'_>>,
        restriction: &mut Restriction,
        ignored: &[String],
    ) -> Result<(), String> {
        let own = operation.into_iter().flat_map(|operation| {
            let tags = items(operation.fields, "tags").filter_map(|name| self.tags.get(&name.to_string())).flatten();
            tags.chain(operation.written).flat_map(|written| self.chain(written))
        });
        [self.root()]
            .into_iter()
            .chain(self.root().get("info").into_iter().flat_map(|info| self.chain(info)))
            .chain(own)
            .try_for_each(|part| restriction.read(&extensions(part), ignored))
    }

    /// What a `$ref` leads to. A broken or circular one leads to nothing.
    fn resolve<'a>(&'a self, value: &'a Value) -> &'a Value {
        self.chain(value)
            .last()
            .filter(|last| last.get("$ref").is_none_or(|reference| !reference.is_string()))
            .unwrap_or(&NOTHING)
    }

    fn chain<'a>(&'a self, value: &'a Value) -> impl Iterator<Item = &'a Value> {
        let next = |value: &&'a Value| {
            let (file, pointer) = text(value, "$ref")?.rsplit_once('#')?;
            self.files.get(file)?.pointer(&percent_decode_str(pointer).decode_utf8_lossy())
        };
        std::iter::successors(Some(value), next).take(MAX_REFERENCE_CHAIN)
    }

    /// A parameter, property or response with any restriction of its own is left out of the page.
    fn is_shown(&self, value: &Value) -> bool {
        let mut restriction = Restriction::default();
        self.chain(value).all(|part| restriction.read(&extensions(part), &[]).is_ok()) && restriction.is_open()
    }
}

impl Operation<'_> {
    pub(crate) fn title(&self) -> String {
        text(self.fields, "summary")
            .map_or_else(|| format!("{} {}", self.method.to_uppercase(), self.path), str::to_owned)
    }
}

fn is_description(root: &Value) -> bool {
    let declares = |key: &str, major: &str| {
        root.get(key).is_some_and(|version| version.to_string().trim_start_matches('"').starts_with(major))
    };
    declares("openapi", "3.") || declares("swagger", "2.")
}

fn restriction_of_whole(root: &Value, ignored: &[String]) -> Result<Restriction, String> {
    let mut restriction = Restriction::default();
    [root].into_iter().chain(root.get("info")).try_for_each(|part| restriction.read(&extensions(part), ignored))?;
    Ok(restriction)
}

/// The file that `from` refers to. It is as good as missing if it is a description for fewer readers than `own` has.
fn referenced_data(
    reference: &str,
    from: &str,
    own: &Restriction,
    document: &mut Document<'_>,
) -> Result<Option<(String, Value)>, String> {
    let mut found = document.data(reference, Some(from))?;
    let readers = own.audience.clone().and(document.audience().clone());
    let is_for_them = |other: Restriction| other.unpublished.is_none() && other.audience.covers(&readers);
    let is_closed = |data: &Value| {
        is_description(data) && !restriction_of_whole(data, document.ignored_fields()).is_ok_and(is_for_them)
    };
    if found.take_if(|(_, data)| is_closed(data)).is_some() {
        document.note_missing(reference);
    }
    Ok(found)
}

fn hyphenated(text: &str) -> String {
    let words = text.split(|next: char| !next.is_alphanumeric() && next != '_').filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-")
}

/// A `$ref` may also name a code sample or a text, which is no part of the description's structure.
fn is_data(file: &str) -> bool {
    matches!(paths::extension(file).as_str(), "json" | "yaml" | "yml" | "")
}

/// The `x-` fields, under the names that front matter would give them.
fn extensions(part: &Value) -> Map<String, Value> {
    let extensions = part.as_object().into_iter().flatten().filter_map(|(key, value)| {
        Some((key.strip_prefix("x-").or(key.strip_prefix("X-")).or((key == "groups").then_some(key))?, value))
    });
    let named = extensions.map(|(key, value)| match &*key.to_lowercase() {
        "internal" | "excluded" | "private" | "ignore" => (format!("hidden-{}", "-".repeat(key.len())), value.clone()),
        "ms-visibility" => ("-hidden".to_owned(), Value::Bool(value == "internal")),
        "mint" => ("scopewell ".to_owned(), value.clone()),
        _ => (key.to_owned(), value.clone()),
    });
    named.collect()
}

fn text<'v>(value: &'v Value, key: &str) -> Option<&'v str> {
    value.get(key)?.as_str().map(str::trim).filter(|text| !text.is_empty())
}

fn entries<'v>(value: &'v Value, key: &str) -> impl Iterator<Item = (&'v String, &'v Value)> + use<'v> {
    value.get(key).and_then(Value::as_object).into_iter().flatten()
}

fn items<'v>(value: &'v Value, key: &str) -> impl Iterator<Item = &'v Value> + use<'v> {
    value.get(key).and_then(Value::as_array).into_iter().flatten()
}

/// A name or a value as inline code, on one line and of bounded length.
fn quoted(value: &str) -> String {
    crate::writer::code_span(&scopewell_page::markdown::one_line(value, 300))
}

fn write_description(description: &str, writer: &mut Writer, document: &mut Document<'_>) -> Result<(), String> {
    writer.blank_line();
    document.nested(writer, |writer, document| mdx::write(description, writer, document))?;
    writer.blank_line();
    Ok(())
}
