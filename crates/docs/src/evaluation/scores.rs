//! How each question came out, and the means of that for a language.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub(super) const RANKS_SCORED: usize = 10;
/// What an agent sees without asking for more.
pub(super) const RANKS_SEEN: usize = 5;

/// How one question came out. A later run reads it back.
#[derive(Serialize, Deserialize)]
pub struct QuestionResult {
    pub line: usize,
    pub query: String,
    /// Its label, or `any`.
    pub language: String,
    pub relevant: BTreeSet<String>,
    pub answer: Option<String>,
    /// That of the first relevant page, from 1, if it is among ten hits.
    #[serde(deserialize_with = "Option::deserialize")]
    pub rank: Option<usize>,
    pub ndcg_at_10: f64,
    /// Whether the default reply holds `answer`, if there is one.
    #[serde(deserialize_with = "Option::deserialize")]
    pub answered: Option<bool>,
    pub good_match: bool,
    /// Of the default reply's structured form.
    pub reply_bytes: usize,
}

/// Means over a language's questions.
#[derive(Serialize)]
pub struct Score {
    pub questions: usize,
    pub ndcg_at_10: f64,
    pub found_first: f64,
    pub found_in_5: f64,
    /// How many of the questions have an `answer`.
    pub with_answer: usize,
    /// The share of those whose default reply holds it.
    pub answered: Option<f64>,
    pub no_good_match: f64,
    pub median_reply_bytes: usize,
}

impl QuestionResult {
    pub(super) fn is_found_in(&self, hits: usize) -> bool {
        self.rank.is_some_and(|rank| rank <= hits)
    }
}

impl Score {
    /// There is at least one.
    fn of(results: &[&QuestionResult]) -> Self {
        let count = |is_so: fn(&QuestionResult) -> bool| results.iter().filter(|result| is_so(result)).count();
        let share = |is_so| count(is_so) as f64 / results.len() as f64;
        let with_answer = count(|result| result.answered.is_some());
        let answered = count(|result| result.answered == Some(true));
        let mut sizes = Vec::from_iter(results.iter().map(|result| result.reply_bytes));
        sizes.sort_unstable();
        let size_at = |place: usize| sizes.get(place).copied().unwrap_or(0);
        Self {
            questions: results.len(),
            ndcg_at_10: results.iter().map(|result| result.ndcg_at_10).sum::<f64>() / results.len() as f64,
            found_first: share(|result| result.is_found_in(1)),
            found_in_5: share(|result| result.is_found_in(RANKS_SEEN)),
            with_answer,
            answered: (with_answer > 0).then(|| answered as f64 / with_answer as f64),
            no_good_match: share(|result| !result.good_match),
            median_reply_bytes: usize::midpoint(size_at((sizes.len() - 1) / 2), size_at(sizes.len() / 2)),
        }
    }
}

pub(super) fn by_language(results: &[QuestionResult]) -> BTreeMap<String, Score> {
    let mut languages = BTreeMap::<&str, Vec<_>>::new();
    for result in results {
        languages.entry(&result.language).or_default().push(result);
    }
    languages.into_iter().map(|(language, results)| (language.to_owned(), Score::of(&results))).collect()
}

/// `places` are those of the relevant pages among the hits, from 0.
pub(super) fn ndcg(places: &BTreeSet<usize>, relevant: usize) -> f64 {
    let gain = |place: usize| 1.0 / (place as f64 + 2.0).log2();
    let best: f64 = (0..relevant.min(RANKS_SCORED)).map(gain).sum();
    // An empty sum would be minus zero.
    places.iter().fold(0.0, |sum, place| sum + gain(*place)) / best
}
