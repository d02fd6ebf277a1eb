//! `search_pages`: hits in both forms of a reply.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use scopewell_gate::Failure;
use scopewell_scope::{Access, Language, PagePath, PageUri, Project, Version};
use scopewell_search::Hit;
use serde::{Deserialize, Serialize};

use crate::arguments::Arguments;
use crate::finding::{Found, Inquiry};
use crate::output::{Budget, ToolOutput};
use crate::passages::passages;
use crate::reading::Reading;

const DEFAULT_LIMIT: usize = 5;
/// Five hits with their passages then take under 11,000 bytes with the notes, which no common client cuts.
const USUAL_BYTES: usize = 5000;
const USUAL_BYTES_FOR_A_HIT: usize = 1080;
/// What a URL's fragment may not hold.
const FRAGMENT_ESCAPES: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`').add(b'#');

/// The best first.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SearchResults {
    pub results: Vec<SearchHit>,
    /// Whether any of them matches well enough to be quoted as an answer.
    #[serde(default)]
    pub good_match: bool,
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
    /// The page of the PDF that it was made from.
    #[serde(rename = "pdfPage", default, skip_serializing_if = "Option::is_none")]
    pub pdf_page: Option<u32>,
    pub snippet: String,
    pub url: Option<String>,
    /// The reader has the page only in another language than the query's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub untranslated: bool,
    /// Markdown. A brief reply has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub passage: Option<String>,
}

pub(crate) fn answer(
    reading: &mut Reading<'_>,
    access: Access<'_>,
    arguments: &Arguments<'_>,
) -> Result<ToolOutput<SearchResults>, Failure> {
    let selector = arguments.selector()?;
    let limit = arguments.count("limit").unwrap_or(DEFAULT_LIMIT);
    let inquiry = Inquiry::open(reading, access, &selector, arguments.text("query").unwrap_or_default())?;
    let Found { mut hits, is_good_match, mut notes, .. } = inquiry.answer(reading, limit)?;

    let mut budget = Budget(reading.budget);
    let described = hits.iter().map(|hit| SearchHit::of(hit, reading));
    let mut results = Vec::from_iter(described.take_while(|hit| budget.fits(hit)));
    if results.len() < hits.len() {
        hits.truncate(results.len());
        notes.push("The last results were left out to keep the reply short.".to_owned());
    }
    if !arguments.is_set("brief") {
        let usual = (USUAL_BYTES + limit * USUAL_BYTES_FOR_A_HIT).saturating_sub(reading.budget - budget.0);
        for (result, passage) in results.iter_mut().zip(passages(&hits, usual, budget.0)) {
            result.passage = Some(passage);
        }
    }

    reading.event.results.extend(results.iter().map(|hit| hit.uri.to_string()));
    let data = Vec::from_iter((1..).zip(&results).map(|(number, hit)| hit.as_text(number))).join("\n\n");
    let mut output = ToolOutput::new(SearchResults { results, good_match: is_good_match });
    output.notes = notes;
    output.data = data;
    Ok(output)
}

impl SearchHit {
    fn of(hit: &Hit<'_>, reading: &Reading<'_>) -> Self {
        let uri = hit.scope.uri(&hit.page.path);
        let PageUri { project, version, language, path } = uri.clone();
        Self {
            url: hit.page.url.clone().or_else(|| reading.reader_url(&uri)).map(|url| url_of_section(url, hit)),
            uri,
            project,
            version,
            language,
            path,
            title: hit.page.title.clone(),
            section: hit.heading().map(|heading| heading.anchor.clone()),
            heading: hit.heading().map(|heading| heading.title.clone()),
            pdf_page: hit.pdf_page(),
            snippet: hit.snippet(),
            untranslated: hit.is_untranslated,
            passage: None,
        }
    }

    fn as_text(&self, number: usize) -> String {
        let mut text = format!("{number}. {}\nuri: {}\n", self.title, self.uri);
        if let (Some(anchor), Some(heading)) = (&self.section, &self.heading) {
            text.extend(["section: ", anchor, " (", heading, ")\n"]);
        }
        if let Some(number) = self.pdf_page {
            text.push_str(&format!("pdf page: {number}\n"));
        }
        if let Some(url) = &self.url {
            text.extend(["url: ", url, "\n"]);
        }
        if self.untranslated {
            text.push_str("untranslated: true\n");
        }
        match self.passage.as_deref().filter(|passage| !passage.is_empty()) {
            Some(passage) => text.extend(["\n", passage]),
            None => text.push_str(&self.snippet),
        }
        text
    }
}

/// A page's title is at its top, and many generators give it no anchor.
pub(crate) fn url_of_section(url: String, hit: &Hit<'_>) -> String {
    // A viewer knows a PDF's pages, and none of its anchors.
    if let Some(number) = hit.pdf_page().filter(|_| hit.page.url.is_some() && !url.contains('#')) {
        return format!("{url}#page={number}");
    }
    let is_title = |offset| offset == 0 && hit.page.headings.first().is_some_and(|first| first.level == 1);
    match hit.heading().filter(|heading| !is_title(heading.offset) && !url.contains('#')) {
        Some(heading) => format!("{url}#{}", utf8_percent_encode(&heading.anchor, FRAGMENT_ESCAPES)),
        None => url,
    }
}
