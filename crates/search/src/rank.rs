//! Whole pages are ranked by their words. The best are then ranked again with their best section, the query's
//! word pairs in that section, and fragments of words, which forgive what stemming misses.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use scopewell_ingest::{Heading, Page};
use scopewell_scope::Scope;

use crate::analysis::chunks;
use crate::index::{PageEntry, section_at};
use crate::query::Query;
use crate::shard::{OpenScope, Shard};
use crate::snippet::snippet;
use crate::statistics::Statistics;

/// Pages per language that are ranked a second time. It does not vary with the limit, so nor does the order.
const SHORTLIST: usize = 40;
/// A word that is on every page can still be in few titles, and then it names those pages.
const TITLE_WEIGHT: f32 = 0.6;

const SECTION_WEIGHT: f32 = 1.0;
const PAIR_WEIGHT: f32 = 0.3;
const GRAM_WEIGHT: f32 = 2.0;
/// Bytes that may stand between the words of a pair: an ending and a short word.
const PAIR_GAP: usize = 10;

pub struct Hit<'a> {
    pub scope: &'a Scope,
    pub page: &'a Page,
    /// The heading of the best section, unless that is the text before any heading.
    pub heading: Option<&'a Heading>,
    pub snippet: String,
}

/// Where one of the query's terms stands in a page's text.
#[derive(Clone, Copy)]
pub(crate) struct Match {
    pub(crate) offset: usize,
    pub(crate) term: usize,
    pub(crate) weight: f32,
}

struct Candidate<'a> {
    scope: &'a Scope,
    page: &'a Page,
    entry: &'a PageEntry,
    /// Its shard's number among those searched, and its own number in that shard.
    place: (usize, u32),
    score: f32,
    /// All of them at first; after the second ranking, those of the best section.
    matches: Vec<Match>,
    /// What the query's words in its title are worth.
    title_score: f32,
}

/// The best pages in `scopes` for a query, one hit for each. A page must hold a word of the query.
pub fn search<'a>(scopes: &'a [OpenScope], query: &str, limit: usize) -> Vec<Hit<'a>> {
    let mut ranked = Vec::new();
    for language in scopes.iter().map(|open| open.scope().language()).collect::<BTreeSet<_>>() {
        let shards: Vec<(&Scope, &Shard)> = scopes
            .iter()
            .filter(|open| open.scope().language() == language)
            .flat_map(|open| open.shards.iter().map(|shard| (open.scope(), &**shard)))
            .collect();
        let indexes: Vec<_> = shards.iter().map(|(_, shard)| &shard.index).collect();
        let query = Query::new(query, language, &indexes);
        let statistics = Statistics::sum(&query, &indexes);
        let mut shortlist = shortlist(&shards, &query, &statistics);
        find_matches(&mut shortlist, &shards, &query, &statistics);
        shortlist.iter_mut().for_each(|candidate| candidate.rank_again(&query, &statistics));
        ranked.append(&mut shortlist);
    }
    ranked.sort_by(Candidate::best_first);
    ranked.into_iter().take(limit).map(Candidate::into_hit).collect()
}

fn shortlist<'a>(shards: &[(&'a Scope, &'a Shard)], query: &Query, statistics: &Statistics) -> Vec<Candidate<'a>> {
    let mut candidates = Vec::new();
    let mut to_beat = f32::MIN_POSITIVE;
    for (shard_number, &(scope, Shard { pages, index })) in shards.iter().enumerate() {
        // Terms are added in the query's order, so a page's sum is the same in whichever shard it lies.
        let mut scores = vec![0.0; pages.len()];
        for ((term, weight), title_weight) in
            query.terms.iter().zip(&statistics.page_weights).zip(&statistics.title_weights)
        {
            for posting in index.postings(index.term(term.term)) {
                let number = posting.page as usize;
                if let (Some(score), Some(entry)) = (scores.get_mut(number), index.pages.get(number)) {
                    *score += weight * statistics.in_page(posting.count, entry.words);
                    if posting.is_in_title {
                        *score += TITLE_WEIGHT * title_weight * Statistics::in_title(entry.title_words);
                    }
                }
            }
        }
        let scored = (0..).zip(scores).zip(pages.iter().zip(&index.pages)).filter(|((_, score), _)| *score >= to_beat);
        candidates.extend(scored.map(|((number, score), (page, entry))| Candidate {
            scope,
            page,
            entry,
            place: (shard_number, number),
            score,
            matches: Vec::new(),
            title_score: 0.0,
        }));
        if candidates.len() > SHORTLIST {
            to_beat = candidates.select_nth_unstable_by(SHORTLIST - 1, Candidate::best_first).1.score;
            candidates.truncate(SHORTLIST);
        }
    }
    candidates
}

