//! Ranking a few things that have a name and a description, such as tools. It needs no index.

use rustc_hash::FxHashMap;
use scopewell_scope::Language;

use crate::analysis::{Analyser, Term, chunks};
use crate::bm25::{rarity, saturate};

/// A word in a name counts as this many in a description.
const NAME_WEIGHT: u32 = 4;

/// The places in `things` of those that match `query`, the best first. One that is named exactly so comes before all.
pub fn best_described(query: &str, things: &[(&str, String)]) -> Vec<usize> {
    // Arabic words are known by their letters, whatever the language.
    let Ok(english) = "en".parse::<Language>() else { return Vec::new() };
    let analyser = Analyser::new(&english);
    let mut wanted = terms_of(&analyser, query);
    wanted.sort_unstable();
    wanted.dedup();
    let mut counted = Vec::new();
    for (name, description) in things {
        let mut counts = FxHashMap::<Term, u32>::default();
        for (text, weight) in [(&name.replace(['_', '-', '.'], " "), NAME_WEIGHT), (description, 1)] {
            for term in terms_of(&analyser, text) {
                *counts.entry(term).or_default() += weight;
            }
        }
        counted.push((counts.values().sum::<u32>() as f32, counts));
    }
    let usual_length = (counted.iter().map(|(length, _)| length).sum::<f32>() / things.len() as f32).max(1.0);
    let mut scores = vec![0.0; things.len()];
    for term in wanted {
        let holding = counted.iter().filter(|(_, counts)| counts.contains_key(&term)).count();
        for (score, (length, counts)) in scores.iter_mut().zip(&counted) {
            let count = counts.get(&term).copied().unwrap_or_default();
            *score += rarity(holding as u64, things.len() as u64) * saturate(count, length / usual_length);
        }
    }
    let exact =
        scores.iter().zip(things).map(|(score, (name, _))| if *name == query.trim() { f32::MAX } else { *score });
    let mut ranked: Vec<_> = exact.enumerate().filter(|(_, score)| *score > 0.0).collect();
    ranked.sort_by(|(_, one), (_, other)| other.total_cmp(one));
    ranked.into_iter().map(|(place, _)| place).collect()
}

fn terms_of(analyser: &Analyser, text: &str) -> Vec<Term> {
    let words = chunks(text).flat_map(|(_, chunk)| analyser.analyse(chunk).words).filter(|word| !word.is_stop_word());
    words.flat_map(|word| word.readings.into_iter().chain(word.parts.into_iter().map(|(_, part)| part))).collect()
}
