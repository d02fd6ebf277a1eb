//! Completions name only values that the caller could go on to use.

use scopewell_mcp::{Completion, Json, Reference, Section};
use serde_json::{Value, json};

use crate::decision::first_of;
use crate::schema::Schema;
use crate::{Judge, Permit, Refusal};

impl Judge<'_> {
    pub(crate) fn complete(self, completion: &Completion) -> Result<Permit, Refusal> {
        let Completion { reference, argument: name, typed, context } = completion;
        let (rules, names) = match reference {
            Reference::Prompt { name } => {
                let prompt = self.pinned.catalogue.named(Section::Prompts, name).first();
                let arguments = prompt.and_then(|prompt| prompt.get("arguments")?.as_array()).into_iter().flatten();
                let names = arguments.map(|argument| Section::Prompts.name_of(argument).to_owned()).collect();
                (self.rules_naming(Section::Prompts, name)?, names)
            }
            Reference::Template { uri } => {
                let template = self.pinned.templates.iter().find(|own| own.as_str() == uri);
                (self.rules_covering(uri)?, template.map(|own| own.names().to_vec()).unwrap_or_default())
            }
            Reference::Unknown => {
                return Err(Refusal::Invalid("`ref` must name a prompt or a resource template".to_owned()));
            }
        };
        let tries = rules.into_iter().map(|(number, rule)| {
            // A server would complete from folders that the caller may not see.
            if rule.paths.is_some() || self.own_denials().any(|denial| denial.hides_values(reference)) {
                return Err(Refusal::Forbidden("these values are not completed".to_owned()));
            }
            let mut known = context.clone();
            self.bind(rule, &mut known)?;
            let mut texts = known.values().map(|value| value.as_str().unwrap_or("..")).chain([typed.as_str()]);
            if rule.limited_values().next().is_some() && texts.any(|text| text.contains("..")) {
                return Err(Refusal::Forbidden("a value may not hold a dot segment".to_owned()));
            }
            if let Some(schema) = &rule.schema {
                // Without an earlier value, a server would complete from all that it could be.
                let mut earlier = names.iter().take_while(|own| *own != name);
                let is_open = earlier.any(|own| schema.names.contains(own) && !known.contains_key(own));
                if is_open || !admits_each(schema, known.clone().into_iter().filter(|(own, _)| own != name)) {
                    return Err(Refusal::Forbidden(
                        "`context` needs allowed values for the earlier arguments".to_owned(),
                    ));
                }
            }
            let argument = json!({"name": name, "value": typed});
            let params = [("ref", json!(reference)), ("argument", argument), ("context", json!({"arguments": known}))];
            Ok(Permit::new((number, rule), "completion/complete", params))
        });
        first_of(tries, Refusal::NoRule)
    }

    /// The server's answer to a permitted completion, without the values that the rule would refuse.
    pub fn sift_completions(self, permit: &Permit, answer: Json<'_>) -> Value {
        let name =
            permit.params.get("argument").and_then(|argument| argument.get("name")?.as_str()).unwrap_or_default();
        let is_usable = |value: &str| {
            self.rules.get(permit.rule).is_some_and(|rule| {
                rule.bind.get(name).is_none_or(|bound| bound.value(&self.principal) == value)
                    && (!rule.resource_arguments.iter().any(|own| own == name) || self.read(value).is_ok())
                    && rule.schema.iter().all(|schema| admits_each(schema, [(name.to_owned(), value.into())]))
            })
        };
        let values = answer.at(&["completion", "values"]).into_iter().flat_map(Json::items).filter_map(Json::as_text);
        json!({"completion": {"values": Vec::from_iter(values.filter(|value| is_usable(value)).take(100))}})
    }
}

/// The arguments are not complete yet, so only a fault inside one counts.
fn admits_each(schema: &Schema, arguments: impl IntoIterator<Item = (String, Value)>) -> bool {
    schema.validator.iter_errors(&schema.typed(arguments)).all(|error| error.instance_path().as_str().is_empty())
}
