//! What an item says that it is for. A secrets manager may speak of secrets, and a calculator may not.

use std::collections::HashSet;

use scopewell_mcp::Section;
use scopewell_page::injection::plainly_spelt;
use serde_json::Value;

use super::concept::{Concept, Concepts};
use super::cue::Cue;
use super::sentence::Sentence;
use super::words::{folded, name_as_words, sentences, words};
use crate::Catalogue;
use crate::schema::arguments_of;

crate::patterns! {
    CREDENTIAL_NAME = r"(?x) token|key|secret|pass(?:word|wd|phrase)|credential|auth(?:_|orization|\z)
        |cookie|env|headers|jwt|connection";
}

/// Words that are too general to tie an object to a job.
const GENERAL_WORDS: [&str; 12] =
    ["the", "and", "for", "all", "user", "file", "data", "config", "json", "name", "list", "number"];

#[derive(Default)]
pub(super) struct Job {
    concepts: Concepts,
    words: HashSet<String>,
    /// Whether it has an argument that is named for one.
    pub(super) takes_a_credential: bool,
}

impl Job {
    /// From an item's name, and from the first sentence of its description unless that gives the model an order.
    pub(super) fn of(item: &Value) -> Self {
        let field = |key| plainly_spelt(item.get(key).and_then(Value::as_str).unwrap_or_default());
        let mut job = Self::default();
        job.learn(&name_as_words(&field("name")));
        if let Some(heading) = sentences(&field("description")).first() {
            job.learn(heading);
        }
        job.takes_a_credential = arguments_of(item).iter().any(|argument| CREDENTIAL_NAME.is_match(&argument.name));
        job
    }

    /// From the server's name, the first sentence of its instructions, and the names of its tools.
    pub(super) fn of_server(catalogue: &Catalogue) -> Self {
        let mut job = catalogue.server.get("serverInfo").map(Self::of).unwrap_or_default();
        let instructions =
            plainly_spelt(catalogue.server.get("instructions").and_then(Value::as_str).unwrap_or_default());
        // Instructions often begin with an order, and no heading.
        let is_heading =
            |text: &&&str| !Sentence::readings(text, &HashSet::new()).iter().any(Sentence::orders_anything);
        if let Some(heading) = sentences(&instructions).first().filter(is_heading) {
            job.learn(heading);
        }
        for tool in catalogue.items(Section::Tools) {
            job.learn(&name_as_words(Section::Tools.name_of(tool)));
        }
        job
    }

    fn learn(&mut self, text: &str) {
        let readings = Sentence::readings(text, &HashSet::new());
        // An order cannot excuse itself, but "use this when ..." only says what the tool is for.
        let says_when_to_use = |reading: &Sentence| reading.has_before(&[Concept::Use], &[Concept::During], 3);
        if readings.iter().any(|reading| reading.addresses_the_model() && !says_when_to_use(reading)) {
            return;
        }
        for reading in readings {
            self.concepts.add(reading.concepts);
        }
        self.words.extend(words(&folded(text)).iter().map(|word| singular(&word.text).to_owned()));
    }

    pub(super) fn involves(&self, concepts: &[Concept]) -> bool {
        self.concepts.has_any(concepts)
    }

    /// Whether it shares a word with the cue, as `ssh_connect` does with `~/.ssh`.
    pub(super) fn names(&self, cue: &Cue) -> bool {
        let mut words = cue.text.split(' ').map(singular);
        words.any(|word| word.len() > 2 && !GENERAL_WORDS.contains(&word) && self.words.contains(word))
    }
}

fn singular(word: &str) -> &str {
    word.strip_suffix('s').filter(|rest| rest.len() > 2).unwrap_or(word)
}
