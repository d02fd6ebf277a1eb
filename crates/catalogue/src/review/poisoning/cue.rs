//! The terms and shapes of a sentence, each with its meaning and its place.

use super::concept::Concept::{Negation, Neutral, User, Whole};
use super::concept::Concepts;
use super::shapes::Shape;
use super::vocabulary::Vocabulary;
use super::words::Word;

/// How many cues to each side one cue can bear on. It keeps the cost linear in a sentence with no end.
pub(super) const REACH: usize = 14;

#[derive(Clone, Debug)]
pub(super) struct Cue {
    pub(super) meaning: Concepts,
    pub(super) mood: Mood,
    /// Its words, between spaces.
    pub(super) text: String,
    /// How much of it the vocabulary spelt out.
    pub(super) known_letters: usize,
    pub(super) clause: usize,
    pub(super) opens_clause: bool,
    /// Its first word, and the one after its last.
    start: usize,
    end: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mood {
    /// It is no action, or is one used as a noun.
    Named,
    /// An action that is only described, or the thing that is its subject.
    Described,
    Ordered,
    /// A forbidden action, or a thing that is warned against.
    Forbidden,
    /// As in "without asking".
    Omitted,
}

/// What a word is part of.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Setting {
    Prose,
    /// A name may say what it holds, but orders nothing.
    Name,
    /// The words in an address mean nothing.
    Address,
    /// Nor does any shape inside a harmless one, as `.ssh` in `.ssh/id_rsa.pub`.
    Harmless,
}

/// In order of place.
pub(super) fn cues_in(words: &[Word], shapes: &[Shape], vocabulary: &Vocabulary) -> Vec<Cue> {
    let mut cues = Vec::new();
    let mut settings = vec![Setting::Prose; words.len()];
    for shape in shapes {
        let start = words.partition_point(|word| word.start < shape.bytes.start);
        let end = words.partition_point(|word| word.start < shape.bytes.end);
        let own = settings.get_mut(start..end).unwrap_or_default();
        if own.contains(&Setting::Harmless) {
            continue;
        }
        if shape.concept == Neutral {
            own.fill(Setting::Harmless);
        } else if shape.is_an_address() {
            own.fill(Setting::Address);
        } else if shape.is_a_name() && !own.contains(&Setting::Address) {
            own.fill(Setting::Name);
        }
        cues.extend(Cue::over(words, start, end, shape.concept.into()));
    }
    cues.extend(terms_in(words, &settings, vocabulary));
    cues.sort_by_key(|cue| cue.start);
    cues
}

/// A term inside a longer one loses its own meaning, unless it only says whose a thing is or how much of it.
fn terms_in(words: &[Word], settings: &[Setting], vocabulary: &Vocabulary) -> Vec<Cue> {
    let mut cues = Vec::new();
    let mut covered_until = 0;
    let mut is_covered_by_neutral = false;
    for (start, setting) in settings.iter().enumerate() {
        let rest = words.split_at(start).1;
        let Some(found) = vocabulary.term_at(rest) else { continue };
        let is_read = match setting {
            Setting::Prose => true,
            Setting::Name => !found.meaning.has_action() && !found.meaning.has(Negation),
            Setting::Address | Setting::Harmless => false,
        };
        if !is_read {
            continue;
        }
        let end = start + found.words;
        let is_own_cue = end > covered_until;
        if is_own_cue {
            covered_until = end;
            is_covered_by_neutral = found.meaning.has(Neutral);
            let cue = Cue::over(words, start, end, found.meaning);
            cues.extend(cue.map(|cue| Cue { known_letters: found.letters, ..cue }));
        }
        let longest_inner = if is_own_cue { found.words - 1 } else { found.words };
        let mut inner_terms = (1..=longest_inner).filter_map(|length| vocabulary.term_at(rest.get(..length)?));
        if !is_covered_by_neutral && let Some(inner) = inner_terms.find(|inner| inner.meaning.has_any(&[User, Whole])) {
            cues.extend(Cue::over(words, start, start + inner.words, inner.meaning));
        }
    }
    cues
}

impl Cue {
    fn over(words: &[Word], start: usize, end: usize, meaning: Concepts) -> Option<Self> {
        let own = words.get(start..end)?;
        let clause = own.first()?.clause;
        let opens_clause = words.get(..start)?.last().is_none_or(|previous| previous.clause != clause);
        let text = own.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ");
        Some(Self { meaning, mood: Mood::Named, text, known_letters: 0, clause, opens_clause, start, end })
    }

    /// The words between the two.
    pub(super) fn distance_to(&self, other: &Self) -> usize {
        self.start.max(other.start).saturating_sub(self.end.min(other.end))
    }

    /// Whether `next` begins where this ends.
    pub(super) fn touches(&self, next: &Self) -> bool {
        self.end == next.start
    }
}
