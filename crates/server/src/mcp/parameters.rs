//! Arguments that a tool's schema has mirrored in `Mcp-Param-*` headers, which a proxy may act on.

use scopewell_client::{HeaderMap, header_value};
use serde_json::Value;

use super::revision::decode;
use super::{Era, Failure, Message, Mirrors};

pub(crate) const PREFIX: &str = "mcp-param-";

/// Each header's name in lower case, and its argument if that is given.
fn mirrored<'a>(schema: Option<&Value>, given: Option<&'a Value>, found: &mut Vec<(String, Option<&'a Value>)>) {
    for (name, property) in schema.and_then(|schema| schema.get("properties")?.as_object()).into_iter().flatten() {
        let value = given.and_then(|given| given.get(name)).filter(|value| !value.is_null());
        match property.get("x-mcp-header").and_then(Value::as_str) {
            Some(header) => found.push((format!("{PREFIX}{}", header.to_ascii_lowercase()), value)),
            None => mirrored(Some(property), value, found),
        }
    }
}

fn text_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

pub(crate) fn parameter_headers(tool: &Value, params: &Value) -> HeaderMap {
    let mut found = Vec::new();
    mirrored(tool.get("inputSchema"), params.get("arguments"), &mut found);
    found.into_iter().filter_map(|(name, value)| Some((name.parse().ok()?, header_value(&text_of(value?))?))).collect()
}

pub(crate) fn check_parameters(tool: &Value, message: &Message, mirrors: &Mirrors) -> Result<(), Failure> {
    let mut found = Vec::new();
    mirrored(tool.get("inputSchema"), message.params.get("arguments"), &mut found);
    let agrees = |(name, value): (String, Option<&Value>)| {
        let sent: Vec<_> =
            mirrors.parameters.iter().filter(|(own, _)| *own == name).map(|(_, text)| decode(text)).collect();
        match (sent.as_slice(), value) {
            ([], value) => value.is_none() || message.era != Ok(Era::Modern),
            ([sent], Some(value)) => *sent == text_of(value).as_bytes(),
            _ => false,
        }
    };
    if found.into_iter().all(agrees) { Ok(()) } else { Err(Failure::HeaderMismatch("Mcp-Param")) }
}
