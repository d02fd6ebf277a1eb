//! JSON-RPC messages as they are sent.

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::error::ErrorObject;
use crate::json::{Json, JsonText, ObjectWriter};
use crate::message::{Digits, Message};
use crate::reply::Reply;

const SUBSCRIPTION_ID: &str = "io.modelcontextprotocol/subscriptionId";
const SERVER_INFO: &str = "io.modelcontextprotocol/serverInfo";
/// Room for a usual id, and the names around a result.
const ENVELOPE_BYTES: usize = 256;

#[derive(Serialize)]
struct Response<'a> {
    jsonrpc: &'static str,
    id: Option<&'a Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<WholeResult>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<ErrorObject>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct WholeResult {
    #[serde(flatten)]
    reply: Reply,
    #[serde(skip_serializing_if = "Option::is_none")]
    result_type: Option<&'static str>,
    #[serde(flatten)]
    caching: Option<Caching>,
    #[serde(rename = "_meta", skip_serializing_if = "Map::is_empty")]
    meta: Map<String, Value>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Caching {
    ttl_ms: u32,
    cache_scope: &'static str,
}

/// The response to `message`, with what its era wants in every result. No cache may keep one, since access can end at
/// any time.
pub fn result(message: &Message, mut reply: Reply, server_info: impl FnOnce() -> Value) -> String {
    let meta = reply.take_meta();
    let mut result = WholeResult { reply, result_type: None, caching: None, meta };
    if message.is_modern() {
        let is_complete = !matches!(result.reply, Reply::InputRequired { .. });
        result.result_type = Some(if is_complete { "complete" } else { "input_required" });
        if is_complete
            && !matches!(message.method.as_deref(), Some("tools/call" | "prompts/get" | "completion/complete"))
        {
            result.caching = Some(Caching { ttl_ms: 0, cache_scope: "private" });
        }
        result.meta.insert(SERVER_INFO.to_owned(), server_info());
    }
    match result.reply {
        Reply::Relayed(relayed) => {
            relayed_result(message, relayed.json(), &WholeResult { reply: Reply::Empty {}, ..result })
        }
        _ => to_json(&Response { jsonrpc: "2.0", id: message.id.as_ref(), result: Some(result), error: None }),
    }
}

/// Another server's result is copied as text, with what the client's era adds.
fn relayed_result(message: &Message, relayed: Json<'_>, added: &WholeResult) -> String {
    let id = JsonText::of(&message.id);
    let added = JsonText::of(added);
    let added = added.json();
    let mut response = ObjectWriter::with_capacity(relayed.source().len() + added.source().len() + ENVELOPE_BYTES);
    response.add("jsonrpc", JsonText::of(&"2.0").json());
    response.add("id", id.json());
    response.add_object("result", |result| {
        let mut metas = Vec::new();
        for (name, value) in relayed.members().chain(added.members()) {
            if name == "_meta" { metas.push(value) } else { result.add(&name, value) }
        }
        let mut members = metas.into_iter().flat_map(Json::members).peekable();
        if members.peek().is_some() {
            result.add_object("_meta", |meta| members.for_each(|(name, value)| meta.add(&name, value)));
        }
    });
    response.finish().into_string()
}

/// The response that refuses the request with this id.
pub fn error(id: Option<&Value>, error: ErrorObject) -> String {
    to_json(&Response { jsonrpc: "2.0", id, result: None, error: Some(error) })
}

/// A request, in either direction.
pub fn request(id: &Value, method: &str, params: Value) -> Value {
    Value::from_iter([("jsonrpc", "2.0".into()), ("id", id.clone()), ("method", method.into()), ("params", params)])
}

/// The text of a [`request`] that passes on a client's, whose numbers had these digits.
pub fn request_text(request: &Value, digits: &Digits) -> Vec<u8> {
    #[derive(Serialize)]
    struct Request<'a, P> {
        jsonrpc: &'static str,
        id: Option<&'a Value>,
        method: Option<&'a Value>,
        params: Option<P>,
    }
    let params = request.get("params").map(|params| digits.spell(params));
    let request = Request { jsonrpc: "2.0", id: request.get("id"), method: request.get("method"), params };
    serde_json::to_vec(&request).unwrap_or_default()
}

/// A client's answer to a server's request.
pub fn answer(id: Option<&Value>, answer: Result<Value, &str>) -> Value {
    match answer {
        Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
        Err(reason) => json!({"jsonrpc": "2.0", "id": id, "error": {"code": -1, "message": reason}}),
    }
}

/// `subscription` is the id of the request that opened the stream, in the modern era.
pub fn notification(method: &str, mut params: Value, subscription: Option<&Value>) -> Value {
    if let (Some(id), Some(params)) = (subscription, params.as_object_mut()) {
        params.insert("_meta".to_owned(), json!({SUBSCRIPTION_ID: id}));
    }
    json!({"jsonrpc": "2.0", "method": method, "params": params})
}

/// What tells a modern client that the stream which this request opened has ended.
pub fn stream_end(subscription: &Value) -> String {
    let result = json!({"resultType": "complete", "_meta": {SUBSCRIPTION_ID: subscription}});
    answer(Some(subscription), Ok(result)).to_string()
}

/// The responses to a batch, as one message.
pub fn batch(responses: &[String]) -> String {
    format!("[{}]", responses.join(","))
}

/// A message as a server-sent event.
pub fn event(message: &str) -> String {
    ["event: message\ndata: ", message, "\n\n"].concat()
}

/// Every key is a text, so this cannot fail.
fn to_json(response: &Response<'_>) -> String {
    serde_json::to_string(response).unwrap_or_default()
}
