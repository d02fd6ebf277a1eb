//! The ways to a page: as a resource, through a tool, or through a prompt.

use std::collections::BTreeMap;

use regex::Captures;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::rules::{self, Rule};

pub(crate) type Values = BTreeMap<String, String>;

crate::patterns! {
    PLACEHOLDER = r"\{([A-Za-z_]\w*)\}";
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SafeCall {
    pub(crate) name: String,
    #[serde(default)]
    pub(crate) arguments: Map<String, Value>,
}

#[derive(Clone, Copy)]
pub(crate) enum Route<'p> {
    Resource,
    Tool(&'p SafeCall),
    Prompt(&'p SafeCall),
}

impl Route<'_> {
    pub(crate) fn request(self, values: &Values) -> (&'static str, Value) {
        let call =
            |call: &SafeCall| json!({"name": call.name, "arguments": filled(&call.arguments.clone().into(), values)});
        match self {
            Self::Resource => ("resources/read", json!({"uri": values.get("uri")})),
            Self::Tool(tool) => ("tools/call", call(tool)),
            Self::Prompt(prompt) => ("prompts/get", call(prompt)),
        }
    }

    pub(crate) fn placeholders(self) -> Vec<String> {
        let (Self::Tool(call) | Self::Prompt(call)) = self else { return vec!["uri".to_owned()] };
        PLACEHOLDER
            .captures_iter(&json!(call.arguments).to_string())
            .map(|found| found.extract::<1>().1[0].to_owned())
            .collect()
    }

    pub(crate) fn can_be_filled(self, values: &Values) -> bool {
        self.placeholders().iter().all(|name| values.contains_key(name))
    }

    pub(crate) fn takes(self, placeholder: &str) -> bool {
        self.placeholders().iter().any(|own| own == placeholder)
    }

    pub(crate) fn scope_rule(self) -> Rule {
        match self {
            Self::Resource => rules::RESOURCE_SCOPE,
            Self::Tool(_) => rules::TOOL_SCOPE,
            Self::Prompt(_) => rules::PROMPT_SCOPE,
        }
    }
}

impl std::fmt::Display for Route<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Resource => formatter.write_str("resources/read"),
            Self::Tool(tool) => write!(formatter, "the tool {}", tool.name),
            Self::Prompt(prompt) => write!(formatter, "the prompt {}", prompt.name),
        }
    }
}

pub(crate) fn fill(text: &str, values: &Values) -> String {
    let value = |found: &Captures<'_>| {
        values.get(found.extract::<1>().1[0]).cloned().unwrap_or_else(|| found.get_match().as_str().to_owned())
    };
    PLACEHOLDER.replace_all(text, value).into_owned()
}

fn filled(value: &Value, values: &Values) -> Value {
    match value {
        Value::String(text) => fill(text, values).into(),
        Value::Array(items) => items.iter().map(|item| filled(item, values)).collect(),
        Value::Object(fields) => fields.iter().map(|(name, field)| (name.clone(), filled(field, values))).collect(),
        other => other.clone(),
    }
}

pub(crate) fn with(values: &Values, name: &str, value: &str) -> Values {
    values.clone().into_iter().chain([(name.to_owned(), value.to_owned())]).collect()
}
