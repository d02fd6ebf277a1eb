//! Whole pages are ranked by their words. The best are then ranked again with their best section, the query's
//! word pairs in that section, and fragments of words, which forgive what stemming misses.

mod sections;

use std::cmp::Ordering;
use std::collections::BTreeSet;

use scopewell_page::Page;
use scopewell_page::markdown::Heading;
use scopewell_scope::Scope;
use sections::Sections;

use crate::index::{Index, PageEntry};
use crate::postings::Posting;
use crate::query::Query;
use crate::shard::{OpenScope, Shard};
use crate::snippet::{Match, snippet};
use crate::statistics::Statistics;

/// Pages per language that are ranked a second time. It does not vary with the limit, so nor does the order.
const SHORTLIST: usize = 40;
/// A word that is on every page can still be in few titles, and then it names those pages.
const TITLE_WEIGHT: f32 = 0.6;
const GRAM_WEIGHT: f32 = 2.0;

pub struct Hit<'a> {
    pub scope: &'a Scope,
    pub page: &'a Page,
    /// The heading of the best section, unless that is the text before any heading.
    pub heading: Option<&'a Heading>,
    pub snippet: String,
}

/// A shard, with its postings for each term of the query.
struct Source<'a> {
    scope: &'a Scope,
    shard: &'a Shard,
    postings: Vec<&'a [Posting]>,
}

struct Candidate<'a, 's> {
    source: &'s Source<'a>,
    page: &'a Page,
    entry: &'a PageEntry,
    number: u32,
    score: f32,
    section: usize,
}

/// The best pages in `scopes` for a query, one hit for each. A page must hold a word of the query.
pub fn search<'a>(scopes: &'a [OpenScope], query: &str, limit: usize) -> Vec<Hit<'a>> {
    let mut hits = Vec::new();
    for language in scopes.iter().map(|open| open.scope().language()).collect::<BTreeSet<_>>() {
        let shards = || {
            let own = scopes.iter().filter(|open| open.scope().language() == language);
            own.flat_map(|open| open.shards.iter().map(|shard| (open.scope(), &**shard)))
        };
        let indexes: Vec<&Index> = shards().map(|(_, shard)| &shard.index).collect();
        let query = Query::new(query, language, &indexes);
        let statistics = Statistics::sum(&query, &indexes);
        let sources = Vec::from_iter(shards().map(|(scope, shard)| {
            let postings = query.terms.iter().map(|term| shard.index.postings(term.term)).collect();
            Source { scope, shard, postings }
        }));

        let (mut shortlist, mut sections) = (shortlist(&sources, &statistics), Sections::new(&query, &statistics));
        shortlist.iter_mut().for_each(|candidate| candidate.rank_again(&mut sections, &statistics));
        shortlist.sort_unstable_by(Candidate::best_first);
        hits.extend(shortlist.iter().take(limit).map(|candidate| (candidate.score, candidate.hit(&statistics))));
    }
    hits.sort_by(|(a, one), (b, other)| best_first((*a, one.page, one.scope), (*b, other.page, other.scope)));
    hits.into_iter().take(limit).map(|(_, hit)| hit).collect()
}

