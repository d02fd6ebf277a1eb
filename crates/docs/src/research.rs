//! `search` and `fetch`, in the shape that ChatGPT's research modes expect. They are the usual tools under other names.

use std::sync::LazyLock;

use scopewell_gate::{Failure, NO_SUCH_PAGE};
use scopewell_mcp::{Content, Invocation, Reply};
use scopewell_scope::Tool;
use scopewell_store::Outcome;
use serde_json::{Map, Value, json};

use crate::envelope::{NOTICE, enclose, enclose_fields};
use crate::reading::Reading;
use crate::{get_page, tools};

const TOOLS: [(&str, Tool); 2] = [("search", Tool::SearchPages), ("fetch", Tool::GetPage)];
/// What joins a page's URI to the cursor of its next part. No URI has it.
const PART: &str = "?part=";

static DEFINITIONS: LazyLock<Map<String, Value>> =
    LazyLock::new(|| serde_json::from_str(include_str!("../tools/research.json")).unwrap_or_default());

/// A result in the research tools' shape.
struct Shaped {
    /// What comes from pages.
    fields: Value,
    notes: Vec<String>,
}

pub(crate) fn tool_named(name: &str) -> Option<Tool> {
    TOOLS.into_iter().find_map(|(known, tool)| (known == name).then_some(tool))
}

pub(crate) fn list(reading: &Reading<'_>) -> Vec<Value> {
    let usable = TOOLS.iter().filter(|(_, tool)| reading.access(*tool).is_some());
    usable.filter_map(|(name, _)| DEFINITIONS.get(*name)).cloned().collect()
}

/// The URI in an id, and the cursor if it has one.
pub(crate) fn split_id(id: &str) -> (&str, Option<&str>) {
    id.split_once(PART).map_or((id, None), |(uri, cursor)| (uri, Some(cursor)))
}

pub(crate) fn call(reading: &mut Reading<'_>, call: &Invocation) -> Result<Reply, Failure> {
    let tool = tool_named(&call.name).ok_or(Failure::UnknownTool(Outcome::NotFound))?;
    let shaped = if tool == Tool::SearchPages { search(reading, call) } else { fetch(reading, call) };
    let Shaped { fields, notes } = shaped.map_err(in_own_terms)?;
    let remarks = json!({"notice": NOTICE, "notes": (!notes.is_empty()).then_some(notes)});
    let structured_content = enclose_fields(&fields, &remarks).map_err(Failure::internal)?;
    Ok(Reply::ToolResult { content: [Content::Text { text: structured_content.get().to_owned() }], structured_content })
}

fn search(reading: &mut Reading<'_>, call: &Invocation) -> Result<Shaped, Failure> {
    let mut arguments = call.arguments.clone();
    if let Some(Value::Object(given)) = &mut arguments {
        given.entry("limit").or_insert(10.into());
        given.insert("brief".to_owned(), true.into());
    }
    let found = tools::search(reading, arguments.as_ref())?;
    let results = found.fields.results.iter().map(|hit| json!({"id": hit.uri, "title": hit.title, "url": hit.url}));
    Ok(Shaped { fields: json!({"results": Vec::from_iter(results)}), notes: found.notes })
}

fn fetch(reading: &mut Reading<'_>, call: &Invocation) -> Result<Shaped, Failure> {
    let mut arguments = call.arguments.clone();
    if let (Some(Value::Object(given)), Some((uri, cursor))) = (&mut arguments, call.text("id").map(split_id)) {
        given.remove("id");
        given.extend([("uri".to_owned(), uri.into()), ("cursor".to_owned(), cursor.into())]);
    }
    let found = tools::run(reading, Tool::GetPage, arguments.as_ref(), get_page::answer)?;
    let page = found.fields;
    let next = found.next_cursor.map(|cursor| format!("{}{PART}{cursor}", page.uri));
    let mut text = enclose(&page.text);
    if let Some(id) = &next {
        text.extend(["\nThere is more. Fetch the id ", id]);
    }
    let mut metadata =
        json!({"project": page.project, "version": page.version, "language": page.language, "next": next});
    if let Some(metadata) = metadata.as_object_mut().filter(|_| !page.pdf_pages.is_empty()) {
        metadata.insert("pdfPages".to_owned(), json!(page.pdf_pages));
    }
    let fields = json!({
        "id": page.uri, "title": page.title, "text": text, "url": page.url, "links": page.links, "metadata": metadata,
    });
    Ok(Shaped { fields, notes: found.notes })
}

/// A refusal names the usual tools and their arguments, which this endpoint does not have.
fn in_own_terms(failure: Failure) -> Failure {
    let Failure::Refused(outcome, detail, text) = failure else { return failure };
    let text = text.replace(NO_SUCH_PAGE, "No page has this id. Use an id exactly as search gave it.");
    Failure::Refused(outcome, detail, text.replace("\"uri\"", "\"id\"").replace("`uri`", "`id`"))
}
