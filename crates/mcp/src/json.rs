//! JSON that stays text. Parsed into values, many small objects take dozens of times their bytes.

pub(crate) mod mending;
mod rewriting;

use std::borrow::Cow;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

/// The most that [`Json::to_small_value`] parses.
pub const MAX_PARSED_VALUES: usize = 50_000;

const SPACE: [char; 4] = [' ', '\t', '\n', '\r'];

/// One valid JSON value.
#[derive(Clone, Debug)]
pub struct JsonText(String);

/// A valid JSON value inside a [`JsonText`]. Looking into it reads it from its start.
#[derive(Clone, Copy, Debug)]
pub struct Json<'a>(&'a str);

/// Writes one object, from parts of others.
pub struct ObjectWriter(String);

impl JsonText {
    /// Reads what a server wrote. What is not Unicode becomes U+FFFD, `NaN` and `Infinity` become null, and a byte
    /// order mark is dropped. Gives the text back if it is still not JSON.
    pub fn parse(bytes: Vec<u8>) -> Result<Self, String> {
        let is_json = |text: &str| serde_json::from_str::<IgnoredAny>(text).is_ok();
        let text = mending::as_unicode(bytes);
        if is_json(&text) {
            return Ok(Self(text));
        }
        let mended = mending::without_nan(text.trim_start_matches('\u{FEFF}'));
        if is_json(&mended) { Ok(Self(mended)) } else { Err(text) }
    }

    /// Null for what JSON cannot hold.
    pub fn of(value: &impl Serialize) -> Self {
        Self(serde_json::to_string(value).unwrap_or_else(|_| "null".to_owned()))
    }

    pub fn json(&self) -> Json<'_> {
        Json(self.0.trim_matches(SPACE))
    }

    pub fn into_string(self) -> String {
        self.0
    }
}

impl<'a> Json<'a> {
    /// As it is written.
    pub fn source(self) -> &'a str {
        self.0
    }

    /// A copy of it.
    pub fn to_text(self) -> JsonText {
        JsonText(self.0.to_owned())
    }

    pub fn is_object(self) -> bool {
        self.0.starts_with('{')
    }

    pub fn is_array(self) -> bool {
        self.0.starts_with('[')
    }

    /// A string, with its escapes read.
    pub fn as_text(self) -> Option<Cow<'a, str>> {
        let inside = self.0.strip_prefix('"')?.strip_suffix('"')?;
        if inside.contains('\\') { serde_json::from_str(self.0).ok().map(Cow::Owned) } else { Some(inside.into()) }
    }

    /// An array's items. Anything else has none.
    pub fn items(self) -> impl Iterator<Item = Self> {
        let mut rest = self.0.strip_prefix('[').unwrap_or_default();
        std::iter::from_fn(move || take_value(&mut rest))
    }

    /// An object's names and values. Anything else has none.
    pub fn members(self) -> impl Iterator<Item = (Cow<'a, str>, Self)> {
        let mut rest = self.0.strip_prefix('{').unwrap_or_default();
        let pairs = std::iter::from_fn(move || take_value(&mut rest).zip(take_value(&mut rest)));
        pairs.filter_map(|(name, value)| Some((name.as_text()?, value)))
    }

    /// Of a name that is given twice, the last value.
    pub fn get(self, name: &str) -> Option<Self> {
        let [value] = self.get_each([name]);
        value
    }

    /// The same for several names, in one reading.
    pub fn get_each<const N: usize>(self, names: [&str; N]) -> [Option<Self>; N] {
        let mut values = [None; N];
        for (name, value) in self.members() {
            if let Some((_, found)) = names.iter().zip(&mut values).find(|(wanted, _)| **wanted == name) {
                *found = Some(value);
            }
        }
        values
    }

    /// What is at the end of these names, each inside the one before.
    pub fn at(self, path: &[&str]) -> Option<Self> {
        path.iter().try_fold(self, |outer, name| outer.get(name))
    }

    /// `None` if it nests too deeply. A number that no value can hold becomes the nearest that one can.
    pub fn to_value(self) -> Option<Value> {
        serde_json::from_str(self.0).or_else(|_| serde_json::from_str(&mending::within_range(self.0))).ok()
    }

    /// Also `None` if it has more than [`MAX_PARSED_VALUES`].
    pub fn to_small_value(self) -> Option<Value> {
        let mut rest = self.0;
        let is_value = |token: &&str| !matches!(*token, "}" | "]" | "," | ":");
        let mut values = std::iter::from_fn(|| take_token(&mut rest)).filter(is_value);
        let is_small = self.0.len() <= MAX_PARSED_VALUES || values.nth(MAX_PARSED_VALUES).is_none();
        if is_small { self.to_value() } else { None }
    }
}

/// The next value in what is left of an object or an array.
fn take_value<'a>(rest: &mut &'a str) -> Option<Json<'a>> {
    let text = rest.trim_start_matches([' ', '\t', '\n', '\r', ',', ':']);
    // The parser's error would cost more than a small object does.
    if text.is_empty() || text.starts_with(['}', ']']) {
        return None;
    }
    let value = <&RawValue>::deserialize(&mut serde_json::Deserializer::from_str(text)).ok()?.get();
    *rest = text.get(value.len()..)?;
    Some(Json(value))
}

/// The next bracket, comma, colon, or value that holds no other.
fn take_token<'a>(rest: &mut &'a str) -> Option<&'a str> {
    *rest = rest.trim_start_matches(SPACE);
    if !rest.starts_with(['{', '}', '[', ']', ',', ':']) {
        return take_value(rest).map(Json::source);
    }
    let (mark, after) = rest.split_at(1);
    *rest = after;
    Some(mark)
}

impl ObjectWriter {
    /// With room for about this many bytes, since growing would copy them.
    pub fn with_capacity(bytes: usize) -> Self {
        let mut text = String::with_capacity(bytes);
        text.push('{');
        Self(text)
    }

    pub fn add(&mut self, name: &str, value: Json<'_>) {
        self.begin(name);
        self.0.push_str(value.0);
    }

    pub fn add_array<'a>(&mut self, name: &str, items: impl Iterator<Item = Json<'a>>) {
        self.add_sources(name, items.map(|item| item.0));
    }

    /// The same for items that are made one at a time.
    pub(crate) fn add_array_of(&mut self, name: &str, items: impl Iterator<Item = JsonText>) {
        self.add_sources(name, items.map(|item| item.0));
    }

    fn add_sources(&mut self, name: &str, sources: impl Iterator<Item = impl AsRef<str>>) {
        self.begin(name);
        self.0.push('[');
        for source in sources {
            self.separate();
            self.0.push_str(source.as_ref());
        }
        self.0.push(']');
    }

    /// Adds an object, whose members `fill` adds.
    pub fn add_object(&mut self, name: &str, fill: impl FnOnce(&mut Self)) {
        self.begin(name);
        self.0.push('{');
        fill(self);
        self.0.push('}');
    }

    pub fn finish(mut self) -> JsonText {
        self.0.push('}');
        JsonText(self.0)
    }

    fn begin(&mut self, name: &str) {
        self.separate();
        self.0.push_str(&JsonText::of(&name).0);
        self.0.push(':');
    }

    fn separate(&mut self) {
        if !self.0.ends_with(['{', '[']) {
            self.0.push(',');
        }
    }
}
