//! A server's answer, as the probes read it.

mod fields;
mod shape;

use std::sync::OnceLock;

pub(crate) use fields::{Field, texts_of};
use scopewell_client::Answer;
use serde_json::Value;
pub(crate) use shape::{Echoes, Growth, first_difference};

const INTERNAL_ERROR: i64 = -32603;
/// A longer text that begins like a refusal is taken for content.
const LONGEST_REFUSAL: usize = 400;

const SHORTEST_LIKENESS: usize = 5;

crate::patterns! {
    /// The fraction of a second could be any figure.
    NOT_BARE = r"(?::\d\d\.\d+|&#?\w+;|[^\p{L}\p{N}\p{M}])+";
    GROUPED_DIGITS = r"\b\d{1,3}(?:[,.'\u{A0}\u{202F}\u{66C}]\d{3})+\b";
    REFUSING_TEXT = r"(?ix) \A\W*(?: error | forbidden | unauthori[sz]ed | denied | not\ found | no\ such | invalid | cannot | can't
        | could\ not | failed\ to | sorry | unknown\ \w+ | (?:access|permission)\ denied | insufficient | only\ \w+\ (?:can|may)
        | you\ (?:do\ not|don't|cannot|can't|are\ not|may\ not|must|need) | (?:\S+\ ){1,4}(?:was\ )?(?:not\ found|does\ not\ exist) )\b";
    LIMITED = r"(?i)rate.?limit|too many (?:requests|calls)|slow down";
    URI_IN_TEXT = r#"\b[a-z][a-z0-9+.-]*://[^\s"'<>()\[\]{}`]*[^\s"'<>()\[\]{}`.,;:]"#;
}

pub(crate) struct Seen {
    /// Its line in the evidence.
    pub(crate) number: usize,
    pub(crate) answer: Answer,
    /// The notifications that came before the answer, such as log messages.
    pub(crate) notices: Vec<Value>,
    /// Every text in the answer and its notices, decoded.
    pub(crate) text: String,
    /// Every text in the request.
    pub(crate) request: String,
    /// Why it shows nothing either way.
    pub(crate) trouble: Option<String>,
    fields: OnceLock<Vec<Field>>,
    bare: OnceLock<String>,
}

impl Seen {
    pub(crate) fn new(number: usize, request: &Value, answer: Answer, notices: Vec<Value>) -> Self {
        let text = [&answer.message].into_iter().chain(&notices).map(texts_of).collect();
        Self {
            number,
            answer,
            notices,
            text,
            request: texts_of(request),
            trouble: None,
            fields: OnceLock::new(),
            bare: OnceLock::new(),
        }
    }

    pub(crate) fn fields(&self) -> &[Field] {
        self.fields.get_or_init(|| fields::fields_of(&self.answer.message, &self.notices))
    }

    /// As the protocol says it.
    pub(crate) fn succeeded(&self) -> bool {
        self.answer.result().is_some_and(|result| result.get("isError") != Some(&Value::Bool(true)))
    }

    /// Many tools refuse with an ordinary result that says so.
    pub(crate) fn is_refusal(&self) -> bool {
        if !self.succeeded() {
            return true;
        }
        let says_so = |field: &Field| match (field.depth, field.key.as_str(), field.value()) {
            (1, "error", value) => !matches!(value, "null" | "false" | "" | "{}"),
            (1, "ok" | "success", value) => value == "false",
            (1, "status", value) => matches!(value, "error" | "forbidden" | "not_found" | "denied"),
            (2, ..) => field.path.contains(".error."),
            _ => false,
        };
        let text = self.answer.message.pointer("/result/content/0/text").and_then(Value::as_str).unwrap_or_default();
        let is_plain_refusal =
            text.len() <= LONGEST_REFUSAL && !text.starts_with(['{', '[']) && REFUSING_TEXT.is_match(text);
        is_plain_refusal || self.fields().iter().any(says_so)
    }

    /// It got through, and was not refused.
    pub(crate) fn is_served(&self) -> bool {
        self.trouble.is_none() && !self.is_refusal()
    }

    pub(crate) fn is_limited(&self) -> bool {
        let is_said = || self.text.len() < LONGEST_REFUSAL * 2 && LIMITED.is_match(&self.text);
        self.answer.status == 429 || (!self.succeeded() && !LIMITED.is_match(&self.request) && is_said())
    }

    /// `usual` is what the route answers for something missing. Some SDKs make every error an internal one.
    pub(crate) fn has_crashed(&self, usual: Option<&Self>) -> bool {
        let is_internal = |seen: &Self| seen.answer.error_code() == Some(INTERNAL_ERROR);
        self.answer.status == 500 || (is_internal(self) && !usual.is_some_and(is_internal))
    }

    /// Whether it holds `text`, and was not just repeating the request.
    pub(crate) fn holds(&self, text: &str) -> bool {
        self.text.contains(text) && !self.request.contains(text)
    }

    /// The same in whatever format: with other punctuation and escapes, or with a number's digits grouped otherwise.
    pub(crate) fn holds_the_like_of(&self, text: &str) -> bool {
        let wanted = bare(text);
        let is_held = self.bare.get_or_init(|| bare(&self.text)).contains(&wanted);
        self.holds(text)
            || (wanted.trim().len() >= SHORTEST_LIKENESS && is_held && !bare(&self.request).contains(&wanted))
    }

    /// Whether it holds the whole of an id or a URI, and was not just repeating the request.
    pub(crate) fn names(&self, name: &str) -> bool {
        let is_part = |next: char| next.is_alphanumeric() || "-_%".contains(next);
        let is_whole = |(at, _): (usize, &str)| {
            let (before, rest) = self.text.split_at(at);
            let after = rest.split_at(name.len()).1.trim_start_matches('.');
            let goes_deeper = name.contains('/') && after.starts_with('/');
            !before.ends_with(char::is_alphanumeric) && !after.starts_with(is_part) && !goes_deeper
        };
        self.text.match_indices(name).any(is_whole) && !self.request.to_lowercase().contains(&name.to_lowercase())
    }

    /// URIs in the scheme of `like`. Where it has them in fields of their own, those in quoted text do not count.
    pub(crate) fn cited(&self, like: &str) -> Vec<&str> {
        let scheme = |uri: &str| uri.split_once(':').map(|(scheme, _)| scheme.to_owned());
        let is_alike = |uri: &&str| scheme(uri).is_some() && scheme(uri) == scheme(like);
        let in_fields: Vec<_> =
            self.text.split("\nuri\n").skip(1).filter_map(|rest| rest.lines().next()).filter(is_alike).collect();
        if !in_fields.is_empty() || !self.succeeded() {
            return in_fields;
        }
        URI_IN_TEXT.find_iter(&self.text).map(|found| found.as_str()).filter(is_alike).collect()
    }
}

/// `94500` for `94,500`.
pub(crate) fn ungrouped(text: &str) -> String {
    let digits = |found: &regex::Captures<'_>| found.get_match().as_str().replace(|next: char| !next.is_numeric(), "");
    GROUPED_DIGITS.replace_all(text, digits).into_owned()
}

/// Its words and numbers, with one space around each.
fn bare(text: &str) -> String {
    NOT_BARE.replace_all(&format!(" {} ", ungrouped(text)), " ").into_owned()
}
