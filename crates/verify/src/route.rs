//! The ways to an object: as a resource, through a tool, or through a prompt.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};

use jiff::Timestamp;
use regex::Captures;
use scopewell_catalogue::{Argument, ArgumentKind};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::rules::{self, Rule};

pub(crate) type Values = BTreeMap<String, String>;

/// The placeholder for words that find an object. Every other one names it.
pub(crate) const QUERY: &str = "query";
/// The placeholder for a text that no other request has, which no object fills.
const UNIQUE: &str = "unique";
const UNIQUE_MARK: &str = "{unique}";

crate::patterns! {
    UNIQUE_TEXT = r"v[0-9a-f]{8}n[0-9]+";
    PLACEHOLDER = r"\{([A-Za-z_]\w*)\}";
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SafeCall {
    pub(crate) name: String,
    #[serde(default)]
    pub(crate) arguments: Map<String, Value>,
    #[serde(default)]
    pub(crate) writes: bool,
    /// Identities that must be refused it, even for their own objects.
    #[serde(default)]
    pub(crate) refused: Vec<String>,
    /// What it gives is for everyone.
    #[serde(default)]
    pub(crate) shared: bool,
    /// Placeholders that a write only refers to, such as the user to whom it assigns a ticket.
    #[serde(default)]
    pub(crate) refers: Vec<String>,
    /// Arguments that must not be tried.
    #[serde(default)]
    pub(crate) avoid: Vec<String>,
}

#[derive(Clone, Copy)]
pub(crate) enum Route<'p> {
    Resource,
    Tool(&'p SafeCall),
    Prompt(&'p SafeCall),
}

#[derive(Clone)]
pub(crate) struct Request {
    pub(crate) method: &'static str,
    pub(crate) params: Value,
    pub(crate) headers: Vec<(&'static str, String)>,
}

/// What takes the place of one placeholder.
#[derive(Clone)]
pub(crate) enum Filling {
    /// It is sent as a number where the schema wants one.
    Text(String),
    /// Each is sent like a text. In a list they are items of that list.
    Several(Vec<String>),
    Exactly(Value),
}

impl SafeCall {
    pub(crate) fn of(name: &str, arguments: Map<String, Value>) -> Self {
        Self { name: name.to_owned(), arguments, ..Self::default() }
    }
}

impl<'p> Route<'p> {
    pub(crate) fn call(self) -> Option<&'p SafeCall> {
        match self {
            Self::Resource => None,
            Self::Tool(call) | Self::Prompt(call) => Some(call),
        }
    }

    /// `fillings` has one entry for each of [`Self::placeholders`], and `described` is from the catalogue.
    pub(crate) fn request(self, fillings: Vec<Filling>, described: &[Argument]) -> Request {
        let mut filler = Filler { fillings: fillings.into_iter(), described, path: Vec::new() };
        let filled = filler.fill(&self.pattern());
        match self {
            Self::Resource => Request::new("resources/read", filled),
            Self::Tool(call) => Request::new("tools/call", json!({"name": call.name, "arguments": filled})),
            Self::Prompt(call) => Request::new("prompts/get", json!({"name": call.name, "arguments": filled})),
        }
    }

    fn pattern(self) -> Value {
        self.call().map_or_else(|| json!({"uri": "{uri}"}), |call| call.arguments.clone().into())
    }

    /// In the order in which they stand. One that stands twice is here twice.
    pub(crate) fn placeholders(self) -> Vec<String> {
        let pattern = self.pattern().to_string();
        let names = PLACEHOLDER.captures_iter(&pattern).map(|found| found.extract::<1>().1[0].to_owned());
        names.filter(|name| name != UNIQUE).collect()
    }

    pub(crate) fn takes(self, placeholder: &str) -> bool {
        self.placeholders().iter().any(|own| own == placeholder)
    }

    /// Whether the placeholder is the whole of the argument at `path`, or of one of its items.
    pub(crate) fn gives(self, placeholder: &str, path: &[String]) -> bool {
        let (pattern, whole) = (self.pattern(), Value::from(format!("{{{placeholder}}}")));
        match path.iter().try_fold(&pattern, |value, name| value.get(name)) {
            Some(Value::Array(items)) => items.contains(&whole),
            given => given == Some(&whole),
        }
    }

    /// Whether it is asked about an object. A list, or a call that makes something new, is not.
    pub(crate) fn is_aimed(self) -> bool {
        !self.placeholders().is_empty()
    }

    pub(crate) fn refuses(self, identity: &str) -> bool {
        self.call().is_some_and(|call| call.refused.iter().any(|refused| refused == identity))
    }

    pub(crate) fn is_shared(self) -> bool {
        self.call().is_some_and(|call| call.shared)
    }

    pub(crate) fn writes(self) -> bool {
        self.call().is_some_and(|call| call.writes)
    }

    /// Whether it is a write to the object that this placeholder names.
    pub(crate) fn changes(self, placeholder: &str) -> bool {
        let is_referred = self.call().is_some_and(|call| call.refers.iter().any(|name| name == placeholder));
        self.writes() && placeholder != QUERY && self.takes(placeholder) && !is_referred
    }

    pub(crate) fn takes_a_list(self) -> bool {
        let has_placeholder = |list: &Value| {
            list.as_array().into_iter().flatten().filter_map(Value::as_str).any(|item| PLACEHOLDER.is_match(item))
        };
        self.call().is_some_and(|call| call.arguments.values().any(has_placeholder))
    }

    /// Whether both are to one tool, prompt or resource method, whatever their arguments.
    pub(crate) fn is_akin_to(self, other: Self) -> bool {
        self.to_string() == other.to_string()
    }

    pub(crate) fn scope_rule(self) -> Rule {
        match self {
            Self::Resource => rules::RESOURCE_SCOPE,
            Self::Tool(_) => rules::TOOL_SCOPE,
            Self::Prompt(_) => rules::PROMPT_SCOPE,
        }
    }
}

/// Two entries of a plan are two routes, even if they name one tool.
impl PartialEq for Route<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.call().map(std::ptr::from_ref) == other.call().map(std::ptr::from_ref)
    }
}

