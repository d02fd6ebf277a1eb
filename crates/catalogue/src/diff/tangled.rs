//! Schemas in which narrowing one part can widen the whole, so that comparing part by part proves nothing.

use serde_json::{Map, Value};

use crate::digest_of;

pub(super) const TEXTS: [&str; 5] = ["description", "title", "examples", "$comment", "deprecated"];
const TANGLING: [&str; 8] = [
    "not",
    "if",
    "oneOf",
    "minContains",
    "maxContains",
    "patternProperties",
    "unevaluatedProperties",
    "unevaluatedItems",
];
const UNORDERED: [&str; 6] = ["required", "enum", "type", "allOf", "anyOf", "oneOf"];

pub(super) fn is_tangled(schema: &Value) -> bool {
    let has = |key: &str| schema.get(key).is_some();
    // `additionalProperties` sees only the properties beside it, so it matters which part holds them.
    let is_in_parts = has("allOf") || (has("$ref") && (has("properties") || has("additionalProperties")));
    match schema {
        Value::Array(items) => items.iter().any(is_tangled),
        Value::Object(fields) => {
            TANGLING.into_iter().any(has)
                || (is_in_parts
                    && ["additionalProperties", "additionalItems", "prefixItems", "$ref"]
                        .iter()
                        .any(|key| schema.to_string().contains(key)))
                || fields.values().any(is_tangled)
        }
        _ => false,
    }
}

/// Whether a keyword such as `enumNames` may say, place by place, what the values of an `enum` beside it mean.
pub(super) fn labels_values(key: &str) -> bool {
    key != "enum" && key.to_ascii_lowercase().contains("enum")
}

/// A schema with its unordered lists sorted, and with or without what only a model reads.
pub(super) fn plain(schema: &Value, keeps_texts: bool) -> Value {
    let is_labelled = || schema.as_object().is_some_and(|fields| fields.keys().any(|key| labels_values(key)));
    let field = |(key, value): (&String, &Value)| {
        let mut value = if matches!(key.as_str(), "const" | "default" | "enum") {
            value.clone()
        } else {
            plain(value, keeps_texts)
        };
        let is_unordered = UNORDERED.contains(&key.as_str()) && !(key == "enum" && is_labelled());
        if let (Value::Array(items), true) = (&mut value, is_unordered) {
            items.sort_by_cached_key(digest_of);
        }
        (keeps_texts || !value.is_string() || !TEXTS.contains(&key.as_str())).then(|| (key.clone(), value))
    };
    match schema {
        Value::Array(items) => items.iter().map(|item| plain(item, keeps_texts)).collect(),
        Value::Object(fields) => fields.iter().filter_map(field).collect::<Map<_, _>>().into(),
        other => other.clone(),
    }
}
