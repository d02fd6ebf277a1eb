//! Whole pages are ranked by their words. The best are then ranked again with their best section, the query's
//! word pairs and phrases, and fragments of words, which forgive what stemming misses. With a model, the pages that are
//! nearest in meaning join them, and each page's nearness adds to its score.

mod confidence;
mod nearness;
mod phrase;
mod sections;
mod shortlist;

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::Arc;

use scopewell_page::Page;
use scopewell_scope::{Language, PagePath, Scope};

use self::nearness::Nearness;
use self::phrase::{Phrase, Phrases};
use self::sections::Sections;
use self::shortlist::{Candidate, shortlist};
use crate::OpenScope;
use crate::cache::LoadError;
use crate::clues::{Clues, Match};
use crate::hit::Hit;
use crate::index::PageIndex;
use crate::meaning::Meaning;
use crate::query::Query;
use crate::shards::Shards;
use crate::statistics::Statistics;

/// A word that is on every page can still be in few titles, and then it names those pages.
const TITLE_WEIGHT: f32 = 0.6;
const GRAM_WEIGHT: f32 = 2.0;
const PHRASE_WEIGHT: f32 = 0.5;
/// Release notes name every feature, and a guide explains it.
const RELEASE_NOTES_SHARE: f32 = 0.4;
/// With fewer words in a row, release notes have a feature's name rather than a message.
const MIN_MESSAGE_WORDS: usize = 5;
/// What one standard deviation of nearness is worth, in rare words, for a query of one word.
const MEANING_WEIGHT: f32 = 0.8;
/// Within a page, words tell less: most of its sections have the same ones.
const MEANING_WEIGHT_IN_A_PAGE: f32 = 1.5;
/// About that of a word on one page of 200. In a larger site, few words of a query are as rare as the rarest.
const MOST_RARITY: f32 = 5.0;
/// A reader would rather have an answer in their own language.
const UNTRANSLATED_SHARE: f32 = 0.8;
/// Pages that are read to see whether they have the query word for word.
const MAX_PHRASES_CHECKED: usize = 20;

/// What is searched for.
#[derive(Clone, Copy)]
pub struct Question<'q> {
    pub text: &'q str,
    /// It is used only if [`OpenScope::is_embedded`] holds for each scope of a language.
    pub meaning: Option<&'q Meaning>,
}

/// A candidate after the second ranking.
struct Ranked<'a, 'p> {
    candidate: Candidate<'a>,
    index: PageIndex<'p>,
    /// Where the page may have the whole query.
    phrase_starts: Vec<u32>,
    /// Where it does.
    phrase_start: Option<u32>,
    /// In its text or in its title.
    is_word_for_word: bool,
    /// Its score by words alone.
    words: f32,
}

/// One language's part of a search.
struct Ranking<'a, 's> {
    shards: &'s Shards<'a>,
    query: &'s Query,
    statistics: &'s Statistics,
    nearness: Option<&'s Nearness>,
}

/// The best pages in `scopes` for a question, one hit for each. Without its meaning, a page must hold a word of it.
pub fn search<'a>(scopes: &'a [OpenScope], question: Question<'_>, limit: usize) -> Result<Vec<Hit<'a>>, LoadError> {
    let mut by_language = BTreeMap::<_, Vec<_>>::new();
    for open in scopes {
        by_language.entry(open.scope().language()).or_default().push(open);
    }
    let mut hits = Vec::new();
    for (language, scopes) in by_language {
        let Some((first, others)) = scopes.split_first() else { continue };
        hits.extend(best_of(&Shards::of(first, others), language, question, limit)?);
    }
    hits.sort_by(|a, b| {
        let by_score = best_first((a.score, &a.page.path, a.scope), (b.score, &b.page.path, b.scope));
        b.is_word_for_word.cmp(&a.is_word_for_word).then(by_score)
    });
    hits.truncate(limit);
    Ok(hits)
}

fn best_of<'a>(
    shards: &Shards<'a>,
    language: &Language,
    question: Question<'_>,
    limit: usize,
) -> Result<Vec<Hit<'a>>, LoadError> {
    let query = Query::new(question.text, language, shards)?;
    let blocks = shards.blocks_with(query.terms.iter().map(|term| term.term).collect())?;
    let postings = blocks.postings();
    let statistics = Statistics::sum(&query, shards, &postings)?;
    let nearness = question.meaning.map(|meaning| Nearness::scan(shards, meaning)).transpose()?.flatten();
    let ranking = Ranking { shards, query: &query, statistics: &statistics, nearness: nearness.as_ref() };

    let candidates = shortlist(&ranking, &postings);
    let parts = shards.page_indexes(candidates.iter().map(Candidate::place))?;
    let indexes = Vec::from_iter(parts.iter().map(PageIndex::of));
    let mut ranked = ranking.rank_again(candidates, &indexes);
    ranking.put_phrases_first(&mut ranked)?;
    ranked.truncate(limit);

    let pages = shards.pages(ranked.iter().map(|ranked| ranked.candidate.place()))?;
    Ok(ranked.iter().zip(pages).map(|(ranked, page)| ranking.hit(ranked, page)).collect())
}

fn best_first(one: (f32, &PagePath, &Scope), other: (f32, &PagePath, &Scope)) -> Ordering {
    other.0.total_cmp(&one.0).then_with(|| (one.1, one.2.project()).cmp(&(other.1, other.2.project())))
}

