use scopewell_gate::Failure;
use scopewell_page::language::guess_language;
use scopewell_scope::{Access, Language, PagePath, PageUri, Project, Version};
use scopewell_search::{Hit, search};
use serde::{Deserialize, Serialize};

use crate::arguments::Arguments;
use crate::output::{Budget, REPLY_BUDGET, ToolOutput};
use crate::reading::{Reading, names};

const DEFAULT_LIMIT: usize = 5;

/// The best first.
#[derive(Default, Serialize, Deserialize)]
pub struct SearchResults {
    pub results: Vec<SearchHit>,
}

/// A page that was found, with its best section.
#[derive(Serialize, Deserialize)]
pub struct SearchHit {
    pub uri: PageUri,
    project: Project,
    version: Version,
    language: Language,
    pub path: PagePath,
    pub title: String,
    /// The heading's anchor.
    pub section: Option<String>,
    pub heading: Option<String>,
    pub snippet: String,
    pub url: Option<String>,
}

pub(crate) fn answer(
    reading: &mut Reading<'_>,
    access: Access<'_>,
    arguments: &Arguments<'_>,
) -> Result<ToolOutput<SearchResults>, Failure> {
    let query = arguments.text("query").unwrap_or_default();
    let guess = |offered: &[&Language]| guess_language(query, offered);
    let selections = reading.select(access, &arguments.selector()?, Some(&guess))?;

    let mut output = ToolOutput::new(SearchResults::default());
    let changed = selections.iter().filter(|selection| selection.changed_language);
    let mut changed: Vec<_> = changed.map(|selection| selection.scope.language().clone()).collect();
    changed.sort();
    changed.dedup();
    changed.truncate(5);
    if !changed.is_empty() {
        output.notes.push(format!(
            "The language was changed to {} where you have no pages in the query's language. Asking in that language finds more.",
            names(&changed)
        ));
    }

    let scopes: Vec<_> =
        selections.into_iter().map(|selection| reading.open_for(query, selection)).collect::<Result<_, _>>()?;
    let mut budget = Budget(REPLY_BUDGET);
    let results = &mut output.fields.results;
    let limit = arguments.count("limit").unwrap_or(DEFAULT_LIMIT);
    for hit in search(&scopes, query, limit).map_err(Failure::internal)? {
        let section = hit.heading().map(|heading| heading.anchor.clone());
        let heading = hit.heading().map(|heading| heading.title.clone());
        let Hit { scope, page, snippet, .. } = hit;
        let uri = scope.uri(&page.path);
        let PageUri { project, version, language, path } = uri.clone();
        let url = page.url.clone().or_else(|| reading.reader_url(&uri));
        let hit = SearchHit {
            uri,
            project,
            version,
            language,
            path,
            title: page.title.clone(),
            section,
            heading,
            snippet,
            url,
        };
        if !budget.fits(&hit) {
            output.notes.push("The last results were left out to keep the reply short.".to_owned());
            break;
        }
        let uri = hit.uri.to_string();
        let gap = if results.is_empty() { "" } else { "\n\n" };
        output.data += &format!("{gap}{}. {}\nuri: {uri}\n", results.len() + 1, hit.title);
        if let (Some(anchor), Some(heading)) = (&hit.section, &hit.heading) {
            output.data.extend(["section: ", anchor, " (", heading, ")\n"]);
        }
        if let Some(url) = &hit.url {
            output.data.extend(["url: ", url, "\n"]);
        }
        output.data += &hit.snippet;
        reading.event.results.push(uri);
        results.push(hit);
    }
    if results.is_empty() {
        output.notes.push("No page matches. Try other words, or browse with list_projects and list_pages.".to_owned());
    }
    Ok(output)
}
