//! Whether a hit is a good match. Each measure is relative to the reader's own pages, so that it holds for a site of any
//! size and for any model, and no hidden page can move it.

use super::{Ranked, Ranking};

/// A page that has nearly all of a query is a good match, however common its words are.
const ENOUGH_OF_THE_QUERY: f32 = 0.85;
const ENOUGH_BY_WORDS: f32 = 4.0;
const ENOUGH_BY_BOTH: f32 = 3.6;
const ENOUGH_BY_MEANING: f32 = 1.3;
/// Words say little of pages in another script than the query's.
const ENOUGH_ACROSS_SCRIPTS: f32 = 0.8;

pub(super) fn is_good(ranking: &Ranking<'_, '_>, ranked: &Ranked<'_, '_>) -> bool {
    let Ranking { query, statistics, nearness, .. } = *ranking;
    let (mut of_query, mut on_page) = (0.0, 0.0);
    for (term, weights) in query.terms.iter().zip(&statistics.term_weights).filter(|(term, _)| term.word.is_some()) {
        // A word that no page has weighs as the rarest that one does.
        let weight = weights.page.min(term.weight * statistics.rarest);
        of_query += weight;
        // A guess at what a word means is not that word.
        if !term.is_guess && ranked.index.term(term.term).is_some() {
            on_page += weight;
        }
    }
    if on_page > ENOUGH_OF_THE_QUERY * of_query {
        return true;
    }
    // What a page scores by chance grows with the root of a query's weight.
    let by_words = ranked.words / (of_query * statistics.rarest).sqrt().max(f32::MIN_POSITIVE);
    let Some(nearness) = nearness else { return by_words >= ENOUGH_BY_WORDS };
    let by_meaning = nearness.beyond_chance(ranked.candidate.shard.number, ranked.candidate.number);
    let enough = if query.is_in_another_script { ENOUGH_ACROSS_SCRIPTS } else { ENOUGH_BY_BOTH };
    by_words + by_meaning >= enough || by_meaning >= ENOUGH_BY_MEANING
}
