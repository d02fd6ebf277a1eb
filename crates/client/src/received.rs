//! A server's message, of which only what routes it is parsed.

use scopewell_mcp::{Json, JsonText, id_of_broken_response};
use serde_json::Value;

use crate::ClientError;

const LARGE_BYTES: usize = 256 << 10;

/// A notification, a request, a response, or over HTTP any other body.
#[derive(Debug)]
pub struct Received {
    pub id: Option<Value>,
    /// A response has none.
    pub method: Option<String>,
    text: JsonText,
}

/// A text that is not JSON.
pub(crate) struct Unreadable(String);

impl Received {
    pub(crate) fn parse(mut bytes: Vec<u8>) -> Result<Self, Unreadable> {
        bytes.shrink_to_fit();
        let text = JsonText::parse(bytes).map_err(Unreadable)?;
        let [id, method] = text.json().get_each(["id", "method"]);
        let id = id.map(|id| id.to_small_value().unwrap_or_default());
        // Some servers write every field of a message, with null for those that it lacks.
        let method = method.filter(|method| method.source() != "null");
        let method = method.map(|method| method.as_text().unwrap_or_default().into_owned());
        let id = id.filter(|id| method.is_none() || !id.is_null());
        Ok(Self { id, method, text })
    }

    pub(crate) fn is_response(&self) -> bool {
        let has_outcome = || self.json().get_each(["result", "error"]).iter().any(Option::is_some);
        self.method.is_none() && (self.id.is_some() || has_outcome())
    }

    /// The request that a response answers.
    pub(crate) fn answered(&self) -> Option<u64> {
        request_number(self.id.as_ref()?)
    }

    pub fn json(&self) -> Json<'_> {
        self.text.json()
    }
}

impl Unreadable {
    /// The request that it was meant to answer.
    pub(crate) fn answered(&self) -> Option<u64> {
        request_number(&id_of_broken_response(&self.0)?)
    }

    /// How that request ends.
    pub(crate) fn error() -> ClientError {
        ClientError::Protocol("its answer is not JSON".to_owned())
    }

    /// As a message that is only a string.
    pub(crate) fn into_text(self) -> Received {
        Received { id: None, method: None, text: JsonText::of(&self.0) }
    }
}

/// The request that an id or a progress token names. Some servers give `7` back as `"7"` or `7.0`.
pub fn request_number(id: &Value) -> Option<u64> {
    match id {
        Value::String(text) => text.parse().ok(),
        Value::Number(number) => number.as_u64().or_else(|| number.to_string().strip_suffix(".0")?.parse().ok()),
        _ => None,
    }
}

/// Adds to a message that is arriving. A large one gets all the room that it may need at once: growing by steps leaves
/// copies behind, and room that is never written takes no memory.
pub(crate) fn gather(message: &mut Vec<u8>, more: &[u8], max_bytes: usize) {
    if message.len() + more.len() > LARGE_BYTES {
        message.reserve_exact(max_bytes.saturating_sub(message.len()));
    }
    message.extend_from_slice(more);
}
