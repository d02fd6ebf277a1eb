//! The three things that together let a page's author steal data: their text, private data, and a way out.

use serde_json::Value;

/// What a request gives a model, and what it lets a model do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exposure {
    /// Its result may hold a stranger's text.
    pub untrusted: bool,
    /// Its result may hold private data.
    pub private: bool,
    /// It can take data to someone else.
    pub sends: bool,
}

impl Exposure {
    /// That of a resource, a prompt, or a tool that says that its world is closed.
    pub(crate) const PRIVATE: Self = Self { untrusted: false, private: true, sends: false };

    /// A tool that does not say may do all three.
    pub(crate) fn of_tool(tool: &Value) -> Self {
        let is_open = tool.pointer("/annotations/openWorldHint").and_then(Value::as_bool);
        Self { untrusted: is_open != Some(false), private: is_open != Some(true), sends: is_open != Some(false) }
    }
}
