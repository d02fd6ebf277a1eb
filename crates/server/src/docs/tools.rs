//! The tools' definitions, and the way from a call to its result.

use std::sync::LazyLock;

use jsonschema::Validator;
use scopewell_scope::Tool;
use scopewell_store::Outcome;
use serde_json::{Map, Value, json};

use super::arguments::Arguments;
use super::envelope::{NOTICE, enclose};
use super::{Reading, get_page, listing, search_pages};
use crate::mcp::{Failure, NO_SUCH_PAGE};

/// What a tool may put in each form of its reply. Notices and notes fit in what is left of 24,000 bytes.
pub(super) const REPLY_BUDGET: usize = 21_000;

pub(super) struct Definition {
    pub(super) json: Value,
    pub(super) input: Validator,
}

#[derive(Default)]
pub(super) struct Answer {
    pub(super) structured: Map<String, Value>,
    /// All that comes from pages or their names. It is sent inside a delimiter.
    pub(super) data: String,
    /// The server's own remarks on the request.
    pub(super) notes: Vec<String>,
    pub(super) next_cursor: Option<String>,
}

pub(super) enum Refusal {
    /// An error result, which the agent reads and can act on. Only `text` is sent.
    Explained {
        outcome: Outcome,
        detail: &'static str,
        text: String,
    },
    Failed(Failure),
}

static SEARCH_PAGES: LazyLock<Definition> =
    LazyLock::new(|| Definition::from(include_str!("../../tools/search_pages.json")));
static GET_PAGE: LazyLock<Definition> = LazyLock::new(|| Definition::from(include_str!("../../tools/get_page.json")));
static LIST_PAGES: LazyLock<Definition> =
    LazyLock::new(|| Definition::from(include_str!("../../tools/list_pages.json")));
static LIST_PROJECTS: LazyLock<Definition> =
    LazyLock::new(|| Definition::from(include_str!("../../tools/list_projects.json")));

pub(crate) fn list_tools(reading: &Reading<'_>) -> Value {
    let usable = Tool::ALL.iter().filter(|&&tool| reading.access(tool).is_some());
    json!({"tools": usable.map(|&tool| &Definition::of(tool).json).collect::<Vec<_>>()})
}

pub(crate) fn call_tool(reading: &mut Reading<'_>, name: &str, arguments: Option<&Value>) -> Result<Value, Failure> {
    let tool: Tool = name.parse().map_err(|_| Failure::UnknownTool(Outcome::NotFound))?;
    let access = reading.access(tool).ok_or(Failure::UnknownTool(Outcome::Denied))?;
    let answer = Arguments::check(Definition::of(tool), arguments).and_then(|arguments| {
        let mut answer = match tool {
            Tool::SearchPages => search_pages::answer(reading, access, &arguments),
            Tool::GetPage => get_page::answer(reading, access, &arguments),
            Tool::ListPages => listing::pages(reading, access, &arguments),
            Tool::ListProjects => listing::projects(access, &arguments),
        }?;
        answer.notes.extend(arguments.note_on_dropped());
        Ok(answer)
    });
    let (outcome, detail, text) = match answer {
        Ok(answer) => return Ok(answer.into_result()),
        Err(Refusal::Explained { outcome, detail, text }) => (outcome, detail, text),
        Err(Refusal::Failed(Failure::NoSuchPage(outcome))) => (outcome, "page", NO_SUCH_PAGE.to_owned()),
        Err(Refusal::Failed(failure)) => return Err(failure),
    };
    (reading.event.outcome, reading.event.detail) = (outcome, Some(detail.to_owned()));
    Ok(json!({"content": [{"type": "text", "text": text}], "isError": true}))
}

/// For a person: the structured result of `search_pages`, or what its agent would be told instead.
pub(crate) fn search(reading: &mut Reading<'_>, arguments: &Value) -> Result<Result<Value, String>, Failure> {
    let mut result = match call_tool(reading, Tool::SearchPages.as_str(), Some(arguments)) {
        Err(failure @ Failure::UnknownTool(_)) => {
            failure.record_in(reading.event);
            return Ok(Err("That key may not search.".to_owned()));
        }
        result => result?,
    };
    let refusal = result.pointer("/content/0/text").and_then(Value::as_str).unwrap_or_default().to_owned();
    Ok(result.get_mut("structuredContent").map(Value::take).ok_or(refusal))
}

impl Definition {
    fn of(tool: Tool) -> &'static Self {
        match tool {
            Tool::SearchPages => &SEARCH_PAGES,
            Tool::GetPage => &GET_PAGE,
            Tool::ListPages => &LIST_PAGES,
            Tool::ListProjects => &LIST_PROJECTS,
        }
    }

    #[expect(clippy::expect_used, reason = "the definitions are compiled in, and the tests call every tool")]
    fn from(source: &str) -> Self {
        let json: Value = serde_json::from_str(source).expect("valid JSON");
        let input =
            jsonschema::draft202012::new(json.get("inputSchema").expect("an input schema")).expect("a valid schema");
        Self { json, input }
    }
}

impl Answer {
    fn into_result(self) -> Value {
        let Self { structured: fields, data, notes, next_cursor } = self;
        let mut text = enclose(&data);
        notes.iter().for_each(|note| text.extend(["\n", note]));
        let mut structured = Map::from_iter([("notice".to_owned(), NOTICE.into())]);
        structured.extend((!notes.is_empty()).then(|| ("notes".to_owned(), notes.into())));
        structured.extend(fields);
        if let Some(cursor) = next_cursor {
            text.extend(["\nThere is more. Call again with cursor \"", &cursor, "\"."]);
            structured.insert("nextCursor".to_owned(), cursor.into());
        }
        let content = Map::from_iter([("type".to_owned(), "text".into()), ("text".to_owned(), text.into())]);
        Map::from_iter([
            ("content".to_owned(), vec![content].into()),
            ("structuredContent".to_owned(), structured.into()),
        ])
        .into()
    }
}

impl Refusal {
    pub(super) fn invalid(text: impl Into<String>) -> Self {
        Self::Explained { outcome: Outcome::Invalid, detail: "arguments", text: text.into() }
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

/// What is left of a reply's budget. A list's text form is never longer than its JSON, so JSON is what is counted.
pub(super) struct Budget(usize);

impl Budget {
    pub(super) fn of(bytes: usize) -> Self {
        Self(bytes)
    }

    /// Takes room for one more item of a list, if there is any.
    pub(super) fn fits(&mut self, item: &impl serde::Serialize) -> bool {
        let left = self.0.checked_sub(json_bytes(item) + 1);
        self.0 = left.unwrap_or(0);
        left.is_some()
    }
}

pub(super) fn json_bytes(value: &impl serde::Serialize) -> usize {
    serde_json::to_vec(value).map_or(REPLY_BUDGET, |json| json.len())
}
