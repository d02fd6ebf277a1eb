use scopewell_page::language::guess_language;
use scopewell_scope::{Access, Language};
use scopewell_search::{Hit, search};
use serde_json::json;

use super::Reading;
use super::arguments::Arguments;
use super::reading::names;
use super::tools::{Answer, Budget, REPLY_BUDGET, Refusal};

const DEFAULT_LIMIT: usize = 5;

pub(super) fn answer(
    reading: &mut Reading<'_>,
    access: Access<'_>,
    arguments: &Arguments<'_>,
) -> Result<Answer, Refusal> {
    let query = arguments.text("query").unwrap_or_default();
    let guess = |offered: &[&Language]| guess_language(query, offered);
    let selections = reading.select(access, &arguments.selector()?, Some(&guess))?;

    let mut answer = Answer::default();
    let changed = selections.iter().filter(|selection| selection.changed_language);
    let mut changed: Vec<_> = changed.map(|selection| selection.scope.language().clone()).collect();
    changed.sort();
    changed.dedup();
    if !changed.is_empty() {
        let searched = names(changed.split_at(changed.len().min(5)).0);
        answer.notes.push(format!(
            "The language was changed to {searched} where you have no pages in the query's language. Asking in that language finds more."
        ));
    }

    let scopes: Vec<_> =
        selections.into_iter().map(|selection| reading.open_for(query, selection)).collect::<Result<_, _>>()?;
    let mut budget = Budget::of(REPLY_BUDGET);
    let mut results = Vec::new();
    for Hit { scope, page, heading, snippet } in
        search(&scopes, query, arguments.count("limit").unwrap_or(DEFAULT_LIMIT))
    {
        let uri = scope.uri(&page.path);
        let (url, uri) = (page.url.clone().or_else(|| reading.reader_url(&uri)), uri.to_string());
        let result = json!({
            "uri": uri,
            "project": scope.project(),
            "version": scope.version(),
            "language": scope.language(),
            "path": page.path,
            "title": page.title,
            "section": heading.map(|heading| &heading.anchor),
            "heading": heading.map(|heading| &heading.title),
            "snippet": snippet,
            "url": url,
        });
        if !budget.fits(&result) {
            answer.notes.push("The last results were left out to keep the reply short.".to_owned());
            break;
        }
        results.push(result);
        let gap = if results.len() == 1 { "" } else { "\n\n" };
        let section =
            heading.map(|heading| format!("\nsection: {} ({})", heading.anchor, heading.title)).unwrap_or_default();
        let url = url.map(|url| format!("\nurl: {url}")).unwrap_or_default();
        answer.data += &format!("{gap}{}. {}\nuri: {uri}{section}{url}\n{snippet}", results.len(), page.title);
        reading.event.results.push(uri);
    }
    if results.is_empty() {
        answer.notes.push("No page matches. Try other words, or browse with list_projects and list_pages.".to_owned());
    }
    answer.structured.insert("results".to_owned(), results.into());
    Ok(answer)
}
