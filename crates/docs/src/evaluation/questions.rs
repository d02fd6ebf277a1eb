//! A file of questions, as a team writes it.

use std::collections::BTreeSet;
use std::path::Path;

use icu_normalizer::ComposingNormalizerBorrowed;
use scopewell_problem::Problem;
use scopewell_scope::{Language, PageUri};
use serde::Deserialize;
use serde_json::Value;

const MAX_QUESTIONS: usize = 100_000;
const SHAPE: &str = r#"write one object on each line, such as {"query": "How do I install it?", "language": "en", "relevant": ["install"]}"#;

#[derive(Deserialize)]
pub(super) struct Question {
    pub(super) query: String,
    #[serde(alias = "lang")]
    pub(super) language: Option<Language>,
    relevant: Relevant,
    /// Any value, since files had other things here before it was scored.
    #[serde(default)]
    answer: Value,
    #[serde(skip)]
    pub(super) line: usize,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`relevant` must be a page's path or a list of paths")]
enum Relevant {
    One(String),
    Several(Vec<String>),
}

impl Question {
    /// A path may have its file's extension or an anchor, or be a URI.
    pub(super) fn paths(&self) -> BTreeSet<String> {
        let written = match &self.relevant {
            Relevant::One(path) => std::slice::from_ref(path),
            Relevant::Several(paths) => paths,
        };
        let plain = |written: &String| {
            let written = written.split('#').next().unwrap_or_default();
            let path = written.trim().trim_start_matches("./").trim_matches('/');
            let path = [".md", ".mdx", ".rst", ".html", ".txt", ".pdf", ".docx"]
                .into_iter()
                .find_map(|end| path.strip_suffix(end))
                .unwrap_or(path);
            written.trim().parse::<PageUri>().map_or_else(|_| path.to_owned(), |uri| uri.path.as_str().to_owned())
        };
        written.iter().map(plain).collect()
    }

    /// The literal that a reply should hold. A blank one is none, since every reply holds that.
    pub(super) fn answer(&self) -> Option<String> {
        match &self.answer {
            Value::String(text) if !text.trim().is_empty() => Some(on_one_line(text)),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        }
    }

    pub(super) fn has_unusable_answer(&self) -> bool {
        matches!(self.answer, Value::Bool(_) | Value::Array(_) | Value::Object(_))
    }
}

/// Where lines break, and how an editor encodes accents, is no part of a question or an answer.
pub(super) fn on_one_line(text: &str) -> String {
    ComposingNormalizerBorrowed::new_nfc().normalize(text).split_whitespace().collect::<Vec<_>>().join(" ")
}

pub(super) fn read_questions(file: &Path) -> Result<Vec<Question>, Problem> {
    let wrong = |cause: String| Problem::new(format!("cannot use {}: {cause}", file.display()), SHAPE);
    let text = std::fs::read_to_string(file).map_err(|error| wrong(error.to_string()))?;
    let lines = (1..).zip(text.trim_start_matches('\u{FEFF}').lines()).filter(|(_, text)| !text.trim().is_empty());
    let questions = lines.take(MAX_QUESTIONS + 1).map(|(line, text)| match serde_json::from_str::<Question>(text) {
        Ok(question) if question.paths().is_empty() => Err(wrong(format!("line {line} names no relevant page"))),
        Ok(question) => Ok(Question { line, ..question }),
        Err(error) => Err(wrong(format!("in line {line}, {}", error.to_string().replace(" at line 1 ", " at ")))),
    });
    let questions = questions.collect::<Result<Vec<_>, _>>()?;
    match questions.len() {
        1..=MAX_QUESTIONS => Ok(questions),
        _ => Err(wrong(format!("it must hold 1 to {MAX_QUESTIONS} questions"))),
    }
}
