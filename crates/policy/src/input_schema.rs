//! A tool's input schema as real servers write it. A part that is not JSON Schema is left for the server to check.

use jsonschema::{ValidationError, Validator};
use serde_json::Value;

const MAX_LEFT_OUT: usize = 200;

/// A validator, and the places in the schema that it does not check.
pub(crate) fn lenient_validator(schema: &Value) -> Result<(Validator, Vec<String>), String> {
    let first_fault = match build(schema, false) {
        Ok(validator) => return Ok((validator, Vec::new())),
        Err(error) => error.to_string(),
    };
    let mut schema = schema.clone();
    let mut left_out = Vec::new();
    find_dangling(&schema, &schema, "", &mut left_out);
    for place in &left_out {
        remove(&mut schema, place);
    }
    for _ in 0..MAX_LEFT_OUT {
        let place = match build(&schema, false) {
            Ok(validator) => return Ok((validator, left_out)),
            // A dialect that is not known has no place of its own.
            Err(error) if error.instance_path().as_str().is_empty() => "/$schema".to_owned(),
            Err(error) => error.instance_path().to_string(),
        };
        let Some(place) = remove(&mut schema, &place) else { break };
        left_out.push(place);
    }
    Err(first_fault)
}

/// It fetches no `$ref`, since the library is built without a client.
pub(crate) fn build(schema: &Value, checks_formats: bool) -> Result<Validator, ValidationError<'static>> {
    let patterns = jsonschema::PatternOptions::fancy_regex().backtrack_limit(100_000);
    jsonschema::options().with_pattern_options(patterns).should_validate_formats(checks_formats).build(schema)
}

/// Adds the place of each `$ref` that leads nowhere inside `root`.
fn find_dangling(root: &Value, part: &Value, place: &str, found: &mut Vec<String>) {
    for (number, item) in part.as_array().into_iter().flatten().enumerate() {
        find_dangling(root, item, &format!("{place}/{number}"), found);
    }
    for (key, value) in part.as_object().into_iter().flatten() {
        let place = format!("{place}/{}", key.replace('~', "~0").replace('/', "~1"));
        match value.as_str().filter(|_| key == "$ref") {
            Some(reference) if reference.strip_prefix('#').and_then(|own| root.pointer(own)).is_none() => {
                found.push(place);
            }
            _ => find_dangling(root, value, &place, found),
        }
    }
}

/// Removes the member at `place`, or the one whose list has it. Returns where that was.
fn remove(schema: &mut Value, place: &str) -> Option<String> {
    let (outer, name) = place.rsplit_once('/')?;
    match schema.pointer_mut(outer)? {
        Value::Object(fields) => {
            fields.shift_remove(&name.replace("~1", "/").replace("~0", "~")).map(|_| place.to_owned())
        }
        _ => remove(schema, outer),
    }
}
