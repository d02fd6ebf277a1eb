//! `list_pages` and `list_projects`.

use scopewell_scope::{Access, HeldProject};
use serde_json::{Value, json};

use super::Reading;
use super::arguments::Arguments;
use super::cursor::{BAD_CURSOR, Cursors};
use super::tools::{Answer, Budget, REPLY_BUDGET, Refusal};

const MAX_PAGES_LISTED: usize = 200;

pub(super) fn pages(
    reading: &mut Reading<'_>,
    access: Access<'_>,
    arguments: &Arguments<'_>,
) -> Result<Answer, Refusal> {
    let selection = reading.select(access, &arguments.selector()?, None)?.pop();
    let scope = selection.ok_or_else(|| Refusal::invalid("Name a `project`."))?.scope;
    let prefix = arguments.text("prefix").unwrap_or_default().trim_start_matches('/');
    let cursors = Cursors::of(&[scope.project().as_str(), scope.version().as_str(), scope.language().as_str(), prefix]);
    let after = position(&cursors, arguments)?;

    let open = reading.open(scope)?;
    let mut answer = Answer::default();
    let mut budget = Budget::of(REPLY_BUDGET);
    let (mut listed, mut lines, mut last) = (Vec::new(), Vec::new(), "");
    for page in open.pages(prefix, after.as_deref(), MAX_PAGES_LISTED + 1) {
        let uri = open.scope().uri(&page.path).to_string();
        let item = json!({"uri": uri, "path": page.path, "title": page.title});
        if listed.len() == MAX_PAGES_LISTED || !budget.fits(&item) {
            answer.next_cursor = Some(cursors.at(last));
            break;
        }
        listed.push(item);
        lines.push(format!("{uri} {}", page.title));
        reading.event.results.push(uri);
        last = page.path.as_str();
    }
    if listed.is_empty() {
        answer.notes.push("No page's path begins with that prefix.".to_owned());
    }
    answer.data = lines.join("\n");
    answer.structured.insert("pages".to_owned(), listed.into());
    Ok(answer)
}

/// Paged by version, so a project with very many continues in the next reply.
pub(super) fn projects(access: Access<'_>, arguments: &Arguments<'_>) -> Result<Answer, Refusal> {
    let cursors = Cursors::of(&["projects"]);
    let skipped = position(&cursors, arguments)?.and_then(|count| count.parse().ok()).unwrap_or(0);
    let held: Vec<HeldProject<'_>> = access.projects().collect();
    let versions = held.iter().flat_map(|project| {
        let default = project.default_version().map(|version| version.name);
        project.versions.iter().rev().map(move |version| (project.name, version, Some(version.name) == default))
    });

    let mut answer = Answer::default();
    let mut budget = Budget::of(REPLY_BUDGET);
    let (mut rows, mut lines) = (Vec::new(), Vec::new());
    for (number, (project, version, is_default)) in versions.enumerate().skip(skipped) {
        let languages: Vec<_> = version.languages().map(|language| language.as_str()).collect();
        let item = json!({"name": version.name, "default": is_default, "languages": languages});
        if !budget.fits(&json!({"name": project, "versions": [item]})) {
            answer.next_cursor = Some(cursors.at(&number.to_string()));
            break;
        }
        lines.push(format!(
            "{project} {}{}: {}",
            version.name,
            if is_default { " (default)" } else { "" },
            languages.join(" ")
        ));
        rows.push((project, item));
    }
    let projects = rows.chunk_by(|a, b| a.0 == b.0).map(|versions| {
        let items: Vec<&Value> = versions.iter().map(|(_, item)| item).collect();
        json!({"name": versions.first().map(|(project, _)| project), "versions": items})
    });
    if rows.is_empty() {
        answer.notes.push("There is no documentation here that you may read.".to_owned());
    }
    answer.data = lines.join("\n");
    answer.structured.insert("projects".to_owned(), projects.collect());
    Ok(answer)
}

fn position(cursors: &Cursors, arguments: &Arguments<'_>) -> Result<Option<String>, Refusal> {
    arguments
        .text("cursor")
        .map(|cursor| cursors.position(cursor).ok_or_else(|| Refusal::invalid(BAD_CURSOR)))
        .transpose()
}
