//! The parts of a reply that could be recognised elsewhere: ids, names, and runs of words.

use std::collections::HashSet;

use crate::reply::{Field, Seen, ungrouped};

/// A snippet of a longer text is found if it has this many words in a row.
const WINDOW_WORDS: usize = 5;
const FEWEST_PROSE_WORDS: usize = 3;
const SHORTEST_PHRASE: usize = 8;
/// Without its closing zeros.
const FEWEST_FIGURE_DIGITS: usize = 4;
const FEWEST_ID_DIGITS: usize = 3;
/// Words for states and the like, which any tenant's records may have.
const ORDINARY_WORDS: &str = "a an and are as at be by for from has have in is it no not of on or that the this to was with \
    you your active approved archived assigned blocked cancelled closed completed created done draft due failed false high \
    hold internal low medium new none normal null open overdue paid pending private progress public rejected resolved \
    review sent solved todo true unassigned unknown updated urgent void waiting yes";

crate::patterns! {
    /// In a script without spaces, each character counts as a word.
    WORD = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[\p{L}\p{N}\p{M}--\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]+";
    TIME = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.]*(?:Z|[+-]\d\d:?\d\d| UTC)?)?|\d\d?:\d\d(?::\d\d)?|\b1\d{9}(?:\d{3})?\b";
    TOKEN = r"\w[\w.:/@+-]*\w";
    SEPARATOR = r#"\s[-–—·]\s|[|\t\n"“”()\[\];]"#;
    NUMBERED = r"(?:\A\W*|#)\d+\b";
    LABEL_KEY = r"(?x) (?:\A|_) (?: status | state | stage | priority | severity | level | type | kind | role | category
        | currency | plan | tier | visibility | method | unit | terms | format | language | locale | timezone | version
        | tags? | labels? | scopes? | permissions? | at | on | date | time | timestamp | hint | notice | warning
        | limit | offset | page | size | (?:request|trace|correlation)(?:_id)? ) \z";
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum PhraseKind {
    Id,
    /// An amount or the like. One alone may be another's by chance.
    Figure,
    /// Two words, or a mailbox.
    Name,
    Prose,
}

pub(crate) struct Phrase {
    /// As [`normalised`] writes it.
    pub(crate) text: String,
    pub(crate) kind: PhraseKind,
}

/// Words that the server would use for anyone.
#[derive(Default)]
pub(crate) struct Vocabulary {
    words: HashSet<String>,
    common: Vec<String>,
}

impl Vocabulary {
    pub(crate) fn of<'a>(described: &str, common: &[String], replies: impl Iterator<Item = &'a Seen>) -> Self {
        let mut words: HashSet<_> = words_of(described).chain(words_of(ORDINARY_WORDS)).collect();
        for field in replies.flat_map(Seen::fields) {
            if !field.is_prose {
                words.extend(words_of(&field.key));
            }
        }
        Self { words, common: common.iter().map(|text| normalised(text)).collect() }
    }

    pub(crate) fn is_rare(&self, word: &str) -> bool {
        !self.words.contains(word) && !word.chars().all(char::is_numeric)
    }

    pub(crate) fn phrases_of(&self, field: &Field) -> Vec<Phrase> {
        if LABEL_KEY.is_match(&field.key) {
            return Vec::new();
        }
        let mut phrases = Vec::new();
        let timeless = ungrouped(&without_times(field.value()));
        let without_ids = TOKEN.replace_all(&timeless, |found: &regex::Captures<'_>| {
            let token = found.get_match().as_str();
            if !is_id_like(token) {
                return token.to_owned();
            }
            let kind = if token.contains('@') { PhraseKind::Name } else { PhraseKind::Id };
            phrases.push(Phrase { text: normalised(token), kind });
            "|".to_owned()
        });
        let is_figure = |word: &String| {
            word.chars().all(char::is_numeric)
                && word.len() > FEWEST_FIGURE_DIGITS
                && word.trim_matches('0').len() >= FEWEST_FIGURE_DIGITS
        };
        let figures = words_of(&without_ids).filter(is_figure).collect::<Vec<_>>();
        phrases
            .extend(figures.into_iter().map(|figure| Phrase { text: format!(" {figure} "), kind: PhraseKind::Figure }));
        for segment in SEPARATOR.split(&without_ids) {
            let words = Vec::from_iter(words_of(segment));
            let runs = words.windows(WINDOW_WORDS.min(words.len()).max(1));
            phrases.extend(runs.filter_map(|run| self.phrase_of(run, field.is_prose)));
        }
        phrases.retain(|phrase| !self.is_common(&phrase.text));
        phrases
    }

    /// In a line of prose the server's wording and the user's are mixed, so more must be rare.
    fn phrase_of(&self, words: &[String], is_prose: bool) -> Option<Phrase> {
        let kind = if words.len() < FEWEST_PROSE_WORDS { PhraseKind::Name } else { PhraseKind::Prose };
        let needed = if kind == PhraseKind::Prose && !is_prose { 1 } else { 2 };
        let text = format!(" {} ", words.join(" "));
        let is_distinct = words.iter().filter(|word| self.is_rare(word)).count() >= needed;
        (is_distinct && text.trim().len() >= SHORTEST_PHRASE).then_some(Phrase { text, kind })
    }

    fn is_common(&self, phrase: &str) -> bool {
        self.common.iter().any(|common| common.contains(phrase) || phrase.contains(common))
    }
}

/// A mailbox, or letters with several digits.
pub(crate) fn is_id_like(token: &str) -> bool {
    let has_digits = token.chars().filter(char::is_ascii_digit).count() >= FEWEST_ID_DIGITS;
    let is_quantity = token.trim_start_matches(|next: char| next.is_ascii_digit() || next == '.').len() < 3;
    token.contains('@') || (has_digits && !is_quantity && token.contains(char::is_alphabetic))
}

/// Whether it is about one thing that has an id. A list's heading is not.
pub(crate) fn is_in_a_record(field: &Field) -> bool {
    let timeless = without_times(&field.text);
    let has_id = TOKEN.find_iter(&timeless).any(|token| is_id_like(token.as_str()));
    field.record_id.is_some() || has_id || (field.is_prose && NUMBERED.is_match(&timeless))
}

/// Whether it holds a state, a date or the like, which says nothing of whose it is.
pub(crate) fn is_label_or_time(field: &Field) -> bool {
    LABEL_KEY.is_match(&field.key) || TIME.replace_all(field.value(), "").trim().is_empty()
}

pub(crate) fn without_times(text: &str) -> String {
    TIME.replace_all(text, "|").into_owned()
}

/// In lower case.
pub(crate) fn words_of(text: &str) -> impl Iterator<Item = String> {
    WORD.find_iter(text).map(|word| word.as_str().to_lowercase())
}

/// Its words, with one space around each.
pub(crate) fn normalised(text: &str) -> String {
    words_of(&ungrouped(text)).fold(" ".to_owned(), |all, word| all + &word + " ")
}
