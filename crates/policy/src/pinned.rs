//! An approved catalogue, made ready for checking requests.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use jsonschema::Validator;
use scopewell_catalogue::{Catalogue, Template, text_fields, url_fields};
use scopewell_mcp::{ArgumentTypes, Section, only_reads};
use serde_json::{Map, Value, json};

use crate::exposure::Exposure;
use crate::input_schema::lenient_validator;
use crate::paths::is_path_name;

const MAX_PROMPT_ARGUMENT_CHARS: usize = 16_000;

pub struct Pinned {
    /// Each connection whose server offers just this shares it.
    pub catalogue: Arc<Catalogue>,
    pub digest: String,
    pub(crate) shapes: HashMap<(Section, String), Shape>,
    pub(crate) templates: Vec<Template>,
}

/// What a tool or prompt takes.
pub(crate) struct Shape {
    pub(crate) input: Result<Validator, String>,
    /// The places in its schema that `input` does not check.
    pub(crate) unchecked: Vec<String>,
    pub(crate) names: BTreeSet<String>,
    pub(crate) types: ArgumentTypes,
    /// Its schema provides for arguments that `names` lacks.
    pub(crate) is_open: bool,
    pub(crate) url_paths: Vec<String>,
    pub(crate) takes_text: bool,
    pub(crate) path_fields: Vec<String>,
    pub(crate) is_read_only: bool,
    pub(crate) exposure: Exposure,
}

impl Pinned {
    pub fn new(catalogue: Catalogue) -> Self {
        let shapes = [Section::Tools, Section::Prompts].into_iter().flat_map(|section| {
            let items = catalogue.items(section).iter();
            items.map(move |item| ((section, section.name_of(item).to_owned()), Shape::of(section, item)))
        });
        let templates = catalogue.items(Section::Templates).iter();
        Self {
            shapes: shapes.collect(),
            templates: templates.filter_map(|item| Section::Templates.name_of(item).parse().ok()).collect(),
            digest: catalogue.digest(),
            catalogue: Arc::new(catalogue),
        }
    }
}

impl Shape {
    fn of(section: Section, item: &Value) -> Self {
        let is_prompt = section == Section::Prompts;
        let schema = if is_prompt {
            prompt_schema(item)
        } else {
            item.get("inputSchema").filter(|schema| !schema.is_null()).cloned().unwrap_or(json!({}))
        };
        let openings = ["additionalProperties", "patternProperties", "$ref", "allOf", "anyOf", "oneOf", "if"];
        let (input, unchecked) = match lenient_validator(&schema) {
            Ok((validator, unchecked)) => (Ok(validator), unchecked),
            Err(cause) => (Err(cause), Vec::new()),
        };
        let properties = schema.get("properties").and_then(Value::as_object);
        let required = schema.get("required").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
        let names = properties.into_iter().flat_map(Map::keys).map(String::as_str).chain(required);
        let is_bare = properties.is_none() && schema.get("additionalProperties").is_none();
        let as_tool = json!({"inputSchema": schema});
        let texts = text_fields(&as_tool);
        Self {
            input,
            unchecked,
            types: ArgumentTypes::of(&schema),
            names: names.map(str::to_owned).collect(),
            // A prompt's unknown argument is left for its schema to refuse.
            is_open: is_prompt
                || is_bare
                || openings.iter().any(|key| schema.get(key).is_some_and(|value| value != false)),
            is_read_only: is_prompt || only_reads(item),
            exposure: if is_prompt { Exposure::PRIVATE } else { Exposure::of_tool(item) },
            url_paths: url_fields(&as_tool),
            takes_text: !texts.is_empty(),
            path_fields: texts.into_iter().filter(|(_, name)| is_path_name(name)).map(|(place, _)| place).collect(),
        }
    }
}

fn prompt_schema(prompt: &Value) -> Value {
    let arguments = || prompt.get("arguments").and_then(Value::as_array).into_iter().flatten();
    let name = |argument| Section::Prompts.name_of(argument);
    let text = json!({"type": "string", "maxLength": MAX_PROMPT_ARGUMENT_CHARS});
    let required = arguments().filter(|argument| argument.get("required") == Some(&Value::Bool(true)));
    json!({
        "properties": Value::from_iter(arguments().map(|argument| (name(argument), text.clone()))),
        "required": BTreeSet::from_iter(required.map(name)),
        "additionalProperties": false,
    })
}
