//! What real programs write for JSON, although a strict parser refuses it.

use std::borrow::Cow;

use serde::de::IgnoredAny;
use serde_json::{Number, Value};

use super::SPACE;

const MARKS: [char; 6] = ['{', '}', '[', ']', ',', ':'];
const ESCAPE_BYTES: usize = r"\uD83D".len();
/// What Python's `json` writes for the numbers that JSON lacks.
const NOT_FINITE: [&str; 3] = ["NaN", "Infinity", "-Infinity"];
const MAX_ID_BYTES: usize = 256;

/// The text, with U+FFFD for bytes that are not UTF-8 and for each escape of half a surrogate pair.
pub(crate) fn as_unicode(bytes: Vec<u8>) -> String {
    let mut text =
        String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
    if !text.contains(r"\ud") && !text.contains(r"\uD") {
        return text;
    }
    let mut next = 0;
    while let Some(offset) = text.get(next..).and_then(|rest| rest.find('\\')) {
        let start = next + offset;
        next = start + ESCAPE_BYTES;
        match (escaped_unit(&text, start), escaped_unit(&text, next)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => next += ESCAPE_BYTES,
            (Some(0xD800..=0xDFFF), _) => text.replace_range(start..next, r"\ufffd"),
            // The character after it may be a backslash, which then begins no escape.
            _ => next = text.ceil_char_boundary(start + 2),
        }
    }
    text
}

fn escaped_unit(text: &str, start: usize) -> Option<u16> {
    u16::from_str_radix(text.get(start..start + ESCAPE_BYTES)?.strip_prefix(r"\u")?, 16).ok()
}

/// With null for each number that is not finite, as JavaScript and Pydantic write one.
pub(crate) fn without_nan(text: &str) -> String {
    pieces(text).map(|piece| if NOT_FINITE.contains(&piece) { "null" } else { piece }).collect()
}

/// With each number that is too large for a [`Value`] replaced by the nearest that is not.
pub(crate) fn within_range(text: &str) -> String {
    let mut mended = String::with_capacity(text.len());
    for piece in pieces(text) {
        match nearest_to_huge(piece) {
            Some(nearest) => mended.push_str(&nearest.to_string()),
            None => mended.push_str(piece),
        }
    }
    mended
}

/// What a [`Value`] holds for a number that is written so.
pub(crate) fn number_of(written: &str) -> Option<Number> {
    written.parse().ok().or_else(|| nearest_to_huge(written))
}

fn nearest_to_huge(piece: &str) -> Option<Number> {
    let is_huge = is_number(piece) && piece.parse::<Number>().is_err() && piece.ends_with(char::is_numeric);
    if !is_huge || serde_json::from_str::<IgnoredAny>(piece).is_err() {
        return None;
    }
    Number::from_f64(if piece.starts_with('-') { f64::MIN } else { f64::MAX })
}

/// With each number in quotes, so that parsing keeps its digits.
pub(crate) fn with_quoted_numbers(text: &str) -> String {
    pieces(text).map(|piece| if is_number(piece) { Cow::Owned(format!("\"{piece}\"")) } else { piece.into() }).collect()
}

fn is_number(piece: &str) -> bool {
    piece.starts_with(|first: char| first == '-' || first.is_ascii_digit())
}

/// The id of a response that is not JSON, if it can be told.
pub fn id_of_broken_response(text: &str) -> Option<Value> {
    let mut tokens = pieces(text).filter(|piece| !piece.starts_with(SPACE));
    if tokens.next() != Some("{") {
        return None;
    }
    let (mut id, mut is_response) = (None, false);
    let mut depth = 1_usize;
    let mut before = ["", ""];
    for token in tokens {
        match (before, depth) {
            ([r#""id""#, ":"], 1) => id = Some(token),
            ([r#""result""# | r#""error""#, ":"], 1) => is_response = true,
            _ => {}
        }
        match token {
            "{" | "[" => depth += 1,
            "}" | "]" => depth = depth.saturating_sub(1),
            _ => {}
        }
        before = [before[1], token];
    }
    // The TypeScript SDK writes the id last, where a stray quote before it hides it from the reading above.
    let at_end = || text.rsplit_once(r#""jsonrpc":"2.0","id":"#)?.1.trim_end().strip_suffix('}');
    serde_json::from_str(id.or_else(at_end).filter(|id| is_response && id.len() <= MAX_ID_BYTES)?).ok()
}

/// All of any text, cut into strings, marks, spaces and the words between them.
fn pieces(mut rest: &str) -> impl Iterator<Item = &str> {
    let ends_word = |next: char| next == '"' || MARKS.contains(&next) || SPACE.contains(&next);
    std::iter::from_fn(move || {
        let length = match rest.chars().next()? {
            '"' => string_length(rest),
            first if ends_word(first) => 1,
            _ => rest.find(ends_word).unwrap_or(rest.len()),
        };
        let (piece, after) = rest.split_at(length);
        rest = after;
        Some(piece)
    })
}

/// Up to and with the closing quote, or to the end if there is none.
fn string_length(text: &str) -> usize {
    let mut length = 1;
    while let Some(byte) = text.as_bytes().get(length) {
        match byte {
            b'"' => return length + 1,
            b'\\' => length += 2,
            _ => length += 1,
        }
    }
    text.len()
}
