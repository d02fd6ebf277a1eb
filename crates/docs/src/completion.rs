//! Completion of the template's and the prompts' arguments. Each needs the tool that would list the same names.

use scopewell_gate::Failure;
use scopewell_mcp::{Completion, Reference, Reply};
use scopewell_scope::{Scope, Tool};

use crate::prompts::Prompt;
use crate::reading::Reading;
use crate::resources::TEMPLATE;

/// MCP's own limit.
const MAX_VALUES: usize = 100;

pub(crate) fn complete(reading: &mut Reading<'_>, completion: &Completion) -> Result<Reply, Failure> {
    let parameter = completion.argument.as_str();
    let typed = completion.typed.as_str();
    let is_offered = match &completion.reference {
        Reference::Prompt { name } => Prompt::usable(reading, name).is_ok_and(|(prompt, _)| prompt.takes(parameter)),
        Reference::Template { uri } => {
            uri == TEMPLATE && reading.access(Tool::GetPage).is_some() && !matches!(parameter, "uri" | "from" | "to")
        }
        Reference::Unknown => false,
    };
    let parameter = if matches!(parameter, "from" | "to") { "version" } else { parameter };
    let access = reading
        .access(if matches!(parameter, "path" | "uri") { Tool::ListPages } else { Tool::ListProjects })
        .filter(|_| is_offered);
    let agrees = |scope: &Scope| {
        let chosen = |name| completion.context.get(name)?.as_str().filter(|chosen| !chosen.is_empty());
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
    Ok(Reply::completion(values, has_more))
}

fn names_of(scope: &Scope) -> [(&'static str, &str); 3] {
    [
        ("project", scope.project().as_str()),
        ("version", scope.version().as_str()),
        ("language", scope.language().as_str()),
    ]
}
