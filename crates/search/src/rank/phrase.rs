//! Runs of the query's words that a page has in the same order, as it has a message that was pasted from it.

use scopewell_page::Page;

use crate::analysis::letters;
use crate::index::PageIndex;
use crate::query::Query;
use crate::statistics::Statistics;

/// Two words are a pair, which a section's score counts already.
pub(super) const MIN_PHRASE_WORDS: usize = 3;
/// A part of a query must be longer than that to be more than chance.
const MIN_RUN_WORDS: usize = 4;
/// How much further apart a page may have two words than the query does: for emphasis, or an indented line.
const SLACK_BYTES: u32 = 8;
const MAX_PLACES_CHECKED: usize = 8;

/// One search's working space, which page after page reuses.
pub(super) struct Phrases<'q> {
    query: &'q Query,
    /// Alongside the typed words.
    weights: Vec<f32>,
    offsets: Vec<u32>,
    runs: Vec<Run>,
    runs_before: Vec<Run>,
}

#[derive(Default)]
pub(super) struct Phrase {
    /// Of the words in the page's weightiest run.
    pub(super) weight: f32,
    /// Where runs begin that have every word. They are compared by their stems, and so may not be exact.
    pub(super) whole_at: Vec<u32>,
}

/// Words in a row, of which the last is at `end`.
#[derive(Clone, Copy)]
struct Run {
    start: u32,
    end: u32,
    words: usize,
    weight: f32,
}

impl<'q> Phrases<'q> {
    pub(super) fn new(query: &'q Query, statistics: &Statistics) -> Self {
        let weight = |subject: Option<usize>| {
            let terms = query.terms.iter().zip(&statistics.term_weights);
            let own = terms.filter(|(term, _)| subject.is_some() && term.word.map(|(number, _)| number) == subject);
            own.map(|(_, weights)| weights.section).sum()
        };
        let weights = query.typed.iter().map(|word| weight(word.subject)).collect();
        Self { query, weights, offsets: Vec::new(), runs: Vec::new(), runs_before: Vec::new() }
    }

    pub(super) fn find(&mut self, index: PageIndex<'_>) -> Phrase {
        let typed = &self.query.typed;
        let mut phrase = Phrase::default();
        if typed.len() < MIN_PHRASE_WORDS {
            return phrase;
        }
        self.runs.clear();
        let mut offset_before = 0;
        for (number, word) in typed.iter().enumerate() {
            let weight = self.weights.get(number).copied().unwrap_or_default();
            self.offsets.clear();
            self.offsets.extend(word.terms.iter().filter_map(|&term| index.term(term)).flat_map(|held| held.offsets()));
            if word.terms.len() > 1 {
                self.offsets.sort_unstable();
                self.offsets.dedup();
            }
            self.extend_runs(word.offset - offset_before + SLACK_BYTES, weight);
            offset_before = word.offset;
            for run in self.runs.iter().filter(|run| run.words >= MIN_RUN_WORDS) {
                phrase.weight = phrase.weight.max(run.weight);
            }
        }
        let whole = self.runs.iter().filter(|run| run.words == typed.len());
        phrase.whole_at.extend(whole.map(|run| run.start).take(MAX_PLACES_CHECKED));
        phrase
    }

    /// Each place of the word at hand goes on with the run that ends just before it, or begins one.
    fn extend_runs(&mut self, reach: u32, weight: f32) {
        std::mem::swap(&mut self.runs, &mut self.runs_before);
        self.runs.clear();
        let mut earlier = self.runs_before.iter().peekable();
        let mut nearest = None;
        for &offset in &self.offsets {
            while let Some(run) = earlier.next_if(|run| run.end < offset) {
                nearest = Some(run);
            }
            self.runs.push(match nearest.filter(|run| offset - run.end <= reach) {
                Some(run) => Run { start: run.start, end: offset, words: run.words + 1, weight: run.weight + weight },
                None => Run { start: offset, end: offset, words: 1, weight },
            });
        }
    }
}

/// The first of these places at which the page has the query's very letters.
pub(super) fn word_for_word(query: &Query, page: &Page, starts: &[u32]) -> Option<u32> {
    let longest = 4 * query.letters.len() + query.typed.len() * SLACK_BYTES as usize;
    starts.iter().copied().find(|&start| {
        let rest = page.text.get(start as usize..).unwrap_or_default();
        letters(rest.split_at(rest.floor_char_boundary(longest)).0).starts_with(&query.letters)
    })
}

pub(super) fn is_title(query: &Query, title: &str) -> bool {
    letters(title).contains(&query.letters)
}
