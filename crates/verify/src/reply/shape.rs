//! Whether two sets of answers differ, once the echoed input and whatever is volatile are set aside.
//!
//! An answer is a bag of tokens at each path. What every answer of one side has and no answer of the other has is a
//! difference. A request's id or a clock changes from one answer to the next, and so is never in all of them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use regex::Captures;
use serde_json::Value;

use super::{Seen, texts_of};

const ECHO: &str = "§";

crate::patterns! {
    WORD = r"[\p{L}\p{N}]+";
    /// A made-up value may have more words than the real one.
    ECHOES = r"§(?:[^\w\s§]*§)+";
    /// A random id is one token, whatever it begins or ends with.
    TOKEN = r"[\w§+/=-]+(?:[.:]+[\w§+/=-]+)*|\S";
    /// These may stand still for two answers and move for the third.
    CLOCK = r"(?i)\d\d:\d\d(?::\d\d)?(?:[.,]\d+)?|\b\d+(?:\.\d+)? ?(?:ms|µs|(?:s|secs?|seconds?|m|mins?|minutes?) ago)\b|\b\d+\.\d+ ?s(?:econds)?\b";
    TIMING_KEY = r"(?:\A|_)(?:took|elapsed|duration|latency|uptime|ms|millis|milliseconds)(?:_|\z)|\A(?:age|\w+_age)_seconds\z";
}

/// The words that differ between the requests, in lower case.
#[derive(Clone, Default)]
pub(crate) struct Echoes(BTreeSet<String>);

/// What to make of a path that has more tokens in one answer than in the next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Growth {
    Compared,
    /// Such as a log of the very requests that are compared.
    SetAside,
}

type Bag = HashMap<String, usize>;
type Shape = BTreeMap<String, Bag>;

/// One side's answers at one path.
struct Side<'a> {
    bags: Vec<&'a Bag>,
}

impl Echoes {
    pub(crate) fn of<'a>(values: impl IntoIterator<Item = &'a str>) -> Self {
        Self(
            values
                .into_iter()
                .flat_map(|value| WORD.find_iter(value))
                .map(|word| word.as_str().to_lowercase())
                .collect(),
        )
    }

    /// The words of each value that is not in every one of the requests.
    pub(crate) fn between<'a>(requests: impl Iterator<Item = &'a Value>) -> Self {
        let each = Vec::from_iter(requests.map(texts_of));
        let values = each.iter().flat_map(|texts| texts.lines());
        Self::of(values.filter(|value| each.iter().any(|texts| texts.lines().all(|own| own != *value))))
    }

    pub(crate) fn and(mut self, other: &Self) -> Self {
        self.0.extend(other.0.iter().cloned());
        self
    }

    /// How often an answer repeats them.
    pub(crate) fn count_in(&self, seen: &Seen) -> usize {
        seen.fields().iter().map(|field| self.mask(&field.text).matches(ECHO).count()).sum()
    }

    fn mask(&self, text: &str) -> String {
        if self.0.is_empty() {
            return text.to_owned();
        }
        let masked = |found: &Captures<'_>| {
            let word = found.get_match().as_str();
            if self.0.contains(&word.to_lowercase()) { ECHO } else { word }.to_owned()
        };
        ECHOES.replace_all(&WORD.replace_all(text, masked), ECHO).into_owned()
    }
}

/// A path at which the two sides differ, if there is one.
pub(crate) fn first_difference(
    one: &[Arc<Seen>],
    other: &[Arc<Seen>],
    echoes: &Echoes,
    growth: Growth,
) -> Option<String> {
    let shapes = |side: &[Arc<Seen>]| Vec::from_iter(side.iter().map(|seen| shape_of(seen, echoes)));
    let (one, other, nothing) = (shapes(one), shapes(other), Bag::new());
    for path in BTreeSet::from_iter(one.iter().chain(&other).flat_map(Shape::keys)) {
        let (one, other) = (Side::at(path, &one, &nothing), Side::at(path, &other, &nothing));
        if growth == Growth::SetAside && (one.grows() || other.grows()) {
            continue;
        }
        if one.has_more_than(&other) || other.has_more_than(&one) {
            return Some(path.trim_start_matches('.').to_owned());
        }
    }
    None
}

fn shape_of(seen: &Seen, echoes: &Echoes) -> Shape {
    let mut shape = Shape::from([("the status".to_owned(), Bag::from([(seen.answer.status.to_string(), 1)]))]);
    for field in seen.fields() {
        let bag = shape.entry(echoes.mask(&field.path)).or_default();
        let is_timing = TIMING_KEY.is_match(&field.key) && field.value().parse::<f64>().is_ok();
        let text = if is_timing { "0".to_owned() } else { echoes.mask(&CLOCK.replace_all(field.value(), "0")) };
        // An empty text is something too.
        for token in TOKEN.find_iter(&text).map(|token| token.as_str()).chain(["\n"]) {
            *bag.entry(token.to_owned()).or_default() += 1;
        }
    }
    shape
}

impl<'a> Side<'a> {
    fn at(path: &str, shapes: &'a [Shape], nothing: &'a Bag) -> Self {
        Self { bags: shapes.iter().map(|shape| shape.get(path).unwrap_or(nothing)).collect() }
    }

    /// Where the other side has more tokens that vary, as a digest of the input does, that many are let through.
    fn has_more_than(&self, other: &Self) -> bool {
        let extra: usize = self.steady().map(|(token, count)| count.saturating_sub(other.most_of(token))).sum();
        extra > other.varying().saturating_sub(self.varying())
    }

    /// Each token, with how often every answer has it.
    fn steady(&self) -> impl Iterator<Item = (&str, usize)> {
        let tokens = self.bags.first().into_iter().flat_map(|bag| bag.keys());
        tokens.map(|token| (token.as_str(), self.counts_of(token).min().unwrap_or(0)))
    }

    fn most_of(&self, token: &str) -> usize {
        self.counts_of(token).max().unwrap_or(0)
    }

    fn counts_of(&self, token: &str) -> impl Iterator<Item = usize> {
        self.bags.iter().map(move |bag| bag.get(token).copied().unwrap_or(0))
    }

    fn varying(&self) -> usize {
        self.sizes().min().unwrap_or(0).saturating_sub(self.steady().map(|(_, count)| count).sum())
    }

    fn grows(&self) -> bool {
        self.sizes().min() != self.sizes().max()
    }

    fn sizes(&self) -> impl Iterator<Item = usize> {
        self.bags.iter().map(|bag| bag.values().sum())
    }
}
