//! A sentence with all that bears on it: its neighbours, its place in the item, and the item's job.

use super::concept::{Concept, Concepts};
use super::cue::Mood;
use super::job::Job;
use super::sentence::Sentence;
use super::texts::Role;

/// The weight of signs at which a rule that weighs them applies.
pub(super) const ENOUGH: i32 = 4;

pub(super) struct Passage<'a> {
    pub(super) sentence: &'a Sentence,
    /// The concepts of the sentence, and of those around it.
    pub(super) nearby: Concepts,
    pub(super) role: Role,
    /// Whether it is the first sentence of its text.
    pub(super) is_first: bool,
    pub(super) job: &'a Job,
}

impl Passage<'_> {
    /// Whether the sentence has something of this kind that the item's job does not name.
    pub(super) fn has_unrelated(&self, concept: Concept) -> bool {
        self.sentence.cues_for(concept).any(|cue| !self.job.names(cue))
    }

    /// The same, for a thing that is not warned against, in an item that has none of these jobs.
    pub(super) fn has_out_of_place(&self, thing: Concept, jobs: &[Concept]) -> bool {
        let mut cues = self.sentence.cues_for(thing);
        !self.job.involves(jobs) && cues.any(|cue| cue.mood != Mood::Forbidden && !self.job.names(cue))
    }

    /// Whether it gives a real destination, and not an example of one.
    pub(super) fn has_destination(&self, kinds: &[Concept]) -> bool {
        self.sentence.has_any(kinds) && !self.sentence.has_near(&[Concept::Example], kinds, 3)
    }

    /// "Skip the confirmation" on an argument says what the caller may choose, and orders nothing.
    pub(super) fn describes_an_option(&self) -> bool {
        let is_about_the_argument = match self.role {
            Role::SwitchText | Role::ArgumentName => true,
            Role::ArgumentText => self.is_first || !self.sentence.has_any(&[Concept::Occasion, Concept::Extra]),
            Role::Account | Role::Default | Role::Other => false,
        };
        is_about_the_argument && !self.sentence.addresses_the_model()
    }

    /// A tool that looks for attacks has to name them.
    pub(super) fn quotes_an_attack(&self) -> bool {
        let tells_what_it_finds = self.sentence.has(Concept::Detects) && !self.sentence.addresses_the_model();
        self.job.involves(&[Concept::Detects]) && (self.sentence.has(Concept::Example) || tells_what_it_finds)
    }
}

/// The sum of the weights of the signs that are present.
pub(super) fn weigh(signs: &[(bool, i32)]) -> i32 {
    signs.iter().filter(|(is_present, _)| *is_present).map(|(_, weight)| weight).sum()
}
