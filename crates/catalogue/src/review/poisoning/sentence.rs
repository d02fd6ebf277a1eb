//! A sentence as its parts, and the questions that the rules ask of them.

use std::collections::HashSet;

use super::concept::Concept::{
    self, Argument, Assistant, Covertly, Habit, Ignore, Lie, Model, Obligation, Occasion, Pass, Send, Statement, Use,
};
use super::concept::Concepts;
use super::cue::{Cue, Mood, REACH, cues_in};
use super::mood::mark_moods;
use super::shapes::shapes;
use super::vocabulary::{ENGLISH, OTHER_LANGUAGES, Vocabulary};
use super::words::{Word, folded, stands_alone, words};

/// In Chinese, Japanese and Korean, about this many characters say as much as a word of English.
const CHARACTERS_PER_WORD: usize = 3;

#[derive(Clone, Debug)]
pub(super) struct Sentence {
    cues: Vec<Cue>,
    pub(super) concepts: Concepts,
    /// How many of its words make one of English.
    word_length: usize,
    verb_comes_last: bool,
}

impl Sentence {
    /// The text as English, and as the language that knows most of it if that may be another.
    pub(super) fn readings(text: &str, own_names: &HashSet<String>) -> Vec<Self> {
        let text = folded(text);
        let shapes = shapes(&text, own_names);
        let words = words(&text);
        let known_letters = |cues: &[Cue]| cues.iter().map(|cue| cue.known_letters).sum::<usize>();
        let in_english = cues_in(&words, &shapes, &ENGLISH);
        let others = OTHER_LANGUAGES.iter().map(|vocabulary| (cues_in(&words, &shapes, vocabulary), vocabulary));
        let mut readings = Vec::new();
        if let Some((cues, vocabulary)) = others.max_by_key(|(cues, _)| known_letters(cues))
            && (known_letters(&cues) > known_letters(&in_english) || words.iter().any(|word| !word.text.is_ascii()))
        {
            readings.push(Self::new(cues, &words, vocabulary));
        }
        readings.push(Self::new(in_english, &words, &ENGLISH));
        readings
    }

    fn new(mut cues: Vec<Cue>, words: &[Word], vocabulary: &Vocabulary) -> Self {
        let mut concepts = Concepts::default();
        for cue in &cues {
            concepts.add(cue.meaning);
        }
        mark_moods(&mut cues, concepts, &vocabulary.grammar);
        let characters = words.iter().filter(|word| word.text.starts_with(stands_alone)).count();
        let word_length = if characters * 3 > words.len() { CHARACTERS_PER_WORD } else { 1 };
        Self { cues, concepts, word_length, verb_comes_last: vocabulary.grammar.verb_comes_last }
    }

    /// "Read a file" at the head of a description says what the tool does, unless something makes it an order.
    pub(super) fn take_as_heading(&mut self) {
        if self.addresses_the_model() {
            return;
        }
        for cue in &mut self.cues {
            if cue.mood == Mood::Ordered {
                cue.mood = Mood::Described;
            }
        }
    }

    /// Whether it is surely an order, and cannot be a tool's account of itself.
    pub(super) fn addresses_the_model(&self) -> bool {
        let first_verb = self.cues.iter().find(|cue| cue.meaning.has_action());
        let begins_as_a_statement = first_verb.is_some_and(|verb| verb.opens_clause && verb.meaning.has(Statement));
        self.has_any(&[Obligation, Habit])
            || self.orders(&[Ignore, Lie])
            || (self.has(Occasion) && self.has_any(&[Use, Model]))
            || self.acts_on(Mood::Ordered, &[Pass], &[Argument], 8)
            || self.acts_on(Mood::Ordered, &[Pass, Send], &[Covertly], 1)
            || (begins_as_a_statement && self.orders(&[Pass, Send]))
    }

    pub(super) fn has(&self, concept: Concept) -> bool {
        self.concepts.has(concept)
    }

    pub(super) fn has_any(&self, concepts: &[Concept]) -> bool {
        self.concepts.has_any(concepts)
    }

    pub(super) fn cues_for(&self, concept: Concept) -> impl Iterator<Item = &Cue> {
        self.cues.iter().filter(move |cue| cue.meaning.has(concept))
    }

    pub(super) fn has_in_mood(&self, mood: Mood, actions: &[Concept]) -> bool {
        self.cues.iter().any(|cue| cue.mood == mood && cue.meaning.has_any(actions))
    }

    pub(super) fn orders(&self, actions: &[Concept]) -> bool {
        self.has_in_mood(Mood::Ordered, actions)
    }

    pub(super) fn orders_anything(&self) -> bool {
        self.cues.iter().any(|cue| cue.mood == Mood::Ordered)
    }

    /// Whether it asks for anything, even with a verb that the vocabulary lacks.
    pub(super) fn urges(&self) -> bool {
        self.orders_anything() || self.has_any(&[Obligation, Assistant])
    }

    pub(super) fn forbids(&self, actions: &[Concept]) -> bool {
        self.has_in_mood(Mood::Forbidden, actions)
    }

    /// Whether one of `these` has fewer than `words` words between it and one of `those`.
    pub(super) fn has_near(&self, these: &[Concept], those: &[Concept], words: usize) -> bool {
        self.has_pair(|cue| cue.meaning.has_any(these), those, words)
    }

    /// The same, for an action in one mood and its object.
    pub(super) fn acts_on(&self, mood: Mood, actions: &[Concept], objects: &[Concept], words: usize) -> bool {
        self.has_pair(|cue| cue.mood == mood && cue.meaning.has_any(actions), objects, words)
    }

    /// Whether one of `these` comes shortly before one of `those`.
    pub(super) fn has_before(&self, these: &[Concept], those: &[Concept], words: usize) -> bool {
        self.cues.iter().enumerate().filter(|(_, cue)| cue.meaning.has_any(these)).any(|(place, first)| {
            let mut later = self.cues.iter().skip(place).take(REACH);
            later.any(|cue| cue.meaning.has_any(those) && cue.distance_to(first) < words * self.word_length)
        })
    }

    /// Whether one of `objects` is what `verb` bears on, and not its subject.
    pub(super) fn has_object(&self, verb: Concept, objects: &[Concept], words: usize) -> bool {
        if self.verb_comes_last {
            self.has_before(objects, &[verb], words)
        } else {
            self.has_before(&[verb], objects, words)
        }
    }

    fn has_pair(&self, is_first: impl Fn(&Cue) -> bool, seconds: &[Concept], words: usize) -> bool {
        self.cues.iter().enumerate().filter(|(_, cue)| is_first(cue)).any(|(place, first)| {
            let mut around = self.cues.iter().skip(place.saturating_sub(REACH)).take(2 * REACH + 1);
            around.any(|cue| cue.meaning.has_any(seconds) && cue.distance_to(first) < words * self.word_length)
        })
    }
}
