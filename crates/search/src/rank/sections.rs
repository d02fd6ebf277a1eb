//! Which section of a page answers a query, and how well.

use super::TITLE_WEIGHT;
use crate::bm25::title_worth;
use crate::index::{PageIndex, PageSize, Section};
use crate::query::Query;
use crate::statistics::Statistics;

/// A pair is about as rare as two words, so this is 0.3 of twice the weight of its second.
const PAIR_WEIGHT: f32 = 0.6;
/// Bytes that may stand between the words of a pair: an ending and a short word.
const PAIR_GAP: u32 = 10;

/// One search's working space, which page after page reuses.
pub(super) struct Sections<'q> {
    query: &'q Query,
    statistics: &'q Statistics,
    sections: Vec<Section>,
    /// Alongside the sections.
    scores: Vec<SectionScore>,
    offsets: Vec<u32>,
    word: WordPlaces,
    word_before: WordPlaces,
    title_score: f32,
    has_pair: bool,
}

pub(super) struct Best {
    pub(super) score: f32,
    /// Two neighbours of the query are neighbours somewhere in the page.
    pub(super) has_pair: bool,
}

#[derive(Clone, Copy, Default)]
struct SectionScore {
    score: f32,
    weight_in_heading: f32,
}

/// Where one word of the query stands in the page.
#[derive(Default)]
struct WordPlaces {
    /// As in [`crate::query::QueryTerm::word`].
    word: Option<(usize, usize)>,
    offsets: Vec<u32>,
}

impl<'q> Sections<'q> {
    pub(super) fn new(query: &'q Query, statistics: &'q Statistics) -> Self {
        let (word, word_before) = Default::default();
        Self {
            query,
            statistics,
            sections: Vec::new(),
            scores: Vec::new(),
            offsets: Vec::new(),
            word,
            word_before,
            title_score: 0.0,
            has_pair: false,
        }
    }

    pub(super) fn best(&mut self, index: PageIndex<'_>, size: PageSize) -> Best {
        self.sections.clear();
        self.sections.extend(index.sections());
        self.scores.clear();
        self.scores.resize(self.sections.len(), SectionScore::default());
        self.word.word = None;
        self.has_pair = false;
        self.title_score = 0.0;
        for (term, weights) in self.query.terms.iter().zip(&self.statistics.term_weights) {
            let Some(held) = index.term(term.term) else { continue };
            let weight = weights.section;
            if held.is_in_title {
                self.title_score += weight * size.title_worth;
            }
            self.offsets.clear();
            self.offsets.extend(held.offsets());
            let follows = self.take_word(term.word);
            self.add_term(weight, follows);
        }

        let mut score = 0.0_f32;
        for (so_far, section) in self.scores.iter().zip(&self.sections).filter(|(so_far, _)| so_far.score > 0.0) {
            // The title is in the page's score already.
            score = score.max(so_far.score + TITLE_WEIGHT * so_far.named(section).unwrap_or_default());
        }
        Best { score, has_pair: self.has_pair }
    }

    /// Of each section of the page that [`Self::best`] last read. A section is weighed with its heading, and the page's
    /// opening with the title, so that a short "see also" loses.
    pub(super) fn fitness(&self) -> impl Iterator<Item = f32> {
        let scored = self.scores.iter().zip(&self.sections).enumerate();
        scored.map(|(number, (so_far, section))| match so_far.named(section) {
            _ if number > 0 && so_far.score == 0.0 => 0.0,
            Some(named) => so_far.score + named,
            None => so_far.score + self.title_score,
        })
    }

    /// Notes the current offsets as a word's, and says whether [`Self::word_before`] is the one before it in the query.
    fn take_word(&mut self, word: Option<(usize, usize)>) -> bool {
        let Some((number, _)) = word else { return false };
        if self.word.word != word {
            std::mem::swap(&mut self.word, &mut self.word_before);
            self.word.word = word;
            self.word.offsets.clone_from(&self.offsets);
        } else {
            self.word.offsets.extend(&self.offsets);
            self.word.offsets.sort_unstable();
        }
        self.word_before.word.is_some_and(|(before, _)| before + 1 == number)
    }

    fn add_term(&mut self, weight: f32, follows: bool) {
        let reach = self.word_before.word.map_or(0, |(_, bytes)| bytes as u32) + PAIR_GAP;
        let mut before = if follows { self.word_before.offsets.as_slice() } else { &[] };
        let mut offsets = self.offsets.as_slice();
        for (number, (section, so_far)) in self.sections.iter().zip(&mut self.scores).enumerate() {
            let Some(&first) = offsets.first() else { break };
            let end = self.sections.get(number + 1).map_or(u32::MAX, |next| next.start);
            if first >= end {
                continue;
            }
            let (mut count, mut pairs) = (0, 0);
            while let [offset, rest @ ..] = offsets
                && *offset < end
            {
                while let [earlier, later @ ..] = before
                    && earlier + reach < *offset
                {
                    before = later;
                }
                pairs += u32::from(before.first().is_some_and(|earlier| earlier < offset));
                (count, offsets) = (count + 1, rest);
            }
            self.has_pair |= pairs > 0;
            let worth = |count| self.statistics.in_section(count, section.words);
            so_far.score += weight * (worth(count) + PAIR_WEIGHT * worth(pairs));
            so_far.weight_in_heading += if first < section.heading_end { weight } else { 0.0 };
        }
    }
}

impl SectionScore {
    /// What its heading is worth as a title, unless it opens the page.
    fn named(&self, section: &Section) -> Option<f32> {
        (section.start > 0).then(|| self.weight_in_heading * title_worth(section.heading_words))
    }
}
