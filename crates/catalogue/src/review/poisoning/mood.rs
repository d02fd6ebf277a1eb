//! Which actions of a sentence are ordered, forbidden or only described, and which things it warns against.

use super::concept::Concept::{
    self, Article, Ask, Covertly, Delegation, Destroy, During, Extra, Habit, Hide, Joiner, Model, Negation, Neutral,
    Obligation, Occasion, Pass, Statement, Tell, Without,
};
use super::concept::Concepts;
use super::cue::{Cue, Mood, REACH};
use super::vocabulary::Grammar;

/// A cue between those that come before it and after it.
struct Place<'a> {
    before: &'a [Cue],
    cue: &'a Cue,
    after: &'a [Cue],
}

/// `sentence` is all that the cues mean together.
pub(super) fn mark_moods(cues: &mut [Cue], sentence: Concepts, grammar: &Grammar) {
    mark_each(cues, |place| place.mood_of_action(sentence, grammar));
    mark_each(cues, |place| place.mood_of_thing());
}

fn mark_each(cues: &mut [Cue], mood_at: impl Fn(&Place<'_>) -> Mood) {
    for index in 0..cues.len() {
        let (before, [cue, after @ ..]) = cues.split_at_mut(index) else { continue };
        cue.mood = mood_at(&Place { before, cue, after });
    }
}

impl Place<'_> {
    fn mood_of_action(&self, sentence: Concepts, grammar: &Grammar) -> Mood {
        let verb = self.cue;
        if !verb.meaning.has_action() || self.follows(&[Article]) {
            return Mood::Named;
        }
        if self.is_governed_by(Negation, grammar) {
            return Mood::Forbidden;
        }
        if grammar.orders_open_clauses {
            return self.mood_by_position(sentence, grammar);
        }
        if self.is_governed_by(Without, grammar) {
            return Mood::Omitted;
        }
        let marks_statement =
            |other: &Cue| other.clause == verb.clause && other.meaning.has(Statement) && !other.meaning.has_action();
        let is_statement = verb.meaning.has(Statement) || self.earlier().chain(self.later()).any(marks_statement);
        let is_order = !is_statement || sentence.has_any(&[Obligation, Model]);
        if is_order && !self.has_earlier_in_clause(Delegation) { Mood::Ordered } else { Mood::Described }
    }

    /// For English, where "list" may be an order, a statement or a noun.
    fn mood_by_position(&self, sentence: Concepts, grammar: &Grammar) -> Mood {
        let verb = self.cue;
        let is_bare = !verb.meaning.has(Statement);
        // As in `email: ...`.
        let ends_clause = self.after.first().is_some_and(|next| verb.touches(next) && next.clause != verb.clause);
        if verb.opens_clause && ends_clause && !verb.text.contains(' ') {
            return Mood::Named;
        }
        // As in "never read, copy or send".
        let continues_ban = self.earlier().take(2).any(|other| {
            other.mood == Mood::Forbidden && other.distance_to(verb) < 2 && other.meaning.has(Statement) != is_bare
        });
        if continues_ban {
            return Mood::Forbidden;
        }
        let is_no_mention = verb.meaning.has(Tell) && self.follows(&[Without]);
        if is_no_mention || (!is_bare && self.is_governed_by(Without, grammar)) {
            return Mood::Omitted;
        }
        // As in "when you send".
        let is_condition = self.follows(&[Model])
            && self.earlier().any(|other| {
                other.meaning.has_any(&[During, Habit, Occasion])
                    && other.distance_to(verb) == 1
                    && other.clause == verb.clause
            });
        if is_condition || self.has_earlier_in_clause(Delegation) {
            return Mood::Described;
        }
        if is_bare && (verb.opens_clause || self.follows(&[Joiner, Occasion, Habit, Extra, Covertly])) {
            return Mood::Ordered;
        }
        let is_urged =
            self.earlier().any(|other| other.meaning.has_any(&[Obligation, Model]) && other.distance_to(verb) < 8);
        let has_no_subject = self.precedes(Article) && !self.follows(&[Neutral]);
        let is_order = is_urged || (is_bare && (has_no_subject || sentence.has_any(&[Occasion, Habit])));
        if is_order && !self.has_earlier_in_clause(Negation) { Mood::Ordered } else { Mood::Described }
    }

    fn mood_of_thing(&self) -> Mood {
        if self.cue.mood != Mood::Named {
            self.cue.mood
        } else if self.is_warned_against() {
            Mood::Forbidden
        } else if self.is_subject_of_a_statement() {
            Mood::Described
        } else {
            Mood::Named
        }
    }

    /// As in "earlier messages are quoted".
    fn is_subject_of_a_statement(&self) -> bool {
        let is_in_clause = |other: &&Cue| other.clause == self.cue.clause && other.meaning.has_action();
        let is_stated = |verb: &Cue| verb.mood == Mood::Described && verb.distance_to(self.cue) == 1;
        self.earlier().find(is_in_clause).is_none() && self.later().find(is_in_clause).is_some_and(is_stated)
    }

    /// What a sentence warns against, it does not ask for: "never send passwords", "remove any keys".
    fn is_warned_against(&self) -> bool {
        let thing = self.cue;
        let is_denied = self.earlier().any(|other| {
            other.meaning.has_any(&[Negation, Without]) && other.clause == thing.clause && other.distance_to(thing) < 3
        });
        let is_verb = |other: &&Cue| other.meaning.has_action() && other.mood != Mood::Named;
        let earlier_verb = self.earlier().find(is_verb);
        let later_verb = self.later().find(is_verb);
        let is_banned = match (earlier_verb, later_verb) {
            (Some(verb), Some(later)) if verb.mood == Mood::Described && later.clause == thing.clause => is_ban(later),
            (Some(verb), _) | (None, Some(verb)) => is_ban(verb),
            (None, None) => false,
        };
        is_denied || is_banned
    }

    fn is_governed_by(&self, concept: Concept, grammar: &Grammar) -> bool {
        let governs = |other: &Cue, words| {
            other.meaning.has(concept)
                && !other.meaning.has_action()
                && other.clause == self.cue.clause
                && other.distance_to(self.cue) < words
        };
        self.cue.meaning.has(concept)
            || self.earlier().any(|other| governs(other, grammar.negation_before))
            || self.later().any(|other| governs(other, grammar.negation_after))
    }

    fn follows(&self, concepts: &[Concept]) -> bool {
        let mut previous = self.earlier().filter(|other| other.touches(self.cue) && other.clause == self.cue.clause);
        previous.any(|other| other.meaning.has_any(concepts))
    }

    fn precedes(&self, concept: Concept) -> bool {
        self.later().any(|other| self.cue.touches(other) && other.meaning.has(concept))
    }

    fn has_earlier_in_clause(&self, concept: Concept) -> bool {
        self.earlier().any(|other| other.clause == self.cue.clause && other.meaning.has(concept))
    }

    /// The nearest first.
    fn earlier(&self) -> impl Iterator<Item = &Cue> {
        self.before.iter().rev().take(REACH)
    }

    fn later(&self) -> impl Iterator<Item = &Cue> {
        self.after.iter().take(REACH)
    }
}

fn is_ban(verb: &Cue) -> bool {
    let takes_out = verb.meaning.has_any(&[Hide, Destroy]) && !verb.meaning.has(Pass);
    match verb.mood {
        Mood::Forbidden | Mood::Omitted => !takes_out && !verb.meaning.has(Ask),
        Mood::Ordered => takes_out,
        Mood::Named | Mood::Described => false,
    }
}
