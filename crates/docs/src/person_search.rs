//! A search whose hits a person reads, a screenful at a time.

use std::ops::Range;

use scopewell_gate::Failure;
use scopewell_page::markdown::Heading;
use scopewell_scope::{Language, PageUri, Selector, Tool};
use scopewell_search::Span;
use scopewell_store::Outcome;

use crate::finding::Inquiry;
use crate::reading::Reading;

/// Every screenful is cut from the same list, so that no hit is skipped or repeated.
pub const MAX_HITS: usize = 100;
/// As for `search_pages`.
pub const MAX_QUERY_CHARS: usize = 1000;

pub struct Findings {
    pub shown: Vec<FoundPage>,
    /// Of at most [`MAX_HITS`].
    pub count: usize,
    pub is_good_match: bool,
    /// Those that were not searched, and have better matches.
    pub other_languages: Vec<Language>,
}

pub struct FoundPage {
    pub uri: PageUri,
    pub title: String,
    /// Of its best section, unless that is its top.
    pub heading: Option<Heading>,
    pub excerpt: Vec<Span>,
    pub is_untranslated: bool,
}

impl Reading<'_> {
    /// `wanted` are the positions of the hits to show.
    pub fn search_for_person(
        &mut self,
        selector: &Selector,
        query: &str,
        wanted: Range<usize>,
    ) -> Result<Findings, Failure> {
        let access = self.access(Tool::SearchPages).ok_or(Failure::UnknownTool(Outcome::Denied))?;
        if query.chars().count() > MAX_QUERY_CHARS {
            return Err(Failure::invalid(format!("A query has at most {MAX_QUERY_CHARS} characters.")));
        }
        // Turning to further hits does not ask the question again.
        self.unanswered.take_if(|_| wanted.start > 0);
        let inquiry = Inquiry::open(self, access, selector, query)?;
        let found = inquiry.answer(self, MAX_HITS)?;
        let shown = found.hits.iter().take(wanted.end).skip(wanted.start).map(|hit| FoundPage {
            uri: hit.scope.uri(&hit.page.path),
            title: hit.page.title.clone(),
            heading: hit.heading().filter(|heading| heading.offset > 0 || heading.level > 1).cloned(),
            excerpt: hit.excerpt(),
            is_untranslated: hit.is_untranslated,
        });
        let shown = Vec::from_iter(shown);
        self.event.results.extend(shown.iter().map(|page| page.uri.to_string()));
        Ok(Findings {
            shown,
            count: found.hits.len(),
            is_good_match: found.is_good_match,
            other_languages: found.elsewhere,
        })
    }
}
