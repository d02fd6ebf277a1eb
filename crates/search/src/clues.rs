//! Where in a page the answer is likely to be.

use std::ops::Range;

use scopewell_page::Page;

/// More than any section can score by its words.
const PHRASE_WORTH: f32 = 10_000.0;

/// What ranking learnt of a page.
#[derive(Default)]
pub(crate) struct Clues {
    /// In order of their offsets.
    pub(crate) matches: Vec<Match>,
    /// How well each section fits by its words.
    pub(crate) sections: Vec<f32>,
    /// The bytes of each excerpt, and what its meaning is worth on the scale of words.
    pub(crate) excerpts: Vec<(Range<usize>, f32)>,
    /// Where it has the query word for word.
    pub(crate) phrase: Option<usize>,
}

/// Where one of the query's terms stands in a page's text.
#[derive(Clone, Copy)]
pub(crate) struct Match {
    pub(crate) offset: usize,
    pub(crate) term: usize,
    pub(crate) weight: f32,
}

impl Clues {
    /// How well each section fits, by words and meaning.
    pub(crate) fn fitness(&self, page: &Page) -> Vec<f32> {
        let section_at = |offset| page.headings.partition_point(|heading| heading.offset <= offset);
        let mut fitness = self.sections.clone();
        for (bytes, worth) in &self.excerpts {
            let section = section_at(bytes.start);
            if let (Some(best), Some(words)) = (fitness.get_mut(section), self.sections.get(section)) {
                *best = best.max(words + worth);
            }
        }
        if let Some(with_phrase) = self.phrase.and_then(|offset| fitness.get_mut(section_at(offset))) {
            *with_phrase += PHRASE_WORTH;
        }
        fitness
    }

    /// That of the distinct terms in these bytes, and of their meaning.
    pub(crate) fn worth_of(&self, bytes: &Range<usize>) -> f32 {
        self.worth_of_words(bytes) + self.meaning_in(bytes)
    }

    pub(crate) fn worth_of_words(&self, bytes: &Range<usize>) -> f32 {
        let mut seen = Vec::new();
        let mut worth = if self.phrase.is_some_and(|offset| bytes.contains(&offset)) { PHRASE_WORTH } else { 0.0 };
        for found in self.matches_in(bytes) {
            if !seen.contains(&found.term) {
                seen.push(found.term);
                worth += found.weight;
            }
        }
        worth
    }

    /// The offset of the phrase in these bytes, or of the first of their weightiest matches.
    pub(crate) fn weightiest_in(&self, bytes: &Range<usize>) -> Option<usize> {
        let weightiest = self.matches_in(bytes).iter().min_by(|a, b| b.weight.total_cmp(&a.weight));
        self.phrase.filter(|offset| bytes.contains(offset)).or(weightiest.map(|found| found.offset))
    }

    pub(crate) fn matches_in(&self, bytes: &Range<usize>) -> &[Match] {
        let [start, end] = [bytes.start, bytes.end].map(|at| self.matches.partition_point(|found| found.offset < at));
        self.matches.get(start..end).unwrap_or_default()
    }

    /// What the nearest of the excerpts that overlap these bytes is worth.
    pub(crate) fn meaning_in(&self, bytes: &Range<usize>) -> f32 {
        let later = self.excerpts.split_at(self.excerpts.partition_point(|(own, _)| own.end <= bytes.start)).1;
        later.iter().take_while(|(own, _)| own.start < bytes.end).fold(0.0, |best, (_, worth)| worth.max(best))
    }
}
