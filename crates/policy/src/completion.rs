//! Completions name only values that the caller could go on to use.

use scopewell_catalogue::Section;
use serde_json::{Map, Value, json};

use crate::decision::first_of;
use crate::{Judge, Permit, Refusal};

impl Judge<'_> {
    pub(crate) fn complete(self, params: &Map<String, Value>) -> Result<Permit, Refusal> {
        let text = |outer: &str, inner: &str| params.get(outer)?.get(inner)?.as_str();
        let (rules, reference) = match (text("ref", "type"), text("ref", "name"), text("ref", "uri")) {
            (Some(kind @ "ref/prompt"), Some(name), _) => {
                (self.rules_naming(Section::Prompts, name)?, json!({"type": kind, "name": name}))
            }
            (Some(kind @ "ref/resource"), _, Some(uri)) => {
                (self.rules_covering(uri)?, json!({"type": kind, "uri": uri}))
            }
            _ => return Err(Refusal::Invalid("`ref` must name a prompt or a resource template".to_owned())),
        };
        let (name, value) = text("argument", "name")
            .zip(text("argument", "value"))
            .ok_or_else(|| Refusal::Invalid("`argument` needs a name and a value".to_owned()))?;
        let known = params.get("context").and_then(|context| context.get("arguments")?.as_object());
        let tries = rules.into_iter().map(|(number, rule)| {
            let mut known = known.cloned().unwrap_or_default();
            self.bind(rule, &mut known)?;
            let mut texts = known.values().map(|value| value.as_str().unwrap_or("..")).chain([value]);
            if !rule.bind.is_empty() && texts.any(|text| text.contains("..")) {
                return Err(Refusal::Forbidden("a value may not hold a dot segment".to_owned()));
            }
            let argument = json!({"name": name, "value": value});
            Ok(Permit::new(number, json!({"ref": reference, "argument": argument, "context": {"arguments": known}})))
        });
        first_of(tries, Refusal::NoRule)
    }

    /// The server's answer to a permitted completion, without the values that the rule would refuse.
    pub fn sift_completions(self, permit: &Permit, answer: &Value) -> Value {
        let name = permit.params.pointer("/argument/name").and_then(Value::as_str).unwrap_or_default();
        let is_usable = |value: &&str| {
            self.rules.get(permit.rule).is_some_and(|rule| {
                let arguments = json!({name: value});
                let mut errors = rule.schema.iter().flat_map(|schema| schema.0.iter_errors(&arguments));
                rule.bind.get(name).is_none_or(|bound| bound.value(&self.principal) == *value)
                    && (!rule.resource_arguments.iter().any(|own| own == name) || self.read(value).is_ok())
                    && errors.all(|error| error.instance_path().as_str().is_empty())
            })
        };
        let values = answer.pointer("/completion/values").and_then(Value::as_array).into_iter().flatten();
        json!({"completion": {"values": Vec::from_iter(values.filter_map(Value::as_str).filter(is_usable).take(100))}})
    }
}