fn shortlist<'a, 's>(sources: &'s [Source<'a>], statistics: &Statistics) -> Vec<Candidate<'a, 's>> {
    let mut scores = vec![0.0_f32; sources.iter().map(|source| source.shard.pages.len()).sum()];
    let mut rest = scores.as_mut_slice();
    for Source { shard: Shard { pages, index }, postings, .. } in sources {
        let scores;
        (scores, rest) = rest.split_at_mut(pages.len());
        // Terms are added in the query's order, so a page's sum is the same in whichever shard it lies.
        for ((postings, weight), title_weight) in
            postings.iter().zip(&statistics.page_weights).zip(&statistics.title_weights)
        {
            for posting in *postings {
                let number = posting.page as usize;
                if let (Some(score), Some(size)) = (scores.get_mut(number), index.sizes.get(number)) {
                    let in_title = f32::from(posting.is_in_title()) * size.title_worth;
                    *score += weight * statistics.in_page(posting.count(), size.words)
                        + TITLE_WEIGHT * title_weight * in_title;
                }
            }
        }
    }
    let lowest = lowest_shortlisted(&scores);
    let mut candidates = Vec::with_capacity(SHORTLIST);
    let mut rest = scores.as_slice();
    for source in sources {
        let scores;
        (scores, rest) = rest.split_at(source.shard.pages.len());
        candidates.extend((0..).zip(scores).filter(|(_, score)| **score >= lowest).filter_map(|(number, &score)| {
            let (page, entry) =
                (source.shard.pages.get(number as usize)?, source.shard.index.pages.get(number as usize)?);
            Some(Candidate { source, page, entry, number, score, section: 0 })
        }));
    }
    if candidates.len() > SHORTLIST {
        candidates.select_nth_unstable_by(SHORTLIST - 1, Candidate::best_first);
        candidates.truncate(SHORTLIST);
    }
    candidates
}

fn lowest_shortlisted(scores: &[f32]) -> f32 {
    // Positive numbers are in the order of their bits, which compare faster.
    let mut bits = Vec::from_iter(scores.iter().map(|score| score.to_bits()));
    let place = bits.len().checked_sub(SHORTLIST);
    place.map_or(0.0, |place| f32::from_bits(*bits.select_nth_unstable(place).1)).max(f32::MIN_POSITIVE)
}

fn best_first(one: (f32, &Page, &Scope), other: (f32, &Page, &Scope)) -> Ordering {
    other.0.total_cmp(&one.0).then_with(|| (&one.1.path, one.2.project()).cmp(&(&other.1.path, other.2.project())))
}

impl<'a> Candidate<'a, '_> {
    fn best_first(&self, other: &Self) -> Ordering {
        best_first((self.score, self.page, self.source.scope), (other.score, other.page, other.source.scope))
    }

    /// Its posting for each of the query's terms that it holds, with that term's number.
    fn postings(&self) -> impl Iterator<Item = (usize, Posting)> {
        self.source.postings.iter().enumerate().filter_map(|(term, postings)| {
            Some((term, *postings.get(postings.binary_search_by_key(&self.number, |posting| posting.page).ok()?)?))
        })
    }

    fn rank_again(&mut self, sections: &mut Sections<'_>, statistics: &Statistics) {
        let index = &self.source.shard.index;
        let size = index.sizes.get(self.number as usize).copied().unwrap_or_default();
        let best = sections.best(index, (self.entry, size), self.postings());
        let grams = statistics.gram_weights.iter();
        let grams: f32 =
            grams.map(|&(gram, weight)| weight * statistics.in_page(self.entry.grams.count(gram), size.words)).sum();
        self.score += best.score + GRAM_WEIGHT * grams;
        self.section = best.section;
    }

    fn hit(&self, statistics: &Statistics) -> Hit<'a> {
        let Self { source, page, entry, section, .. } = *self;
        let [start, end] =
            [section, section + 1].map(|number| entry.sections.get(number).map_or(u32::MAX, |own| own.start));
        let mut matches = Vec::new();
        for (term, posting) in self.postings() {
            let weight = statistics.section_weights.get(term).copied().unwrap_or_default();
            let inside = source
                .shard
                .index
                .offsets(posting)
                .skip_while(|&offset| offset < start)
                .take_while(|&offset| offset < end);
            matches.extend(inside.map(|offset| Match { offset: offset as usize, term, weight }));
        }
        matches.sort_by_key(|found| found.offset);
        let heading = section.checked_sub(1).and_then(|number| page.headings.get(number));
        Hit { scope: source.scope, page, heading, snippet: snippet(page, section, &matches) }
    }
}

#[cfg(test)]
mod tests;
