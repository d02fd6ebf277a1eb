//! Two tools that stand in for a long list: one finds a tool, and the other runs it.

use std::collections::BTreeSet;

use scopewell_gate::Failure;
use scopewell_mcp::{Invocation, JsonText, Reply, Section};
use scopewell_search::best_described;
use serde_json::{Value, json};

use crate::SEPARATOR;

pub(crate) const SEARCH: &str = "search_tools";
pub(crate) const CALL: &str = "call_tool";
const DEFINITIONS: [&str; 2] = [include_str!("../tools/search_tools.json"), include_str!("../tools/call_tool.json")];
const MAX_QUERY_CHARS: usize = 500;
const USUAL_HITS: u64 = 5;
const MAX_HITS: u64 = 20;

/// In place of `tools`. A model is told which servers there are, or it would not know to search.
pub(crate) fn definitions(tools: &[Value]) -> Vec<Value> {
    let mut definitions: Vec<Value> = DEFINITIONS.iter().filter_map(|text| serde_json::from_str(text).ok()).collect();
    let servers: BTreeSet<_> =
        tools.iter().filter_map(|tool| Some(Section::Tools.name_of(tool).split_once(SEPARATOR)?.0)).collect();
    if let Some(Value::String(description)) = definitions.first_mut().and_then(|search| search.get_mut("description")) {
        *description += &format!(" The servers are {}.", Vec::from_iter(servers).join(", "));
    }
    definitions
}

/// Ranks the caller's own `tools`, so no other has any part in a score.
pub(crate) fn search(call: &Invocation, tools: &[Value]) -> Result<Reply, Failure> {
    let query = call.text("query").filter(|query| query.chars().count() <= MAX_QUERY_CHARS);
    let query =
        query.ok_or_else(|| Failure::invalid(format!("Give a `query` of at most {MAX_QUERY_CHARS} characters.")))?;
    let limit = match call.arguments.as_ref().and_then(|arguments| arguments.get("limit")) {
        None | Some(Value::Null) => Some(USUAL_HITS),
        Some(limit) => limit.as_u64().or_else(|| limit.as_str()?.parse().ok()),
    };
    let limit = limit.filter(|limit| (1..=MAX_HITS).contains(limit));
    let limit = limit.ok_or_else(|| Failure::invalid(format!("`limit` is a number from 1 to {MAX_HITS}.")))?;

    let described: Vec<_> = tools.iter().map(|tool| (Section::Tools.name_of(tool), description_of(tool))).collect();
    let best = best_described(query, &described).into_iter().take(limit as usize);
    let mut found = json!({"tools": Vec::from_iter(best.filter_map(|place| tools.get(place)))});
    if let Some(fields) = found.as_object_mut().filter(|fields| fields.get("tools") == Some(&json!([]))) {
        fields.insert("note".to_owned(), "No tool matches. Try other words, or a server's name.".into());
    }
    let result = json!({"content": [{"type": "text", "text": found.to_string()}], "structuredContent": found});
    Ok(Reply::Relayed(JsonText::of(&result)))
}

/// The name and the arguments inside a `call_tool`. Anything beside them may be a misplaced argument, such as `dry_run`.
pub(crate) fn inner_call(call: &Invocation) -> Option<(&str, Option<Value>)> {
    let fields = call.arguments.as_ref()?.as_object()?;
    let arguments = fields.get("arguments").cloned();
    fields.keys().all(|key| key == "name" || key == "arguments").then_some((call.text("name")?, arguments))
}

fn description_of(tool: &Value) -> String {
    let texts =
        ["/title", "/annotations/title", "/description"].map(|place| tool.pointer(place).and_then(Value::as_str));
    let properties = tool.pointer("/inputSchema/properties").and_then(Value::as_object);
    let arguments = properties.into_iter().flatten().map(|(name, _)| name.as_str());
    Vec::from_iter(texts.into_iter().flatten().chain(arguments)).join("\n")
}
