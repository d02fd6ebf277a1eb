//! `answer_from_docs`: the passages of the best pages.

use scopewell_gate::Failure;
use scopewell_scope::{Access, Selector};

use super::{Arguments, DATA_BUDGET, Reading};
use crate::finding::Inquiry;
use crate::passages::passages;
use crate::search_pages::url_of_section;

const PAGES: usize = 5;

/// The quoted text, and the server's own remarks on it.
pub(super) fn best_passages(
    reading: &mut Reading<'_>,
    access: Access<'_>,
    arguments: &Arguments<'_>,
) -> Result<(String, Vec<String>), Failure> {
    let selector = Selector {
        project: arguments.name("project")?,
        version: arguments.name("version")?,
        language: arguments.name("language")?,
    };
    let inquiry = Inquiry::open(reading, access, &selector, arguments.text("question").unwrap_or_default())?;
    let found = inquiry.answer(reading, PAGES)?;
    let mut quoted = Vec::new();
    for (hit, passage) in found.hits.iter().zip(passages(&found.hits, DATA_BUDGET, DATA_BUDGET)) {
        let uri = hit.scope.uri(&hit.page.path);
        let pdf_page = hit.pdf_page().map(|number| format!("\npdf page: {number}")).unwrap_or_default();
        let url = hit.page.url.clone().map(|url| format!("\nurl: {}", url_of_section(url, hit))).unwrap_or_default();
        let untranslated = if hit.is_untranslated { "\nuntranslated: true" } else { "" };
        quoted.push(format!("title: {}\nuri: {uri}{pdf_page}{url}{untranslated}\n\n{passage}", hit.page.title));
        reading.event.results.push(uri.to_string());
    }
    Ok((quoted.join("\n\n"), found.notes))
}
