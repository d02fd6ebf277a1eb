//! A server's message, of which only what routes it is parsed.

use scopewell_mcp::{Json, JsonText};
use serde_json::Value;

const LARGE_BYTES: usize = 256 << 10;

/// A notification, a request, a response, or over HTTP any other body.
#[derive(Debug)]
pub struct Received {
    pub id: Option<Value>,
    /// A response has none.
    pub method: Option<String>,
    text: JsonText,
}

impl Received {
    /// Gives the bytes back if they are not JSON.
    pub(crate) fn parse(mut bytes: Vec<u8>) -> Result<Self, Vec<u8>> {
        bytes.shrink_to_fit();
        let text = JsonText::parse(bytes)?;
        let [id, method] = text.json().get_each(["id", "method"]);
        let id = id.map(|id| id.to_small_value().unwrap_or_default());
        let method = method.map(|method| method.as_text().unwrap_or_default().into_owned());
        Ok(Self { id, method, text })
    }

    /// A body that is not JSON, as a string.
    pub(crate) fn text(bytes: &[u8]) -> Self {
        Self { id: None, method: None, text: JsonText::of(&String::from_utf8_lossy(bytes)) }
    }

    pub fn json(&self) -> Json<'_> {
        self.text.json()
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
