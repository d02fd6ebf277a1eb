//! The first ranking, which reads only postings, pages' sizes and their nearness in meaning.

use std::cmp::Ordering;

use super::phrase::MIN_PHRASE_WORDS;
use super::{Ranking, TITLE_WEIGHT, best_first};
use crate::index::{PageEntry, PageSize, Postings};
use crate::shards::Shard;

/// Pages per language that are ranked a second time. None of these varies with the limit, so nor does the order.
const BEST_BY_WORDS: usize = 40;
/// Those that have every word of the query, and so may have it as a phrase.
const BEST_WITH_EVERY_WORD: usize = 80;
const NEAREST_IN_MEANING: usize = 20;

#[derive(Clone, Copy)]
pub(super) struct Candidate<'a> {
    pub(super) shard: Shard<'a>,
    pub(super) number: u32,
    pub(super) score: f32,
    pub(super) has_every_word: bool,
    /// It stays only if it has the query as a phrase.
    pub(super) is_on_trial: bool,
    entry: &'a PageEntry,
}

#[derive(Clone, Copy, Default)]
struct PageScore {
    score: f32,
    /// A bit for each word of the query that the page has.
    words: u64,
}

/// The best few candidates by some measure, in no order.
struct Best<'a> {
    kept: Vec<(f32, Candidate<'a>)>,
    count: usize,
    lowest: f32,
}

/// The best pages, in no order. `postings` has each of the query's terms for each shard.
pub(super) fn shortlist<'a>(ranking: &Ranking<'a, '_>, postings: &[Postings<'_>]) -> Vec<Candidate<'a>> {
    let Ranking { shards, query, nearness, .. } = *ranking;
    Postings::fetch_ahead(postings);
    let subjects = query.typed.iter().filter_map(|word| word.subject);
    let every_word =
        (query.typed.len() >= MIN_PHRASE_WORDS).then(|| subjects.fold(0, |bits, number| bits | bit(number)));
    let [mut by_words, mut with_every_word, mut by_meaning] =
        [BEST_BY_WORDS, BEST_WITH_EVERY_WORD, NEAREST_IN_MEANING].map(Best::new);
    let mut scores = Vec::new();
    for &shard in &shards.all {
        let of_shard = postings.get(shard.number * query.terms.len()..).unwrap_or_default();
        score_pages(ranking, &shard.head().sizes, of_shard, &mut scores);
        for ((number, entry), &PageScore { score, words }) in (0..).zip(&shard.head().pages).zip(&scores) {
            if !shard.offers(number) {
                continue;
            }
            let has_every_word = every_word.is_some_and(|every| words & every == every);
            let candidate = Candidate { shard, number, score, has_every_word, is_on_trial: false, entry };
            by_words.offer(score, candidate);
            if has_every_word {
                with_every_word.offer(score, Candidate { is_on_trial: true, ..candidate });
            }
            if let Some(nearness) = nearness {
                by_meaning.offer(nearness.of_page(shard.number, number), candidate);
            }
        }
    }
    let mut candidates = Vec::from_iter([by_words, with_every_word, by_meaning].into_iter().flat_map(Best::finish));
    candidates.sort_unstable_by_key(|candidate| (candidate.shard.number, candidate.number, candidate.is_on_trial));
    candidates.dedup_by_key(|candidate| (candidate.shard.number, candidate.number));
    candidates
}

fn bit(word: usize) -> u64 {
    1_u64.unbounded_shl(word as u32)
}

fn score_pages(ranking: &Ranking<'_, '_>, sizes: &[PageSize], postings: &[Postings<'_>], scores: &mut Vec<PageScore>) {
    let Ranking { query, statistics, .. } = *ranking;
    scores.clear();
    scores.resize(sizes.len(), PageScore::default());
    // Terms are added in the query's order, so a page's sum is the same in whichever shard it lies.
    for ((term, weights), postings) in query.terms.iter().zip(&statistics.term_weights).zip(postings) {
        let typed = query.typed.iter().filter(|word| word.terms.contains(&term.term));
        let words = typed.filter_map(|word| word.subject).fold(0, |bits, number| bits | bit(number));
        for posting in postings.iter() {
            let number = posting.page() as usize;
            if let (Some(page), Some(size)) = (scores.get_mut(number), sizes.get(number)) {
                let in_title = f32::from(posting.is_in_title()) * size.title_worth;
                page.score += weights.page * statistics.in_page(posting.count(), size.words)
                    + TITLE_WEIGHT * weights.title * in_title;
                page.words |= words;
            }
        }
    }
}

impl<'a> Best<'a> {
    fn new(count: usize) -> Self {
        Self { kept: Vec::new(), count, lowest: f32::MIN_POSITIVE }
    }

    #[inline]
    fn offer(&mut self, measure: f32, candidate: Candidate<'a>) {
        if measure < self.lowest {
            return;
        }
        self.kept.push((measure, candidate));
        if self.kept.len() == 2 * self.count {
            self.cut();
        }
    }

    fn cut(&mut self) {
        if self.kept.len() > self.count {
            let order = |(a, one): &(f32, Candidate<'_>), (b, other): &(f32, Candidate<'_>)| {
                best_first((*a, &one.entry.path, one.shard.scope), (*b, &other.entry.path, other.shard.scope))
            };
            self.lowest = self.kept.select_nth_unstable_by(self.count - 1, order).1.0;
            self.kept.truncate(self.count);
        }
    }

    fn finish(mut self) -> impl Iterator<Item = Candidate<'a>> {
        self.cut();
        self.kept.into_iter().map(|(_, candidate)| candidate)
    }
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

    pub(super) fn title(&self) -> &'a str {
        &self.entry.title
    }

    pub(super) fn size(&self) -> PageSize {
        self.shard.head().sizes.get(self.number as usize).copied().unwrap_or_default()
    }
}
