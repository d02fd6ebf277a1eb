//! A page that was found, and what is quoted of it.

use std::sync::Arc;

use scopewell_page::Page;
use scopewell_page::markdown::Heading;
use scopewell_scope::Scope;

use crate::clues::Clues;
use crate::excerpt::{Span, excerpt};
use crate::passage::{PassageRoom, passage};
use crate::snippet::{PASSAGE_BYTES, best_passage, snippet, start_of_body};

/// A page that was found.
pub struct Hit<'a> {
    pub scope: &'a Scope,
    pub page: Arc<Page>,
    /// Whether it matches well enough to be quoted as an answer.
    pub is_good: bool,
    /// The reader does not have the page in the language that was preferred.
    pub is_untranslated: bool,
    pub(crate) is_word_for_word: bool,
    pub(crate) score: f32,
    clues: Clues,
    section: usize,
}

impl<'a> Hit<'a> {
    /// A page that was asked for by its address, with the number of the heading that the address names, if any.
    pub fn at(scope: &'a Scope, page: Arc<Page>, heading: Option<usize>) -> Self {
        let is_named = |section: usize| heading.is_some_and(|heading| heading + 1 == section);
        let sections = (0..=page.headings.len()).map(|section| f32::from(is_named(section))).collect();
        let clues = Clues { sections, ..Clues::default() };
        Self { is_good: true, ..Self::new(scope, page, clues) }
    }

    pub(crate) fn new(scope: &'a Scope, page: Arc<Page>, clues: Clues) -> Self {
        // The earlier wins a tie.
        let best = clues.fitness(&page).into_iter().enumerate().min_by(|a, b| b.1.total_cmp(&a.1));
        let section = best.map_or(0, |(section, _)| section);
        Self {
            scope,
            page,
            is_good: false,
            is_untranslated: false,
            is_word_for_word: false,
            score: 0.0,
            clues,
            section,
        }
    }

    /// That of the best section, unless that is the text before any heading.
    pub fn heading(&self) -> Option<&Heading> {
        self.page.headings.get(self.section.checked_sub(1)?)
    }

    /// One line from the best section.
    pub fn snippet(&self) -> String {
        let start = self.heading().map_or(0, |heading| heading.offset);
        let end = self.page.headings.get(self.section).map_or(self.page.text.len(), |next| next.offset);
        let from = self.clues.phrase.unwrap_or(start);
        snippet(&self.page, self.section, self.clues.matches_in(&(from..end)))
    }

    /// The same for a person. It runs on into the next sections if the best one has nothing to show.
    pub fn excerpt(&self) -> Vec<Span> {
        let text = &self.page.text;
        let start = start_of_body(&self.page, self.section);
        let end = self.page.headings.get(self.section).map_or(text.len(), |next| next.offset);
        let matches = self.clues.matches_in(&(self.clues.phrase.unwrap_or(start).max(start).min(end)..end));
        excerpt(text, start..if matches.is_empty() { text.len() } else { end }, matches)
    }

    /// The page of its PDF that has the best match, if it was made from one.
    pub fn pdf_page(&self) -> Option<u32> {
        self.page.pdf_pages.first()?;
        let start = self.heading().map_or(0, |heading| heading.offset);
        let section = start..self.page.headings.get(self.section).map_or(self.page.text.len(), |next| next.offset);
        // The best words may begin on one page, and have most of their weight on the next.
        let by_words = || {
            let first = best_passage(self.clues.matches_in(&section))?;
            self.clues.weightiest_in(&(first..section.end.min(first + PASSAGE_BYTES)))
        };
        let by_meaning = || {
            let excerpts = self.clues.excerpts.iter().filter(|(bytes, _)| section.contains(&bytes.start));
            excerpts.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(bytes, _)| bytes.start)
        };
        self.page.pdf_page_at(self.clues.phrase.or_else(by_words).or_else(by_meaning).unwrap_or(start))
    }

    /// Whether it would come before a hit of another search for the same question.
    pub fn outranks(&self, other: &Hit<'_>) -> bool {
        (self.is_word_for_word, self.score) > (other.is_word_for_word, other.score)
    }

    /// The blocks that are likeliest to answer, under their headings.
    pub fn passage(&self, room: PassageRoom) -> String {
        passage(&self.page, &self.clues, self.section, room)
    }
}
