//! `answer_from_docs`: the best section of each of the best pages.

use scopewell_gate::Failure;
use scopewell_page::language::guess_language;
use scopewell_scope::{Access, Language, Selector};
use scopewell_search::{Hit, search};

use super::{Arguments, DATA_BUDGET, Reading, quote};

const PAGES: usize = 5;

pub(super) fn sections(
    reading: &mut Reading<'_>,
    access: Access<'_>,
    arguments: &Arguments<'_>,
) -> Result<String, Failure> {
    let question = arguments.text("question").unwrap_or_default();
    let selector = Selector {
        project: arguments.name("project")?,
        version: arguments.name("version")?,
        language: arguments.name("language")?,
    };
    let selections =
        reading.select(access, &selector, Some(&|offered: &[&Language]| guess_language(question, offered)))?;
    let scopes: Vec<_> =
        selections.into_iter().map(|selection| reading.open_for(question, selection)).collect::<Result<_, _>>()?;
    let hits = search(&scopes, question, PAGES).map_err(Failure::internal)?;
    let sections = hits.iter().map(|hit| {
        let Hit { scope, page, .. } = hit;
        let uri = scope.uri(&page.path);
        let section = hit.heading().and_then(|heading| page.text.get(page.section(&heading.anchor)?));
        reading.event.results.push(uri.to_string());
        quote(&uri, page, section.unwrap_or(&page.text), DATA_BUDGET / PAGES)
    });
    Ok(sections.collect::<Vec<_>>().join("\n\n"))
}