impl<'a> Ranking<'a, '_> {
    /// The best first.
    fn rank_again<'p>(&self, candidates: Vec<Candidate<'a>>, indexes: &[PageIndex<'p>]) -> Vec<Ranked<'a, 'p>> {
        let Self { query, statistics, .. } = *self;
        for index in indexes {
            index.fetch_ahead(query.terms.iter().map(|term| term.term));
        }
        let mut sections = Sections::new(query, statistics);
        let mut phrases = Phrases::new(query, statistics);
        let mut gram_counts = Vec::new();
        let mut ranked = Vec::with_capacity(candidates.len());
        for (mut candidate, &index) in candidates.into_iter().zip(indexes) {
            let mut phrase = if candidate.has_every_word { phrases.find(index) } else { Phrase::default() };
            if candidate.is_on_trial && phrase.whole_at.is_empty() {
                continue;
            }
            let size = candidate.size();
            let best = sections.best(index, size);
            if best.has_pair && !candidate.has_every_word {
                phrase = phrases.find(index);
            }
            if self.yields(&candidate) && query.typed.len() < MIN_MESSAGE_WORDS {
                phrase.whole_at.clear();
            }
            let grams = statistics.worth_of_grams(index.grams, size.words, &mut gram_counts);
            let words = candidate.score + best.score + GRAM_WEIGHT * grams + PHRASE_WEIGHT * phrase.weight;
            candidate.score = self.score(words, &candidate);
            let phrase_starts = phrase.whole_at;
            ranked.push(Ranked { candidate, index, phrase_starts, phrase_start: None, is_word_for_word: false, words });
        }
        ranked.sort_unstable_by(|a, b| a.candidate.best_first(&b.candidate));
        ranked
    }

    /// Each side counts by how sure it is: words by how rare the matched ones are, and meaning by how far the page
    /// stands out among the reader's own.
    fn score(&self, words: f32, candidate: &Candidate<'_>) -> f32 {
        let mut score = words;
        if let Some(nearness) = self.nearness {
            score += self.worth_of_nearness() * nearness.of_page(candidate.shard.number, candidate.number);
        }
        if self.yields(candidate) {
            score *= RELEASE_NOTES_SHARE;
        }
        if candidate.shard.is_untranslated() {
            score *= UNTRANSLATED_SHARE;
        }
        score
    }

    /// On the scale of words, which grows with the site and with the root of the query's length.
    fn worth_of_nearness(&self) -> f32 {
        MEANING_WEIGHT * self.statistics.rarest.min(MOST_RARITY) * (self.query.subjects.len().max(1) as f32).sqrt()
    }

    fn yields(&self, candidate: &Candidate<'_>) -> bool {
        candidate.size().is_release_notes && !self.query.is_about_releases
    }

    fn put_phrases_first(&self, ranked: &mut [Ranked<'a, '_>]) -> Result<(), LoadError> {
        let likely = ranked.iter_mut().filter(|ranked| !ranked.phrase_starts.is_empty());
        let likely = Vec::from_iter(likely.take(MAX_PHRASES_CHECKED));
        let pages = self.shards.pages(likely.iter().map(|ranked| ranked.candidate.place()))?;
        for (ranked, page) in likely.into_iter().zip(pages) {
            ranked.phrase_start = phrase::word_for_word(self.query, &page, &ranked.phrase_starts);
        }
        if ranked.iter().all(|ranked| ranked.phrase_start.is_none()) {
            return Ok(());
        }
        for ranked in ranked.iter_mut() {
            // A page must not lose to those that link to it by its title.
            ranked.is_word_for_word =
                ranked.phrase_start.is_some() || phrase::is_title(self.query, ranked.candidate.title());
        }
        ranked.sort_by_key(|ranked| !ranked.is_word_for_word);
        Ok(())
    }

    fn hit(&self, ranked: &Ranked<'a, '_>, page: Arc<Page>) -> Hit<'a> {
        let clues = self.clues(ranked, &page);
        let mut hit = Hit::new(ranked.candidate.shard.scope, page, clues);
        hit.score = ranked.candidate.score;
        hit.is_word_for_word = ranked.is_word_for_word;
        hit.is_untranslated = ranked.candidate.shard.is_untranslated();
        hit.is_good = ranked.is_word_for_word || confidence::is_good(self, ranked);
        hit
    }

    fn clues(&self, ranked: &Ranked<'_, '_>, page: &Page) -> Clues {
        let Ranked { candidate, index, phrase_start, .. } = *ranked;
        let mut clues = Clues { phrase: phrase_start.map(|offset| offset as usize), ..Clues::default() };
        for (term, (own, weights)) in self.query.terms.iter().zip(&self.statistics.term_weights).enumerate() {
            let offsets = index.term(own.term).into_iter().flat_map(|held| held.offsets());
            clues.matches.extend(offsets.map(|offset| Match {
                offset: offset as usize,
                term,
                weight: weights.section,
            }));
        }
        clues.matches.sort_by_key(|found| found.offset);

        let mut sections = Sections::new(self.query, self.statistics);
        sections.best(index, candidate.size());
        clues.sections.extend(sections.fitness());
        if let Some(nearness) = self.nearness {
            let worth = MEANING_WEIGHT_IN_A_PAGE * self.worth_of_nearness();
            let excerpts = nearness.of_excerpts(candidate.shard.number, candidate.number, page);
            clues.excerpts.extend(excerpts.into_iter().map(|(bytes, nearness)| (bytes, worth * nearness)));
        }
        clues
    }
}

#[cfg(test)]
mod tests;
