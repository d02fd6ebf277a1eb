//! The first ranking, which reads only postings and pages' sizes.

use std::cmp::Ordering;

use super::{TITLE_WEIGHT, best_first};
use crate::index::{PageEntry, PageSize, Postings};
use crate::shards::{Shard, Shards};
use crate::statistics::Statistics;

/// Pages per language that are ranked a second time. It does not vary with the limit, so nor does the order.
const SHORTLIST: usize = 40;

#[derive(Clone, Copy)]
pub(super) struct Candidate<'a> {
    pub(super) shard: Shard<'a>,
    pub(super) score: f32,
    entry: &'a PageEntry,
    number: u32,
}

/// The best pages, in no order. `postings` has each of the query's terms for each shard.
pub(super) fn shortlist<'a>(
    shards: &Shards<'a>,
    postings: &[Postings<'_>],
    statistics: &Statistics,
) -> Vec<Candidate<'a>> {
    Postings::fetch_ahead(postings);
    let mut candidates = Vec::with_capacity(2 * SHORTLIST);
    let mut scores = Vec::new();
    let mut lowest = f32::MIN_POSITIVE;
    for (&shard, of_shard) in shards.all.iter().zip(postings.chunks(statistics.term_weights.len().max(1))) {
        score_pages(&shard.head().sizes, of_shard, statistics, &mut scores);
        for ((number, entry), &score) in (0..).zip(&shard.head().pages).zip(&scores) {
            if score < lowest {
                continue;
            }
            candidates.push(Candidate { shard, score, entry, number });
            if candidates.len() == 2 * SHORTLIST {
                lowest = keep_best(&mut candidates);
            }
        }
    }
    if candidates.len() > SHORTLIST {
        keep_best(&mut candidates);
    }
    candidates
}

fn score_pages(sizes: &[PageSize], postings: &[Postings<'_>], statistics: &Statistics, scores: &mut Vec<f32>) {
    scores.clear();
    scores.resize(sizes.len(), 0.0);
    // Terms are added in the query's order, so a page's sum is the same in whichever shard it lies.
    for (postings, weights) in postings.iter().zip(&statistics.term_weights) {
        for posting in postings.iter() {
            let number = posting.page() as usize;
            if let (Some(score), Some(size)) = (scores.get_mut(number), sizes.get(number)) {
                let in_title = f32::from(posting.is_in_title()) * size.title_worth;
                *score += weights.page * statistics.in_page(posting.count(), size.words)
                    + TITLE_WEIGHT * weights.title * in_title;
            }
        }
    }
}

/// Cuts more than a shortlist down to one, and gives its lowest score.
fn keep_best(candidates: &mut Vec<Candidate<'_>>) -> f32 {
    let lowest = candidates.select_nth_unstable_by(SHORTLIST - 1, Candidate::best_first).1.score;
    candidates.truncate(SHORTLIST);
    lowest
}

impl<'a> Candidate<'a> {
    pub(super) fn best_first(&self, other: &Self) -> Ordering {
        best_first(
            (self.score, &self.entry.path, self.shard.scope),
            (other.score, &other.entry.path, other.shard.scope),
        )
    }

    pub(super) fn place(&self) -> (Shard<'a>, u32) {
        (self.shard, self.number)
    }

    pub(super) fn size(&self) -> PageSize {
        self.shard.head().sizes.get(self.number as usize).copied().unwrap_or_default()
    }
}
