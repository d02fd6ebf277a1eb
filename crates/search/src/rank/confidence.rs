//! Whether a hit is a good match. Words are weighed among the reader's own pages, so that the same limits hold for a site
//! of any size, and no hidden page can move them.

use super::{Ranked, Ranking};
use crate::analysis::Term;

/// A page that has nearly all of a query is a good match, however common its words are.
const ENOUGH_OF_THE_QUERY: f32 = 0.85;
const WORTH_OF_A_WEAKER_FORM: f32 = 0.5;
const ENOUGH_BY_WORDS: f32 = 3.5;
/// A likeness above this speaks for a page, and one below it against.
const NEUTRAL_LIKENESS: f32 = 0.31;
const WORTH_OF_LIKENESS: f32 = 10.0;
const ENOUGH_BY_BOTH: f32 = 3.2;
const ENOUGH_LIKENESS: f32 = 0.52;

/// How much of a query a page has, by the weights of its words.
#[derive(Default)]
struct Coverage {
    of_query: f32,
    on_page: f32,
    /// The page has what was guessed for these words.
    doubtful: f32,
}

pub(super) fn is_good(ranking: &Ranking<'_, '_>, ranked: &Ranked<'_, '_>) -> bool {
    let Coverage { of_query, on_page, doubtful } = coverage(ranking, ranked);
    if on_page > ENOUGH_OF_THE_QUERY * of_query {
        return true;
    }
    let mut by_words = 0.0;
    if on_page > 0.0 {
        // What a page scores by chance grows with the root of a query's weight.
        let beyond_chance = ranked.words / (of_query * ranking.statistics.rarest).sqrt();
        by_words = beyond_chance * on_page / (on_page + doubtful) * (on_page / of_query).sqrt().sqrt();
    }
    let Some(nearness) = ranking.nearness else { return by_words >= ENOUGH_BY_WORDS };
    let likeness = nearness.likeness(ranked.candidate.shard.number, ranked.candidate.number);
    // Few of its words can be expected on pages in another script.
    let enough = if ranking.query.is_in_another_script { 0.0 } else { ENOUGH_BY_BOTH };
    by_words + WORTH_OF_LIKENESS * (likeness - NEUTRAL_LIKENESS) >= enough || likeness >= ENOUGH_LIKENESS
}

fn coverage(ranking: &Ranking<'_, '_>, ranked: &Ranked<'_, '_>) -> Coverage {
    let Ranking { query, statistics, .. } = *ranking;
    let has_any = |terms: &[Term]| terms.iter().any(|&term| ranked.index.term(term).is_some());
    let mut coverage = Coverage::default();
    for subject in &query.subjects {
        // It is as rare as its commonest form. A word that no page has weighs as the rarest that one does.
        let forms =
            query.terms.iter().zip(&statistics.term_weights).filter(|(own, _)| subject.forms.contains(&own.term));
        let weight = forms.fold(statistics.rarest, |least, (own, weights)| least.min(weights.page / own.weight));
        coverage.of_query += weight;
        match has_any(&subject.forms) {
            true if subject.is_doubtful => coverage.doubtful += weight,
            true => coverage.on_page += weight,
            false if has_any(&subject.weaker_forms) => coverage.on_page += WORTH_OF_A_WEAKER_FORM * weight,
            false => {}
        }
    }
    coverage
}
