//! The one way from a question to hits, for every tool, prompt and page that searches.

use std::collections::BTreeSet;

use scopewell_gate::Failure;
use scopewell_page::language::guess_language;
use scopewell_scope::{Access, Language, Scope, Selection, Selector};
use scopewell_search::{Hit, Meaning, OpenScope, Question, Vector, search};
use tokio::task::block_in_place;

use crate::addressed_page::{self, AddressedPage};
use crate::reading::{Reading, names};

/// Of each project, the likeliest of those that were not searched.
const MAX_LANGUAGES_TRIED: usize = 2;
const MAX_LANGUAGES_NAMED: usize = 5;
/// How many hits in other languages are looked at for a good one.
const HITS_TRIED: usize = 5;

/// The note of a search with no hits.
pub const NO_MATCH: &str = "No page matches. Try other words, or browse with list_projects and list_pages.";
const NO_GOOD_MATCH: &str = "No result is a good match: the documentation may not cover this. Quote one only if it \
    plainly answers, and otherwise try other words or say that you found nothing.";
const UNTRANSLATED: &str = "Results marked untranslated are pages that you have only in another language.";
const NOT_EMBEDDED: &str =
    "Only words were searched, since these pages are still being prepared for search by meaning.";

/// A question, with the scopes that it is asked of.
pub(crate) struct Inquiry<'r> {
    query: &'r str,
    access: Access<'r>,
    selector: &'r Selector,
    /// Each project's in the chosen language, and what it has only in other languages.
    scopes: Vec<OpenScope>,
    meaning: Option<Meaning>,
    /// The page whose address the query is.
    addressed: Option<AddressedPage>,
    /// The scopes that are in another language than the query, which the reader does not have there.
    in_changed_language: Vec<Scope>,
    notes: Vec<String>,
}

/// The best first.
pub(crate) struct Found<'i> {
    pub(crate) hits: Vec<Hit<'i>>,
    pub(crate) is_good_match: bool,
    /// The languages that were not searched, and have better matches.
    pub(crate) elsewhere: Vec<Language>,
    pub(crate) notes: Vec<String>,
}

impl<'r> Inquiry<'r> {
    pub(crate) fn open(
        reading: &mut Reading<'_>,
        access: Access<'r>,
        selector: &'r Selector,
        query: &'r str,
    ) -> Result<Self, Failure> {
        let addressed = addressed_page::find(reading, access, selector, query)?;
        // The other hits come from the same place as that page.
        let place = addressed.as_ref().map(AddressedPage::place);
        let guess = |offered: &[&Language]| guess_language(query, offered);
        let selections = reading.select(access, place.as_ref().unwrap_or(selector), Some(&guess))?;
        let changed = selections.iter().filter(|selection| selection.changed_language);
        let in_changed_language = changed.map(|selection| selection.scope.clone()).collect();
        let mut notes = Vec::new();
        let mut scopes = Vec::new();
        for mut selection in selections {
            let languages = std::mem::take(&mut selection.languages);
            let mut of_project = vec![reading.open_for(query, selection)?];
            for scope in languages {
                if of_project.iter().all(|open| open.scope().language() != scope.language()) {
                    of_project.extend(reading.open(scope)?.untranslated_in(&of_project));
                }
            }
            scopes.extend(of_project);
        }

        let mut meaning = None;
        if let Some(model) = reading.docs.model.as_ref().filter(|_| !scopes.is_empty()) {
            if are_embedded(&scopes)? {
                let vector = Vector::of(&block_in_place(|| model.embed_query(query)).map_err(Failure::internal)?);
                meaning = Some(Meaning { vector, unrelated_cosine: model.unrelated_cosine() });
            } else {
                notes.push(NOT_EMBEDDED.to_owned());
            }
        }
        Ok(Self { query, access, selector, scopes, meaning, addressed, in_changed_language, notes })
    }

