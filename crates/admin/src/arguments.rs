//! Reading an operation's arguments, and saying which of them is wrong.

use std::collections::BTreeMap;

use scopewell_gate::Failure;
use scopewell_mcp::{MAX_MESSAGE_BYTES, Message};
use serde_json::value::RawValue;

use crate::operation::Operation;
use crate::publish::Upload;

/// What serde says that it expected, by how that begins, and the same in JSON's terms.
const EXPECTED: [(&str, &str); 9] = [
    ("a sequence", "a list"),
    ("a map", "an object"),
    ("struct ", "an object"),
    ("tuple struct ", "an object"),
    ("a nonzero ", "a whole number from 1"),
    ("u8", "a whole number from 0 to 255"),
    ("u16", "a whole number from 0 to 65535"),
    ("u32", "a whole number from 0 to 4294967295"),
    ("usize", "a whole number from 0"),
];

/// The error has the name of the argument that is at fault, if one is.
pub(crate) fn read<O: Operation>(json: &[u8]) -> Result<O, (Failure, Option<Box<str>>)> {
    if O::NAME != Upload::NAME && Message::has_more_values(json, Message::MANY_VALUES) {
        return Err((Failure::TooManyValues(Message::MANY_VALUES), None));
    }
    // PostgreSQL cannot take it in a text. A page's is removed.
    if O::NAME != Upload::NAME && String::from_utf8_lossy(json).replace(r"\\", "").contains(r"\u0000") {
        return Err((Failure::invalid("The arguments are wrong: a text has a NUL character."), None));
    }
    let cause = match parse::<O>(json) {
        Ok(operation) => return Ok(operation),
        Err(cause) => cause,
    };
    let field = field_with::<O>(json, &cause);
    let cause = in_json_terms(cause);
    let text = match &field {
        Some(field) => format!("The field `{field:.64}` is wrong: {cause:.300}."),
        None => format!("The arguments are wrong: {cause:.300}."),
    };
    Err((Failure::invalid(text), field))
}

fn parse<O: Operation>(json: &[u8]) -> Result<O, String> {
    serde_json::from_slice(if json.trim_ascii().is_empty() { b"{}" } else { json }).map_err(|error| {
        let cause = error.to_string();
        cause.rsplit_once(" at line ").map_or(cause.as_str(), |(cause, _)| cause).to_owned()
    })
}

/// The field that fails in this way when it is given alone. serde loses track of those that an operation flattens.
fn field_with<O: Operation>(json: &[u8], cause: &str) -> Option<Box<str>> {
    let names_its_field =
        ["missing field", "unknown field", "duplicate field"].iter().any(|start| cause.starts_with(start));
    if names_its_field || json.len() > MAX_MESSAGE_BYTES {
        return None;
    }
    for (name, value) in serde_json::from_slice::<BTreeMap<String, &RawValue>>(json).ok()? {
        let alone = serde_json::to_vec(&BTreeMap::from([(&name, value)])).ok()?;
        if parse::<O>(&alone).is_err_and(|own| own == cause) {
            return Some(name.into());
        }
    }
    None
}

fn in_json_terms(cause: String) -> String {
    let Some((found, expected)) = cause.rsplit_once(", expected ") else { return cause };
    match EXPECTED.iter().find(|(start, _)| expected.starts_with(start)) {
        Some((_, plain)) => format!("{found}, expected {plain}"),
        None => cause,
    }
}