fn find_matches(shortlist: &mut [Candidate<'_>], shards: &[(&Scope, &Shard)], query: &Query, statistics: &Statistics) {
    shortlist.sort_unstable_by_key(|candidate| candidate.place);
    for candidates in shortlist.chunk_by_mut(|a, b| a.place.0 == b.place.0) {
        let Some((_, shard)) = candidates.first().and_then(|first| shards.get(first.place.0)) else { continue };
        for (term, (query_term, &weight)) in query.terms.iter().zip(&statistics.section_weights).enumerate() {
            let mut postings = shard.index.postings(shard.index.term(query_term.term)).peekable();
            for Candidate { place: (_, page), matches, title_score, entry, .. } in &mut *candidates {
                while postings.next_if(|posting| posting.page < *page).is_some() {}
                if let Some(posting) = postings.next_if(|posting| posting.page == *page) {
                    matches.extend(posting.offsets().map(|offset| Match { offset, term, weight }));
                    if posting.is_in_title {
                        *title_score += weight * Statistics::in_title(entry.title_words);
                    }
                }
            }
        }
    }
}

impl<'a> Candidate<'a> {
    fn best_first(&self, other: &Self) -> Ordering {
        let name = |candidate: &Self| (&candidate.page.path, candidate.scope.project());
        other.score.total_cmp(&self.score).then_with(|| name(self).cmp(&name(other)))
    }

    fn rank_again(&mut self, query: &Query, statistics: &Statistics) {
        self.matches.sort_by_key(|found| found.offset);
        // A section is chosen with its heading, and the page's opening with the title, so that a short "see also" loses.
        let mut best: (f32, &[Match]) = (self.title_score, &[]);
        let mut top_score = 0.0_f32;
        let mut rest = self.matches.as_slice();
        while let Some(first) = rest.first() {
            let section = section_at(self.page, first.offset);
            let end = self.page.headings.get(section).map_or(usize::MAX, |next| next.offset);
            let matches;
            (matches, rest) = rest.split_at(rest.partition_point(|found| found.offset < end));
            let words = self.entry.section_words.get(section).copied().unwrap_or_default();
            let score = score_section(matches, words, query, statistics);
            let heading = section.checked_sub(1).and_then(|number| self.page.headings.get(number));
            let named =
                heading.filter(|heading| heading.offset > 0).map(|heading| score_heading(self.page, heading, matches));
            // The title is in the page's score already.
            top_score = top_score.max(score + TITLE_WEIGHT * named.unwrap_or_default());
            let fitness = score + named.unwrap_or(self.title_score);
            if fitness > best.0 {
                best = (fitness, matches);
            }
        }
        let grams = statistics.gram_weights.iter();
        let grams: f32 = grams
            .map(|&(gram, weight)| weight * statistics.in_page(self.entry.gram_count(gram), self.entry.words))
            .sum();
        self.score += SECTION_WEIGHT * top_score + GRAM_WEIGHT * grams;
        self.matches = best.1.to_vec();
    }

    fn into_hit(self) -> Hit<'a> {
        let Self { scope, page, matches, .. } = self;
        let section = matches.first().map_or(0, |first| section_at(page, first.offset));
        let heading = section.checked_sub(1).and_then(|number| page.headings.get(number));
        Hit { scope, page, heading, snippet: snippet(page, section, &matches) }
    }
}

fn score_heading(page: &Page, heading: &Heading, matches: &[Match]) -> f32 {
    let end = heading.offset + page.text.get(heading.offset..).and_then(|rest| rest.find('\n')).unwrap_or_default();
    let inside = matches.split_at(matches.partition_point(|found| found.offset < end)).0;
    if inside.is_empty() {
        return 0.0;
    }
    let weights = BTreeMap::from_iter(inside.iter().map(|found| (found.term, found.weight)));
    weights.values().sum::<f32>() * Statistics::in_title(chunks(&heading.title).count() as u32)
}

fn score_section(matches: &[Match], words: u32, query: &Query, statistics: &Statistics) -> f32 {
    // For each term: its occurrences, and those that directly follow the query's previous word.
    let mut counts = vec![(0, 0); query.terms.len()];
    let mut previous: Option<(usize, usize)> = None;
    for found in matches {
        let (Some((count, pairs)), Some(term)) = (counts.get_mut(found.term), query.terms.get(found.term)) else {
            continue;
        };
        *count += 1;
        if let Some((word, bytes)) = term.word {
            *pairs +=
                u32::from(previous.is_some_and(|(before, end)| before + 1 == word && found.offset <= end + PAIR_GAP));
            previous = Some((word, found.offset + bytes));
        }
    }
    let terms = counts.into_iter().zip(&statistics.section_weights).filter(|((count, _), _)| *count > 0);
    // A pair is about as rare as two words, so it has twice the weight of its second.
    let worth =
        |count, pairs| statistics.in_section(count, words) + 2.0 * PAIR_WEIGHT * statistics.in_section(pairs, words);
    terms.map(|((count, pairs), weight)| weight * worth(count, pairs)).sum()
}

#[cfg(test)]
mod tests;
