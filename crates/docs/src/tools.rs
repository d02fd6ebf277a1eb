//! The tools' definitions, and the way from a call to its result.

use std::sync::LazyLock;

use scopewell_gate::{Failure, NO_SUCH_PAGE};
use scopewell_mcp::{Invocation, Reply};
use scopewell_scope::{Access, Tool};
use scopewell_store::Outcome;
use serde_json::Value;

use crate::arguments::{Arguments, Definition};
use crate::output::ToolOutput;
use crate::reading::Reading;
use crate::search_pages::SearchResults;
use crate::{get_page, listing, search_pages};

static SEARCH_PAGES: LazyLock<Definition> =
    LazyLock::new(|| Definition::from(include_str!("../tools/search_pages.json")));
static GET_PAGE: LazyLock<Definition> = LazyLock::new(|| Definition::from(include_str!("../tools/get_page.json")));
static LIST_PAGES: LazyLock<Definition> = LazyLock::new(|| Definition::from(include_str!("../tools/list_pages.json")));
static LIST_PROJECTS: LazyLock<Definition> =
    LazyLock::new(|| Definition::from(include_str!("../tools/list_projects.json")));

fn definition_of(tool: Tool) -> &'static Definition {
    match tool {
        Tool::SearchPages => &SEARCH_PAGES,
        Tool::GetPage => &GET_PAGE,
        Tool::ListPages => &LIST_PAGES,
        Tool::ListProjects => &LIST_PROJECTS,
    }
}

pub(crate) fn list(reading: &Reading<'_>) -> Vec<Value> {
    let usable = Tool::ALL.iter().filter(|&&tool| reading.access(tool).is_some());
    usable.map(|&tool| definition_of(tool).json.clone()).collect()
}

pub(crate) fn call(reading: &mut Reading<'_>, call: &Invocation) -> Result<Reply, Failure> {
    let tool: Tool = call.name.parse().map_err(|_| Failure::UnknownTool(Outcome::NotFound))?;
    let arguments = call.arguments.as_ref();
    match tool {
        Tool::SearchPages => search(reading, arguments)?.to_reply(),
        Tool::GetPage => run(reading, tool, arguments, get_page::answer)?.to_reply(),
        Tool::ListPages => run(reading, tool, arguments, listing::pages)?.to_reply(),
        Tool::ListProjects => run(reading, tool, arguments, listing::projects)?.to_reply(),
    }
}

/// What `search_pages` gives. A refusal that an agent could act on is [`Failure::Refused`].
pub fn search(reading: &mut Reading<'_>, arguments: Option<&Value>) -> Result<ToolOutput<SearchResults>, Failure> {
    run(reading, Tool::SearchPages, arguments, search_pages::answer)
}

pub(crate) fn run<Fields>(
    reading: &mut Reading<'_>,
    tool: Tool,
    arguments: Option<&Value>,
    answer: impl FnOnce(&mut Reading<'_>, Access<'_>, &Arguments<'_>) -> Result<ToolOutput<Fields>, Failure>,
) -> Result<ToolOutput<Fields>, Failure> {
    let access = reading.access(tool).ok_or(Failure::UnknownTool(Outcome::Denied))?;
    let arguments = Arguments::check(definition_of(tool), arguments)?;
    let mut output = answer(reading, access, &arguments).map_err(|failure| match failure {
        Failure::NoSuchPage(outcome) => Failure::Refused(outcome, "page", NO_SUCH_PAGE.to_owned()),
        other => other,
    })?;
    output.notes.extend(arguments.note_on_dropped());
    Ok(output)
}
