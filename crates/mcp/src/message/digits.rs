//! A client's numbers as it wrote them. A parsed number keeps only about 16 digits, and not its spelling.

use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::json::mending;

/// The digits of a request's numbers. It can only spell a number that is already there, and never adds a value.
#[derive(Clone, Debug, Default)]
pub struct Digits {
    /// The request's `params` with each number as a string, or null if parsing lost nothing.
    written: Value,
}

/// A value, with what the client wrote in the one or two places that it may have come from.
struct Spelt<'a> {
    value: &'a Value,
    written: [&'a Value; 2],
}

impl Digits {
    /// `parsed` is the message that `json` holds.
    pub(super) fn of(parsed: &Value, json: &[u8]) -> Self {
        if !parsed.get("params").is_some_and(has_float) {
            return Self::default();
        }
        let quoted = mending::with_quoted_numbers(&mending::as_unicode(json.to_vec()));
        let mut whole: Value = serde_json::from_str(&quoted).unwrap_or_default();
        Self { written: whole.get_mut("params").map(Value::take).unwrap_or_default() }
    }

    /// `params` as they are to be sent, in which a number has the client's digits if the client wrote that value in
    /// that place. The client's `arguments` may have been at `params.arguments.arguments`.
    pub fn spell<'a>(&'a self, params: &'a Value) -> impl Serialize + 'a {
        Spelt { value: params, written: self.sources_of(params) }
    }

    /// The same for their `arguments` alone, as a person should be shown them.
    pub fn spell_arguments<'a>(&'a self, params: &'a Value) -> impl Serialize + 'a {
        Spelt { value: params, written: self.sources_of(params) }.inside("arguments")
    }

    /// A text that tells these `params` from any others. Two long numbers can parse alike, and a server gets all
    /// their digits.
    pub fn exact_text(&self, mut params: Value) -> serde_json::Result<String> {
        params.sort_all_objects();
        serde_json::to_string(&self.spell(&params))
    }

    fn sources_of(&self, params: &Value) -> [&Value; 2] {
        let outer = &self.written;
        let Some(inner) = outer.get("arguments").filter(|inner| inner.get("arguments").is_some_and(Value::is_object))
        else {
            return [outer, &Value::Null];
        };
        let is_nested = |params: &Value| params.pointer("/arguments/arguments").is_some();
        if params.get("name") != outer.get("name") {
            [inner, &Value::Null]
        } else if is_nested(params) && !is_nested(inner) {
            [outer, &Value::Null]
        } else {
            [outer, inner]
        }
    }
}

/// An integer of up to 64 bits has only one spelling.
fn has_float(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_float),
        Value::Object(fields) => fields.values().any(has_float),
        other => other.is_f64(),
    }
}

impl Spelt<'_> {
    fn inside(&self, place: impl serde_json::value::Index) -> Self {
        let [value, outer, inner] =
            [self.value, self.written[0], self.written[1]].map(|whole| whole.get(&place).unwrap_or(&Value::Null));
        Self { value, written: [outer, inner] }
    }

    /// None if two numbers that the client wrote could both be this one.
    fn digits(&self) -> Option<&RawValue> {
        let number = self.value.as_number().filter(|number| number.is_f64())?;
        let texts = self.written.iter().filter_map(|written| written.as_str());
        let mut fitting = texts.filter(|text| mending::number_of(text).as_ref() == Some(number));
        let digits = fitting.next()?;
        if fitting.all(|other| other == digits) { serde_json::from_str(digits).ok() } else { None }
    }
}

impl Serialize for Spelt<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.value {
            whole if self.written.iter().all(|written| written.is_null()) => whole.serialize(serializer),
            Value::Array(items) => serializer.collect_seq((0..items.len()).map(|place| self.inside(place))),
            Value::Object(fields) => serializer.collect_map(fields.keys().map(|name| (name, self.inside(name)))),
            _ if let Some(digits) = self.digits() => digits.serialize(serializer),
            other => other.serialize(serializer),
        }
    }
}
