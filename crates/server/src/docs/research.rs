//! `search` and `fetch`, in the shape that ChatGPT's research modes expect. They are the usual tools under other names.

use std::sync::LazyLock;

use scopewell_scope::Tool;
use scopewell_store::Outcome;
use serde_json::{Map, Value, json};

use super::Reading;
use super::envelope::{NOTICE, enclose};
use crate::mcp::{Failure, NO_SUCH_PAGE};

pub(crate) const RESEARCH_TOOLS: [(&str, Tool); 2] = [("search", Tool::SearchPages), ("fetch", Tool::GetPage)];
/// What joins a page's URI to the cursor of its next part. No URI has it.
const PART: &str = "?part=";

static DEFINITIONS: LazyLock<Map<String, Value>> =
    LazyLock::new(|| serde_json::from_str(include_str!("../../tools/research.json")).unwrap_or_default());

pub(crate) fn list_research_tools(reading: &Reading<'_>) -> Value {
    let usable = RESEARCH_TOOLS.iter().filter(|(_, tool)| reading.access(*tool).is_some());
    json!({"tools": usable.filter_map(|(name, _)| DEFINITIONS.get(*name)).collect::<Vec<_>>()})
}

/// The URI in an id, and the cursor if it has one.
pub(crate) fn split_id(id: &str) -> (&str, Option<&str>) {
    id.split_once(PART).map_or((id, None), |(uri, cursor)| (uri, Some(cursor)))
}

pub(crate) fn call_research_tool(
    reading: &mut Reading<'_>,
    name: &str,
    arguments: Option<&Value>,
) -> Result<Value, Failure> {
    let (_, tool) =
        RESEARCH_TOOLS.into_iter().find(|(known, _)| *known == name).ok_or(Failure::UnknownTool(Outcome::NotFound))?;
    let mut arguments = arguments.cloned().unwrap_or(json!({}));
    if let Some(given) = arguments.as_object_mut() {
        match (
            tool,
            given.get("id").and_then(Value::as_str).map(split_id).map(|(uri, cursor)| (json!(uri), json!(cursor))),
        ) {
            (Tool::GetPage, Some((uri, cursor))) => {
                given.remove("id");
                given.extend([("uri".to_owned(), uri), ("cursor".to_owned(), cursor)]);
            }
            (Tool::SearchPages, _) => _ = given.entry("limit").or_insert(10.into()),
            _ => {}
        }
    }
    let result = super::call_tool(reading, tool.as_str(), Some(&arguments))?;
    let Some(found) = result.get("structuredContent") else { return Ok(in_own_terms(result)) };
    let text = |name| found.get(name).and_then(Value::as_str);
    let cited = |page: &Value| json!({"id": page.get("uri"), "title": page.get("title"), "url": page.get("url")});
    let shaped = match found.get("results").and_then(Value::as_array) {
        Some(hits) => {
            json!({"results": Vec::from_iter(hits.iter().map(cited)), "notice": NOTICE, "notes": found.get("notes")})
        }
        None => {
            let next = text("uri").zip(text("nextCursor")).map(|(uri, cursor)| format!("{uri}{PART}{cursor}"));
            let more = next.as_ref().map(|id| format!("\nThere is more. Fetch the id {id}")).unwrap_or_default();
            json!({
                "id": text("uri"), "title": text("title"), "text": enclose(text("text").unwrap_or_default()) + &more, "url": text("url"),
                "metadata": {"project": text("project"), "version": text("version"), "language": text("language"), "next": next},
                "notes": found.get("notes"),
            })
        }
    };
    Ok(json!({"content": [{"type": "text", "text": shaped.to_string()}], "structuredContent": shaped}))
}

/// An error result names the usual tools and their arguments, which this endpoint does not have.
fn in_own_terms(mut refusal: Value) -> Value {
    if let Some(Value::String(text)) = refusal.pointer_mut("/content/0/text") {
        *text = text
            .replace(NO_SUCH_PAGE, "No page has this id. Use an id exactly as search gave it.")
            .replace("\"uri\"", "\"id\"")
            .replace("`uri`", "`id`");
    }
    refusal
}