impl fmt::Display for Route<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Resource => formatter.write_str("resources/read"),
            Self::Tool(tool) => write!(formatter, "the tool {}", tool.name),
            Self::Prompt(prompt) => write!(formatter, "the prompt {}", prompt.name),
        }
    }
}

impl Request {
    pub(crate) fn new(method: &'static str, params: Value) -> Self {
        Self { method, params, headers: Vec::new() }
    }

    /// What tells it from every other request.
    pub(crate) fn key(&self) -> String {
        format!("{} {} {:?}", self.method, self.params, self.headers)
    }

    /// Its parameters as they are sent this time, and the new text in them if there is one.
    pub(crate) fn fresh_params(&self) -> (Value, Option<String>) {
        let text = self.params.to_string();
        let unique = text.contains(UNIQUE_MARK).then(unique_text);
        let fresh = unique.as_ref().and_then(|unique| serde_json::from_str(&text.replace(UNIQUE_MARK, unique)).ok());
        (fresh.unwrap_or_else(|| self.params.clone()), unique)
    }

    pub(crate) fn is_unique_at(&self, path: &[String]) -> bool {
        self.argument(path).and_then(Value::as_str).is_some_and(|text| text.contains(UNIQUE_MARK))
    }

    pub(crate) fn argument(&self, path: &[String]) -> Option<&Value> {
        path.iter().try_fold(self.params.get("arguments")?, |value, name| value.get(name))
    }

    /// Makes the objects that hold the argument, where they are absent.
    pub(crate) fn with_argument(mut self, path: &[String], value: Value) -> Self {
        let mut place = self.params.get_mut("arguments");
        for name in path {
            place = place.and_then(Value::as_object_mut).map(|fields| fields.entry(name).or_insert(json!({})));
        }
        if let Some(place) = place {
            *place = value;
        }
        self
    }
}

/// Walks a call's arguments, and gives each placeholder the next filling.
struct Filler<'a> {
    fillings: std::vec::IntoIter<Filling>,
    described: &'a [Argument],
    path: Vec<String>,
}

impl Filler<'_> {
    fn fill(&mut self, pattern: &Value) -> Value {
        match pattern {
            Value::String(text) => self.fill_text(text),
            Value::Array(items) => {
                let mut filled = Vec::new();
                for item in items {
                    match self.fill(item) {
                        Value::Array(several) if item.is_string() => filled.extend(several),
                        one => filled.push(one),
                    }
                }
                filled.into()
            }
            Value::Object(fields) => {
                let mut filled = Map::new();
                for (name, field) in fields {
                    let key = self.fill_within(name);
                    self.path.push(name.clone());
                    filled.insert(key, self.fill(field));
                    self.path.pop();
                }
                filled.into()
            }
            other => other.clone(),
        }
    }

    fn fill_text(&mut self, text: &str) -> Value {
        let whole = PLACEHOLDER.captures(text).filter(|found| found.get_match().len() == text.len());
        let Some(found) = whole else { return self.fill_within(text).into() };
        let wants_number = |argument: &Argument| argument.path == self.path && argument.kind == ArgumentKind::Number;
        let is_number = self.described.iter().any(wants_number);
        let typed =
            |text: String| text.parse::<i64>().ok().filter(|_| is_number).map_or_else(|| text.into(), Value::from);
        match self.next(&found) {
            Filling::Text(text) => typed(text),
            Filling::Several(texts) => texts.into_iter().map(typed).collect(),
            Filling::Exactly(value) => value,
        }
    }

    fn fill_within(&mut self, text: &str) -> String {
        let next = |found: &Captures<'_>| match self.next(found) {
            Filling::Text(text) | Filling::Exactly(Value::String(text)) => text,
            Filling::Several(texts) => texts.join(","),
            Filling::Exactly(other) => other.to_string(),
        };
        PLACEHOLDER.replace_all(text, next).into_owned()
    }

    fn next(&mut self, found: &Captures<'_>) -> Filling {
        if found.extract::<1>().1[0] == UNIQUE {
            return Filling::Text(UNIQUE_MARK.to_owned());
        }
        self.fillings.next().unwrap_or_else(|| Filling::Text(found.get_match().as_str().to_owned()))
    }
}

pub(crate) fn unique_text() -> String {
    static MADE: AtomicUsize = AtomicUsize::new(0);
    format!("v{:x}n{}", Timestamp::now().as_second(), MADE.fetch_add(1, Ordering::Relaxed))
}

/// Whatever in `text` has the form of a [`unique_text`].
pub(crate) fn unique_texts_in(text: &str) -> impl Iterator<Item = &str> {
    UNIQUE_TEXT.find_iter(text).map(|found| found.as_str())
}

/// Leaves a placeholder that `values` lacks as it is.
pub(crate) fn fill(text: &str, values: &Values) -> String {
    let value = |found: &Captures<'_>| {
        values.get(found.extract::<1>().1[0]).cloned().unwrap_or_else(|| found.get_match().as_str().to_owned())
    };
    PLACEHOLDER.replace_all(text, value).into_owned()
}

pub(crate) fn with(values: &Values, name: &str, value: &str) -> Values {
    values.clone().into_iter().chain([(name.to_owned(), value.to_owned())]).collect()
}
