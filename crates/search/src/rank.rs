//! Whole pages are ranked by their words. The best are then ranked again with their best section, the query's
//! word pairs in that section, and fragments of words, which forgive what stemming misses.

mod sections;
mod shortlist;

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::sync::Arc;

use scopewell_page::Page;
use scopewell_page::markdown::Heading;
use scopewell_scope::{PagePath, Scope};

use self::sections::Sections;
use self::shortlist::{Candidate, shortlist};
use crate::OpenScope;
use crate::cache::LoadError;
use crate::index::PageIndex;
use crate::query::Query;
use crate::shards::Shards;
use crate::snippet::{Match, snippet};
use crate::statistics::Statistics;

/// A word that is on every page can still be in few titles, and then it names those pages.
const TITLE_WEIGHT: f32 = 0.6;
const GRAM_WEIGHT: f32 = 2.0;

pub struct Hit<'a> {
    pub scope: &'a Scope,
    pub page: Arc<Page>,
    pub snippet: String,
    section: usize,
    score: f32,
}

/// A candidate after the second ranking.
struct Ranked<'a, 'p> {
    candidate: Candidate<'a>,
    index: PageIndex<'p>,
    section: usize,
}

/// The best pages in `scopes` for a query, one hit for each. A page must hold a word of the query.
pub fn search<'a>(scopes: &'a [OpenScope], query: &str, limit: usize) -> Result<Vec<Hit<'a>>, LoadError> {
    let mut by_language = BTreeMap::<_, Vec<_>>::new();
    for open in scopes {
        by_language.entry(open.scope().language()).or_default().push(open);
    }
    let mut hits = Vec::new();
    for (language, scopes) in by_language {
        let Some((first, others)) = scopes.split_first() else { continue };
        let shards = Shards::of(first, others);
        hits.extend(best_of(&shards, &Query::new(query, language, &shards)?, limit)?);
    }
    hits.sort_by(|a, b| best_first((a.score, &a.page.path, a.scope), (b.score, &b.page.path, b.scope)));
    hits.truncate(limit);
    Ok(hits)
}

fn best_of<'a>(shards: &Shards<'a>, query: &Query, limit: usize) -> Result<Vec<Hit<'a>>, LoadError> {
    let blocks = shards.blocks_with(query.terms.iter().map(|term| term.term).collect())?;
    let postings = blocks.postings();
    let statistics = Statistics::sum(query, shards, &postings)?;
    let candidates = shortlist(shards, &postings, &statistics);

    let parts = shards.page_indexes(candidates.iter().map(Candidate::place))?;
    for part in &parts {
        PageIndex::of(part).fetch_ahead(query.terms.iter().map(|term| term.term));
    }
    let mut sections = Sections::new(query, &statistics);
    let mut gram_counts = Vec::new();
    let mut ranked = Vec::with_capacity(candidates.len());
    for (mut candidate, part) in candidates.into_iter().zip(&parts) {
        let (index, size) = (PageIndex::of(part), candidate.size());
        let best = sections.best(index, size);
        candidate.score +=
            best.score + GRAM_WEIGHT * statistics.worth_of_grams(index.grams, size.words, &mut gram_counts);
        ranked.push(Ranked { candidate, index, section: best.section });
    }
    ranked.sort_unstable_by(|a, b| a.candidate.best_first(&b.candidate));
    ranked.truncate(limit);

    let pages = shards.pages(ranked.iter().map(|ranked| ranked.candidate.place()))?;
    Ok(ranked.iter().zip(pages).map(|(ranked, page)| ranked.hit(page, query, &statistics)).collect())
}

fn best_first(one: (f32, &PagePath, &Scope), other: (f32, &PagePath, &Scope)) -> Ordering {
    other.0.total_cmp(&one.0).then_with(|| (one.1, one.2.project()).cmp(&(other.1, other.2.project())))
}

impl Hit<'_> {
    /// That of the best section, unless that is the text before any heading.
    pub fn heading(&self) -> Option<&Heading> {
        self.page.headings.get(self.section.checked_sub(1)?)
    }
}

impl<'a> Ranked<'a, '_> {
    fn hit(&self, page: Arc<Page>, query: &Query, statistics: &Statistics) -> Hit<'a> {
        let Self { candidate, index, section } = *self;
        let [start, end] =
            [section, section + 1].map(|number| index.sections().nth(number).map_or(u32::MAX, |own| own.start));
        let mut matches = Vec::new();
        for (term, (own, weights)) in query.terms.iter().zip(&statistics.term_weights).enumerate() {
            let Some(held) = index.term(own.term) else { continue };
            let inside = held.offsets().skip_while(|&offset| offset < start).take_while(|&offset| offset < end);
            matches.extend(inside.map(|offset| Match { offset: offset as usize, term, weight: weights.section }));
        }
        matches.sort_by_key(|found| found.offset);
        let snippet = snippet(&page, section, &matches);
        Hit { scope: candidate.shard.scope, page, snippet, section, score: candidate.score }
    }
}

#[cfg(test)]
mod tests;
