//! A call's arguments against the pinned schema and one rule. What was checked is what is forwarded.

use jsonschema::Validator;
use scopewell_mcp::{Invocation, JsonText, Section};
use scopewell_scope::{names_scope, plain_name};
use serde_json::{Map, Value};

use crate::argument_paths::{folded, rewrite};
use crate::credentials::{Scrubber, Treatment};
use crate::denial::Denial;
use crate::pinned::Shape;
use crate::rule::Confirmation;
use crate::uri::url_at;
use crate::{Judge, Permit, Refusal, Rule};

impl Judge<'_> {
    pub(crate) fn check_arguments(
        self,
        (number, rule): (usize, &Rule),
        section: Section,
        shape: &Shape,
        invocation: &Invocation,
    ) -> Result<Permit, Refusal> {
        let mut arguments = match &invocation.arguments {
            None | Some(Value::Null) => Map::new(),
            Some(Value::Object(given)) => given.clone(),
            Some(_) => return Err(Refusal::Invalid("`arguments` must be an object".to_owned())),
        };
        let dropped = drop_unknown(&mut arguments, shape)?;
        let confirmation = rule.confirm.unwrap_or(Confirmation::from(!shape.is_read_only));
        // What was dropped may have been meant to hold a write back, as `dry_run` is.
        if !dropped.is_empty() && (confirmation != Confirmation::None || !shape.is_read_only) {
            let names = dropped.join("`, `");
            return Err(Refusal::Invalid(format!("this tool does not take `{names}`, so the call was not made")));
        }
        shape.types.unquote(&mut arguments);
        self.bind(rule, &mut arguments)?;

        let mut arguments = Value::from(arguments);
        treat_credentials(rule.credentials_in_arguments, &mut arguments)?;
        let is_about_paths =
            |denial: &&Denial| !denial.paths.is_empty() && denial.names(section, &invocation.name, shape.is_read_only);
        let denials: Vec<_> = self.own_denials().filter(is_about_paths).collect();
        self.confine_arguments(rule, &denials, shape, &mut arguments)?;
        let mut uris = Vec::new();
        for path in &rule.resource_arguments {
            let refusal = || Refusal::Forbidden(format!("`{path}` must be the URI of a resource that you may read"));
            if !arguments.get(path).is_some_and(names_something) {
                return Err(refusal());
            }
            rewrite(&mut arguments, path, &mut |uri| {
                uris.append(&mut self.read(uri).ok()?.uris);
                uris.last().cloned()
            })
            .ok_or_else(refusal)?;
        }
        if let Some(hosts) = &rule.hosts {
            for path in
                shape.url_paths.iter().chain(&rule.url_arguments).filter(|path| !rule.resource_arguments.contains(path))
            {
                rewrite(&mut arguments, path, &mut |text| url_at(hosts, text)).ok_or_else(|| {
                    let hosts: Vec<_> = hosts.iter().map(ToString::to_string).collect();
                    Refusal::Forbidden(format!("`{path}` must be a URL at one of: {}", hosts.join(", ")))
                })?;
            }
        }

        let input =
            shape.input.as_ref().map_err(|_| Refusal::Forbidden("its input schema cannot be checked".to_owned()))?;
        conforms(input, &arguments).map_err(Refusal::Invalid)?;
        if let Some((schema, fields)) = rule.schema.as_ref().zip(arguments.as_object()) {
            conforms(&schema.validator, &schema.typed(fields.clone())).map_err(Refusal::Forbidden)?;
        }
        let method = if section == Section::Tools { "tools/call" } else { "prompts/get" };
        let params = [("name", invocation.name.as_str().into()), ("arguments", arguments)];
        let exposure = rule.exposure(shape.exposure);
        Ok(Permit { confirmation, exposure, dropped, uris, ..Permit::new((number, rule), method, params) })
    }

    /// Fills in each bound argument, and refuses another value for it.
    pub(crate) fn bind(self, rule: &Rule, arguments: &mut Map<String, Value>) -> Result<(), Refusal> {
        rule.bind.iter().try_for_each(|(name, bound)| {
            let own = bound.value(&self.principal);
            match arguments.insert(name.clone(), own.into()) {
                Some(given) if given != own && !given.is_null() => {
                    Err(Refusal::Forbidden(format!("`{name}` comes from your credential, so leave it out")))
                }
                _ => Ok(()),
            }
        })
    }
}

fn treat_credentials(treatment: Treatment, arguments: &mut Value) -> Result<(), Refusal> {
    if treatment == Treatment::Pass {
        return Ok(());
    }
    match Scrubber::of_found(JsonText::of(arguments).json()) {
        Some(found) if found.is_empty() => {}
        Some(found) if treatment == Treatment::Redact => found.scrub_value(arguments),
        _ => {
            return Err(Refusal::Forbidden(
                "an argument holds what looks like a credential, so leave that out".to_owned(),
            ));
        }
    }
    Ok(())
}

/// A server may take null or an empty list to mean its default, or everything.
fn names_something(argument: &Value) -> bool {
    match argument {
        Value::String(_) => true,
        Value::Array(items) => !items.is_empty() && items.iter().all(names_something),
        _ => false,
    }
}

fn drop_unknown(arguments: &mut Map<String, Value>, shape: &Shape) -> Result<Vec<String>, Refusal> {
    let is_twin = |name: &str| shape.names.iter().any(|own| folded(own) == folded(name));
    let is_unknown = |name: &String| !shape.names.contains(name) && (!shape.is_open || is_twin(name));
    let unknown: Vec<_> = arguments.keys().filter(|name| is_unknown(name)).collect();
    if let Some(name) = unknown.iter().find(|name| names_scope(name)) {
        return Err(Refusal::Forbidden(format!(
            "your credential alone decides `{}`, so leave it out",
            plain_name(name)
        )));
    }
    let dropped = unknown.into_iter().take(16).map(|name| plain_name(name)).collect();
    arguments.retain(|name, _| !is_unknown(name));
    Ok(dropped)
}

fn conforms(schema: &Validator, arguments: &Value) -> Result<(), String> {
    schema.validate(arguments).map_err(|error| {
        let name = format!("`{}`", plain_name(error.instance_path().as_str().trim_start_matches('/')));
        error
            .masked_with(if name == "``" { "the input".to_owned() } else { name })
            .to_string()
            .chars()
            .take(500)
            .collect()
    })
}
