//! An answer as a flat list of values, whether the server wrote JSON, JSON inside a text, or lines of prose.

use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine};
use scopewell_catalogue::snake_case;
use serde_json::{Map, Value};

/// Where the protocol's own fields end, and the server's data begins.
const WRAPPERS: [&str; 2] = ["text", "structuredContent"];
const ID_KEYS: [&str; 5] = ["id", "uuid", "number", "key", "slug"];

crate::patterns! {
    /// A shorter text is too often valid base64 by chance.
    ENCODED = r"[A-Za-z0-9+/_-]{16,}";
    LABEL = r"\A[\s*#>•-]*(\p{L}[\p{L}_]*(?: \p{L}+){0,2})\**:\**\s+";
}

pub(crate) struct Field {
    /// Such as `.result.content[].text.tickets[].title`.
    pub(crate) path: String,
    /// The last name in its path, in snake case. For a line of prose, its label if it has one.
    pub(crate) key: String,
    /// How many objects and lists of the server's data hold it.
    pub(crate) depth: usize,
    /// A whole value, or one line of it.
    pub(crate) text: String,
    /// The fields of one JSON object, and of one line, have the same number.
    pub(crate) record: usize,
    /// The id of the JSON object that holds it.
    pub(crate) record_id: Option<String>,
    /// It is a line of a tool's text, and not a value in JSON.
    pub(crate) is_prose: bool,
    label_bytes: usize,
}

impl Field {
    /// The name of the object or list that holds it, in snake case.
    pub(crate) fn holder(&self) -> String {
        snake_case(self.path.rsplit('.').nth(1).unwrap_or_default().trim_end_matches("[]"))
    }

    /// Its text without its label.
    pub(crate) fn value(&self) -> &str {
        self.text.split_at(self.label_bytes).1
    }
}

#[derive(Clone, Default)]
struct Place {
    path: String,
    key: String,
    /// `None` among the protocol's own fields.
    depth: Option<usize>,
    record: usize,
    record_id: Option<String>,
}

#[derive(Default)]
struct Flattener {
    fields: Vec<Field>,
    records: usize,
}

pub(super) fn fields_of(message: &Value, notices: &[Value]) -> Vec<Field> {
    let mut flattener = Flattener::default();
    let at = |name: &str| Place { path: format!(".{name}"), ..Place::default() };
    match (message.get("result"), message.get("error")) {
        (Some(result), _) => flattener.walk(result, &at("result")),
        (_, Some(error)) => flattener.walk(error, &at("error")),
        _ => flattener.walk(message, &at("body")),
    }
    for notice in notices {
        flattener.walk(notice, &at("notice"));
    }
    flattener.fields
}

impl Flattener {
    fn walk(&mut self, value: &Value, place: &Place) {
        match value {
            Value::Object(fields) if !fields.is_empty() => self.walk_object(fields, place),
            Value::Array(items) if !items.is_empty() => {
                let depth = place.depth.map(|depth| depth + 1);
                let inner = Place { path: format!("{}[]", place.path), depth, ..place.clone() };
                items.iter().for_each(|item| self.walk(item, &inner));
            }
            Value::String(text) => match json_in(text) {
                Some(inner) => self.walk(&inner, place),
                None => self.add_text(text, place),
            },
            other => self.add(place, other.to_string()),
        }
    }

    fn walk_object(&mut self, fields: &Map<String, Value>, place: &Place) {
        self.records += 1;
        let (record, record_id) = (self.records, id_in(fields).or_else(|| place.record_id.clone()));
        for (name, field) in fields {
            let depth = match place.depth {
                Some(depth) => Some(depth + 1),
                None => WRAPPERS.contains(&name.as_str()).then_some(0),
            };
            let path = format!("{}.{name}", place.path);
            self.walk(field, &Place { path, key: snake_case(name), depth, record, record_id: record_id.clone() });
        }
    }

    fn add_text(&mut self, text: &str, place: &Place) {
        if let Some(decoded) = decoded(text) {
            self.add_text(&decoded, place);
        }
        // An SDK may repeat a tool's text as the one field of its structured result.
        let is_prose = place.depth == Some(0) || (place.depth == Some(1) && place.key == "result");
        if !is_prose && !text.contains('\n') {
            return self.add(place, text.to_owned());
        }
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            self.records += 1;
            let mut field = place.field(line.to_owned());
            (field.record, field.is_prose, field.depth) = (self.records, true, 0);
            if let Some(found) = LABEL.captures(line) {
                let (label, [name]) = found.extract();
                (field.key, field.label_bytes) = (snake_case(name), label.len());
                field.path = format!("{}.{name}", place.path);
            }
            self.fields.push(field);
        }
    }

    fn add(&mut self, place: &Place, text: String) {
        self.fields.push(place.field(text));
    }
}

impl Place {
    fn field(&self, text: String) -> Field {
        let Self { path, key, depth, record, record_id } = self.clone();
        Field { path, key, depth: depth.unwrap_or(0), text, record, record_id, is_prose: false, label_bytes: 0 }
    }
}

/// Under a name such as `id`, or else in a first field such as `ticket_id`.
fn id_in(fields: &Map<String, Value>) -> Option<String> {
    let first = fields.iter().next().filter(|(name, _)| snake_case(name).ends_with("_id")).map(|(_, id)| id);
    match ID_KEYS.iter().find_map(|key| fields.get(*key)).or(first)? {
        Value::String(id) => Some(id.clone()),
        Value::Number(id) => Some(id.to_string()),
        _ => None,
    }
}

fn json_in(text: &str) -> Option<Value> {
    text.trim_start().starts_with(['{', '[']).then(|| serde_json::from_str(text).ok())?
}

/// Each text that stands in `text` as base64, on a line of its own.
fn decoded(text: &str) -> Option<String> {
    let standard = |found: regex::Match<'_>| found.as_str().replace('-', "+").replace('_', "/");
    let bytes = ENCODED.find_iter(text).filter_map(|found| BASE64_STANDARD_NO_PAD.decode(standard(found)).ok());
    let texts: String = bytes.filter_map(|bytes| String::from_utf8(bytes).ok()).map(|text| text + "\n").collect();
    (!texts.is_empty()).then_some(texts)
}

/// Every name and value, a line each. JSON in a text and base64 are given decoded too, since escapes would hide a marker.
pub(crate) fn texts_of(value: &Value) -> String {
    match value {
        Value::String(text) => {
            let inner = json_in(text).map(|inner| texts_of(&inner)).or_else(|| decoded(text)).unwrap_or_default();
            format!("{text}\n{inner}")
        }
        Value::Number(number) => format!("{number}\n"),
        Value::Array(items) => items.iter().map(texts_of).collect(),
        Value::Object(fields) => {
            let mut texts = String::new();
            for (name, field) in fields.iter().filter(|(name, _)| *name != "id" || !fields.contains_key("jsonrpc")) {
                texts += &format!("{name}\n{}", texts_of(field));
            }
            let blob = fields.get("blob").and_then(|blob| BASE64_STANDARD.decode(blob.as_str()?).ok());
            texts + &String::from_utf8_lossy(&blob.unwrap_or_default())
        }
        Value::Bool(_) | Value::Null => String::new(),
    }
}
