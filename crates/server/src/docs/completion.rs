//! Completion of the template's parameters. Each needs the tool that would list the same names.

use scopewell_scope::{Scope, Tool};
use serde_json::{Map, Value, json};

use super::Reading;
use super::resources::TEMPLATE;
use crate::mcp::Failure;

/// MCP's own limit.
const MAX_VALUES: usize = 100;

pub(crate) fn complete(reading: &mut Reading<'_>, params: &Map<String, Value>) -> Result<Value, Failure> {
    let text = |field: &str, pointer: &str| params.get(field)?.pointer(pointer)?.as_str();
    let (Some(_), Some(parameter), Some(typed)) =
        (text("ref", "/type"), text("argument", "/name"), text("argument", "/value"))
    else {
        return Err(Failure::InvalidParams("give `ref`, and an `argument` with its `name` and `value`"));
    };
    let tool = if parameter == "path" { Tool::ListPages } else { Tool::ListProjects };
    let access =
        reading.access(Tool::GetPage).and(reading.access(tool)).filter(|_| text("ref", "/uri") == Some(TEMPLATE));

    let agrees = |scope: &Scope| {
        names_of(scope).into_iter().all(|(name, value)| {
            name == parameter || text("context", &format!("/arguments/{name}")).is_none_or(|chosen| chosen == value)
        })
    };
    let projects = access.into_iter().flat_map(|access| access.projects());
    let mut values = Vec::new();
    for scope in projects.flat_map(|project| project.versions).flat_map(|version| version.scopes).filter(agrees) {
        if parameter == "path" {
            let open = reading.open(scope)?;
            values.extend(open.pages(typed, None, MAX_VALUES + 1).iter().map(|page| page.path.to_string()));
        } else {
            let named =
                names_of(&scope).into_iter().filter(|&(name, value)| name == parameter && value.starts_with(typed));
            values.extend(named.map(|(_, value)| value.to_owned()));
        }
    }
    values.sort();
    values.dedup();
    let has_more = values.len() > MAX_VALUES;
    values.truncate(MAX_VALUES);
    Ok(json!({"completion": {"values": values, "hasMore": has_more}}))
}

fn names_of(scope: &Scope) -> [(&'static str, &str); 3] {
    [
        ("project", scope.project().as_str()),
        ("version", scope.version().as_str()),
        ("language", scope.language().as_str()),
    ]
}
