//! A rule's JSON Schema. What plain JSON Schema would ignore is refused or enforced here, so that no limit is silently void.

use std::collections::BTreeSet;
use std::sync::Arc;

use jsonschema::Validator;
use scopewell_catalogue::snake_case;
use serde::Deserialize;
use serde_json::{Map, Number, Value};

use crate::input_schema::build;
use crate::paths::is_path_name;

const NUMERIC: [&str; 5] = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"];
const PLAIN: &str = "$schema $ref $comment title description type enum const format pattern minLength maxLength minItems \
    maxItems uniqueItems minContains maxContains minProperties maxProperties required dependentRequired";
const HOLDING_SCHEMAS: &str = "allOf anyOf oneOf not if then else items prefixItems contains additionalProperties \
    propertyNames unevaluatedItems unevaluatedProperties";
const NAMING_SCHEMAS: &str = "properties patternProperties dependentSchemas $defs";

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Value")]
pub(crate) struct Schema {
    pub(crate) validator: Arc<Validator>,
    /// The arguments that it limits.
    pub(crate) names: BTreeSet<String>,
    numbers: BTreeSet<String>,
    /// Those whose pattern seems meant to keep a path inside a folder.
    pub(crate) folder_patterns: Vec<String>,
}

impl Schema {
    /// The arguments as the validator should see them. A URI's and a prompt's numbers come as text.
    pub(crate) fn typed(&self, arguments: impl IntoIterator<Item = (String, Value)>) -> Value {
        let typed = arguments.into_iter().map(|(name, value)| {
            let number =
                value.as_str().filter(|_| self.numbers.contains(&name)).and_then(|text| text.parse::<Number>().ok());
            (name, number.map_or(value, Value::Number))
        });
        typed.collect()
    }
}

impl TryFrom<Value> for Schema {
    type Error = String;

    fn try_from(mut schema: Value) -> Result<Self, Self::Error> {
        if let Some(key) = unknown_keyword(&schema) {
            return Err(format!("`schema` is wrong: `{key}` is not a keyword of JSON Schema"));
        }
        let (mut names, mut numbers) = (BTreeSet::new(), BTreeSet::new());
        let mut folder_patterns = Vec::new();
        for (name, property) in schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten() {
            names.insert(name.clone());
            let patterns = ["/pattern", "/items/pattern"].iter().filter_map(|place| property.pointer(place)?.as_str());
            if patterns.into_iter().any(|pattern| is_about_folder(name, pattern)) {
                folder_patterns.push(name.clone());
            }
            let Value::Object(keywords) = property else { continue };
            if NUMERIC.iter().any(|key| keywords.contains_key(*key)) {
                keywords.entry("type").or_insert("number".into());
            }
            if keywords.get("type").is_some_and(|kind| kind == "number" || kind == "integer") {
                numbers.insert(name.clone());
            }
        }
        let validator = build(&schema, true).map_err(|cause| format!("`schema` is wrong: {cause}"))?;
        Ok(Self { validator: Arc::new(validator), names, numbers, folder_patterns })
    }
}

fn is_about_folder(argument: &str, pattern: &str) -> bool {
    let is_from_root = pattern.trim_start_matches(['^', '(', '?', ':', '\\']).starts_with('/');
    is_from_root || (pattern.contains('/') && !pattern.contains("://") && is_path_name(&snake_case(argument)))
}

fn unknown_keyword(schema: &Value) -> Option<&str> {
    if let Value::Array(schemas) = schema {
        return schemas.iter().find_map(unknown_keyword);
    }
    schema.as_object()?.iter().find_map(|(key, value)| {
        let is_in = |keywords: &str| keywords.split(' ').any(|own| own == key);
        if is_in(HOLDING_SCHEMAS) {
            unknown_keyword(value)
        } else if is_in(NAMING_SCHEMAS) {
            value.as_object().into_iter().flat_map(Map::values).find_map(unknown_keyword)
        } else {
            (!is_in(PLAIN) && !NUMERIC.contains(&key.as_str())).then_some(key.as_str())
        }
    })
}
