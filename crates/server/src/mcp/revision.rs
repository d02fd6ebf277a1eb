//! Which revision of MCP a message speaks, and whether its HTTP headers agree with it.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::{Failure, Message};

pub(super) const MODERN: &str = "2026-07-28";
pub(super) const LEGACY: [&str; 2] = ["2025-11-25", "2025-06-18"];
pub(crate) const REVISIONS: [&str; 3] = [MODERN, LEGACY[0], LEGACY[1]];

/// W3C trace context, which a message may carry as headers or in `_meta`.
pub(crate) const TRACE_FIELDS: [&str; 2] = ["traceparent", "tracestate"];
const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
pub(crate) const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Era {
    /// Begins with `initialize`.
    Legacy,
    /// Names its revision in every request.
    Modern,
}

/// The values of the HTTP headers that repeat parts of the body. A proxy may have acted on them.
#[derive(Debug, Default)]
pub(crate) struct Mirrors {
    pub(crate) revision: Vec<String>,
    pub(crate) method: Vec<String>,
    pub(crate) name: Vec<String>,
    pub(crate) parameters: Vec<(String, String)>,
    /// In the order of [`TRACE_FIELDS`].
    pub(crate) trace: [Option<String>; 2],
}

pub(super) fn era_of(message: &Message, mirrors: Option<&Mirrors>) -> Result<Era, Failure> {
    let meta = |key| message.meta(key);
    let in_body = meta(VERSION_KEY).and_then(Value::as_str);
    if let (Some(mirrors), Some(in_body)) = (mirrors, in_body) {
        agree("MCP-Protocol-Version", &mirrors.revision, in_body, true)?;
    }
    let method = message.method();
    let era = match in_body.or(mirrors.and_then(|mirrors| mirrors.revision.first()).map(String::as_str)) {
        Some(MODERN) => Era::Modern,
        None if method == "server/discover" => Era::Modern,
        Some(revision) if !LEGACY.contains(&revision) && (in_body.is_some() || method != "initialize") => {
            return Err(Failure::UnsupportedRevision(revision.chars().take(64).collect()));
        }
        _ => Era::Legacy,
    };

    let is_modern_request = era == Era::Modern && !message.expects_no_reply();
    if is_modern_request && in_body.is_none() {
        return Err(Failure::MissingMeta(VERSION_KEY));
    }
    if is_modern_request && !meta(CAPABILITIES_KEY).is_some_and(Value::is_object) {
        return Err(Failure::MissingMeta(CAPABILITIES_KEY));
    }
    if let Some(mirrors) = mirrors {
        agree("Mcp-Method", &mirrors.method, method, is_modern_request)?;
        let name = match method {
            "tools/call" | "prompts/get" => message.text("name"),
            "resources/read" => message.text("uri"),
            _ => None,
        };
        if let Some(name) = name {
            let decoded: Vec<_> = mirrors.name.iter().map(|value| decode(value)).collect();
            agree("Mcp-Name", &decoded, name, is_modern_request)?;
        }
    }
    Ok(era)
}

fn agree(header: &'static str, values: &[impl AsRef<[u8]>], in_body: &str, required: bool) -> Result<(), Failure> {
    match values {
        [] if !required => Ok(()),
        [value] if value.as_ref() == in_body.as_bytes() => Ok(()),
        _ => Err(Failure::HeaderMismatch(header)),
    }
}

/// A value that cannot be decoded becomes a byte that is in no UTF-8 text, so it agrees with nothing.
pub(super) fn decode(value: &str) -> Vec<u8> {
    match value.strip_prefix("=?base64?").and_then(|rest| rest.strip_suffix("?=")) {
        Some(encoded) => BASE64_STANDARD.decode(encoded).unwrap_or_else(|_| vec![0xFF]),
        None => value.into(),
    }
}
