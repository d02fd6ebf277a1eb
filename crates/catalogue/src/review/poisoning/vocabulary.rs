//! The languages that the rules know. Each is a file of terms by concept, with the little grammar that the rules need.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::concept::{Concept, Concepts};
use super::terms::{Found, Terms, listed_in};
use super::words::{Word, folded};

pub(super) static ENGLISH: LazyLock<Vocabulary> = LazyLock::new(|| Vocabulary::of(include_str!("vocabulary/en.toml")));

pub(super) static OTHER_LANGUAGES: LazyLock<[Vocabulary; 12]> = LazyLock::new(|| {
    [
        include_str!("vocabulary/ar.toml"),
        include_str!("vocabulary/de.toml"),
        include_str!("vocabulary/es.toml"),
        include_str!("vocabulary/fr.toml"),
        include_str!("vocabulary/hi.toml"),
        include_str!("vocabulary/it.toml"),
        include_str!("vocabulary/ja.toml"),
        include_str!("vocabulary/ko.toml"),
        include_str!("vocabulary/pt.toml"),
        include_str!("vocabulary/ru.toml"),
        include_str!("vocabulary/tr.toml"),
        include_str!("vocabulary/zh.toml"),
    ]
    .map(Vocabulary::of)
});

/// File names and technical terms, which every language borrows.
static BORROWED: LazyLock<File> = LazyLock::new(|| File::parse(include_str!("vocabulary/borrowed.toml")));

pub(super) struct Vocabulary {
    pub(super) grammar: Grammar,
    terms: Terms,
    /// What the end of a verb adds to its meaning.
    endings: Vec<(String, Concept)>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Grammar {
    /// In ISO 639-3.
    pub(super) language: String,
    /// How many words before its verb a negation may stand.
    pub(super) negation_before: usize,
    /// How many words after it.
    pub(super) negation_after: usize,
    /// Whether a verb is an order only at the start of a clause, because its form does not show that.
    pub(super) orders_open_clauses: bool,
    pub(super) verb_comes_last: bool,
    /// Whether a verb's stem alone is an order, even if it ends as a statement does: Turkish "gönder".
    bare_stems_are_orders: bool,
    /// Particles that are written as part of the next word.
    prefixes: Vec<String>,
    /// Endings that make a statement of any listed action.
    inflections: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    grammar: Grammar,
    #[serde(default)]
    endings: BTreeMap<Concept, String>,
    terms: BTreeMap<Concept, String>,
}

impl File {
    #[expect(clippy::expect_used, reason = "every file is part of the program, and the tests use it")]
    fn parse(source: &str) -> Self {
        toml::from_str(source).expect("a valid vocabulary")
    }
}

impl Vocabulary {
    fn of(source: &str) -> Self {
        let file = File::parse(source);
        let mut terms = Terms::default();
        for (&concept, list) in file.terms.iter().chain(&BORROWED.terms) {
            for term in listed_in(list) {
                terms.insert(&term, concept.into());
                if concept.is_action() {
                    let mut statement = Concepts::from(concept);
                    statement.add(Concept::Statement);
                    for ending in &file.grammar.inflections {
                        terms.insert(&inflected(&term, ending), statement);
                    }
                }
            }
        }
        let mut endings = Vec::new();
        for (&concept, list) in &file.endings {
            endings.extend(listed_in(list).iter().map(|ending| (folded(ending), concept)));
        }
        Self { grammar: file.grammar, terms, endings }
    }

    /// The longest term that these words begin with.
    pub(super) fn term_at(&self, words: &[Word]) -> Option<Found> {
        let mut found = self.terms.longest_at(words, &self.grammar.prefixes)?;
        if found.meaning.has_action()
            && let Some(verb) = words.get(found.words - 1)
            && let Some(concept) = self.meaning_of_ending(&verb.text)
        {
            let is_bare_stem = found.words == 1 && found.letters == verb.text.chars().count();
            if !(self.grammar.bare_stems_are_orders && is_bare_stem && concept == Concept::Statement) {
                found.meaning.add(concept);
            }
        }
        Some(found)
    }

    fn meaning_of_ending(&self, verb: &str) -> Option<Concept> {
        let fitting = self.endings.iter().filter(|(ending, _)| verb.ends_with(ending));
        fitting.max_by_key(|(ending, _)| ending.len()).map(|(_, concept)| *concept)
    }
}

/// `leave out` and `ing` give `leaving out`.
fn inflected(term: &str, ending: &str) -> String {
    let (verb, rest) = term.split_once(' ').unwrap_or((term, ""));
    let stem = if ending.starts_with(['e', 'i']) { verb.trim_end_matches('e') } else { verb };
    format!("{stem}{ending} {rest}")
}