    pub(crate) fn answer(&self, reading: &mut Reading<'_>, limit: usize) -> Result<Found<'_>, Failure> {
        let question = Question { text: self.query, meaning: self.meaning.as_ref() };
        let mut hits = search(&self.scopes, question, limit).map_err(Failure::internal)?;
        if let Some(addressed) = &self.addressed {
            addressed.put_first(&mut hits, limit);
            return Ok(Found { hits, is_good_match: true, elsewhere: Vec::new(), notes: self.notes.clone() });
        }
        let is_good_match = hits.iter().any(|hit| hit.is_good);
        let mut notes = Vec::from_iter(self.note_on_changed_language(&hits));
        notes.extend(self.notes.iter().cloned());
        if hits.iter().any(|hit| hit.is_untranslated) {
            notes.push(UNTRANSLATED.to_owned());
        }
        if !is_good_match {
            reading.note_unanswered(self.query, &self.scopes);
            notes.push(if hits.is_empty() { NO_MATCH } else { NO_GOOD_MATCH }.to_owned());
        }
        let elsewhere = self.languages_with_better_matches(reading, hits.first().filter(|_| is_good_match))?;
        if !elsewhere.is_empty() {
            notes.push(format!(
                "There are matches in another language: {}. Ask again with that `language`.",
                names(&elsewhere)
            ));
        }
        Ok(Found { hits, is_good_match, elsewhere, notes })
    }

    /// Above hits that are all from projects in the query's own language, it would only mislead.
    fn note_on_changed_language(&self, hits: &[Hit<'_>]) -> Option<String> {
        let has_hit = |scope: &&Scope| hits.is_empty() || hits.iter().any(|hit| hit.scope.project() == scope.project());
        let changed = BTreeSet::from_iter(self.in_changed_language.iter().filter(has_hit).map(Scope::language));
        let changed = Vec::from_iter(changed.into_iter().take(MAX_LANGUAGES_NAMED));
        (!changed.is_empty()).then(|| {
            format!(
                "The language was changed to {} where you have no pages in the query's language. Asking in that language finds more.",
                names(&changed)
            )
        })
    }

    /// Beside a good hit, only a page that its language lacks can be better, and those are hits unless a language is named.
    fn languages_with_better_matches(
        &self,
        reading: &Reading<'_>,
        good: Option<&Hit<'_>>,
    ) -> Result<Vec<Language>, Failure> {
        if good.is_some() && self.selector.language.is_none() {
            return Ok(Vec::new());
        }
        let in_any_language = Selector { language: None, ..self.selector.clone() };
        let guess = |offered: &[&Language]| guess_language(self.query, offered);
        let mut scopes = Vec::new();
        for selection in self.access.select(&in_any_language, Some(&guess)).unwrap_or_default() {
            let searched = self.scopes.iter().find(|open| open.scope().project() == selection.scope.project());
            for scope in other_languages(selection, searched.map(|open| open.scope().language())) {
                let open = reading.open(scope)?;
                scopes.extend(match searched.filter(|_| good.is_some()) {
                    Some(searched) => open.untranslated_in(std::slice::from_ref(searched)),
                    None => Some(open),
                });
            }
        }
        let question = Question { text: self.query, meaning: self.meaning.as_ref() };
        let hits = search(&scopes, question, HITS_TRIED).map_err(Failure::internal)?;
        let better = hits.iter().filter(|hit| hit.is_good && good.is_none_or(|good| hit.outranks(good)));
        Ok(Vec::from_iter(BTreeSet::from_iter(better.map(|hit| hit.scope.language().clone()))))
    }
}

fn are_embedded(scopes: &[OpenScope]) -> Result<bool, Failure> {
    for open in scopes {
        if !open.is_embedded().map_err(Failure::internal)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The query's own first.
fn other_languages(selection: Selection, searched: Option<&Language>) -> Vec<Scope> {
    let Selection { scope: likeliest, mut languages, .. } = selection;
    languages.retain(|scope| Some(scope.language()) != searched);
    languages.sort_by_key(|scope| scope.language() != likeliest.language());
    languages.truncate(MAX_LANGUAGES_TRIED);
    languages
}
