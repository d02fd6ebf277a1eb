//! Completion of the template's and the prompts' arguments. Each needs the tool that would list the same names.

use scopewell_scope::{Scope, Tool};
use serde_json::{Map, Value, json};

use super::Reading;
use super::prompts::Prompt;
use super::resources::TEMPLATE;
use crate::mcp::Failure;

/// MCP's own limit.
const MAX_VALUES: usize = 100;

pub(crate) fn complete(reading: &mut Reading<'_>, params: &Map<String, Value>) -> Result<Value, Failure> {
    let text = |field: &str, pointer: &str| params.get(field)?.pointer(pointer)?.as_str();
    let (Some(kind), Some(parameter), Some(typed)) =
        (text("ref", "/type"), text("argument", "/name"), text("argument", "/value"))
    else {
        return Err(Failure::InvalidParams("give `ref`, and an `argument` with its `name` and `value`"));
    };
    let is_offered = match kind {
        "ref/prompt" => Prompt::usable(reading, text("ref", "/name").unwrap_or_default())
            .is_ok_and(|(prompt, _)| prompt.takes(parameter)),
        _ => {
            text("ref", "/uri") == Some(TEMPLATE)
                && reading.access(Tool::GetPage).is_some()
                && !matches!(parameter, "uri" | "from" | "to")
        }
    };
    let parameter = if matches!(parameter, "from" | "to") { "version" } else { parameter };
    let access = reading
        .access(if matches!(parameter, "path" | "uri") { Tool::ListPages } else { Tool::ListProjects })
        .filter(|_| is_offered);
    let agrees = |scope: &Scope| {
        let chosen = |name| text("context", &format!("/arguments/{name}")).filter(|chosen| !chosen.is_empty());
        names_of(scope)
            .into_iter()
            .all(|(name, value)| name == parameter || chosen(name).is_none_or(|chosen| chosen == value))
    };
    let mut values = Vec::new();
    for scope in access.into_iter().flat_map(|access| access.scopes()).filter(agrees) {
        match parameter {
            "path" => values.extend(
                reading.open(scope)?.pages(typed, None, MAX_VALUES + 1).iter().map(|page| page.path.to_string()),
            ),
            "uri" if values.len() > MAX_VALUES => break,
            "uri" => {
                let open = reading.open(scope)?;
                let uris =
                    open.pages("", None, usize::MAX).into_iter().map(|page| open.scope().uri(&page.path).to_string());
                values.extend(uris.filter(|uri| uri.contains(typed)).take(MAX_VALUES + 1));
            }
            _ => values.extend(
                names_of(&scope)
                    .into_iter()
                    .filter(|&(name, value)| name == parameter && value.starts_with(typed))
                    .map(|(_, value)| value.to_owned()),
            ),
        }
    }
    values.sort();
    values.dedup();
    let has_more = values.len() > MAX_VALUES;
    values.truncate(MAX_VALUES);
    reading.event.results.extend(values.iter().filter(|_| parameter == "uri").cloned());
    Ok(json!({"completion": {"values": values, "hasMore": has_more}}))
}

fn names_of(scope: &Scope) -> [(&'static str, &str); 3] {
    [
        ("project", scope.project().as_str()),
        ("version", scope.version().as_str()),
        ("language", scope.language().as_str()),
    ]
}
