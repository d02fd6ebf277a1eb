//! A tool call from the command line, on the same path as any client's.

use std::sync::Arc;

use scopewell_gate::{Caller, Gate, Incoming};
use scopewell_mcp::framing;
use scopewell_problem::Problem;
use scopewell_scope::Tool;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::output::ToolOutput;
use crate::reading::Docs;

/// A client in the gate's own process.
pub struct LocalClient {
    pub gate: Arc<Gate>,
    pub docs: Arc<Docs>,
    pub caller: Caller,
}

impl LocalClient {
    /// The tool's structured result, or its refusal.
    pub async fn call<Fields: DeserializeOwned>(
        &self,
        tool: Tool,
        arguments: Value,
    ) -> Result<ToolOutput<Fields>, Problem> {
        let request =
            framing::request(&1.into(), "tools/call", json!({"name": tool, "arguments": arguments})).to_string();
        let outgoing =
            self.gate.handle(Incoming::new(self.caller.clone(), self.docs.clone(), request.as_bytes())).await;
        let mut reply: Value = serde_json::from_str(&outgoing.body.unwrap_or_default()).unwrap_or_default();
        if let Some(structured) = reply.pointer_mut("/result/structuredContent") {
            return serde_json::from_value(structured.take()).map_err(|error| Problem::new(error, "try again"));
        }
        let text = |pointer| reply.pointer(pointer).and_then(Value::as_str);
        Err(match (text("/result/content/0/text"), outgoing.status) {
            (Some(refusal), _) => {
                Problem::new(refusal, "an agent would be told the same; change the query or its flags")
            }
            (None, 401) => Problem::new(
                "that key is unknown or has lapsed, or is for another environment",
                "give an active id from `scopewell key list`",
            ),
            (None, 200) => {
                Problem::new(format!("that key may not use {tool}"), "`scopewell key list` shows each key's tools")
            }
            (None, _) => Problem::new(text("/error/message").unwrap_or_default(), "try again"),
        })
    }
}
