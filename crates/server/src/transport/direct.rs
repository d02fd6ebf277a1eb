//! A tool call from the command line, on the same path as any client's.

use scopewell_scope::Tool;
use serde_json::{Value, json};

use crate::{Caller, Incoming, Node, Problem};

/// The tool's structured result, or its refusal.
pub async fn call_tool(
    node: &std::sync::Arc<Node>,
    caller: Caller,
    tool: Tool,
    arguments: Value,
) -> Result<Value, Problem> {
    let request =
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}});
    let outgoing = node.handle(Incoming::new(caller, request.to_string().as_bytes())).await;
    let mut reply: Value = serde_json::from_str(&outgoing.body.unwrap_or_default()).unwrap_or_default();
    reply.pointer_mut("/result/structuredContent").map(Value::take).ok_or_else(|| {
        let text = |pointer| reply.pointer(pointer).and_then(Value::as_str);
        match (text("/result/content/0/text"), outgoing.status) {
            (Some(refusal), _) => {
                Problem::new(refusal, "an agent would be told the same; change the query or its flags")
            }
            (None, 401) => {
                Problem::new("that key is unknown or has lapsed", "give an active id from `scopewell key list`")
            }
            (None, 200) => {
                Problem::new(format!("that key may not use {tool}"), "`scopewell key list` shows each key's tools")
            }
            (None, _) => Problem::new(text("/error/message").unwrap_or_default(), "try again"),
        }
    })
}
