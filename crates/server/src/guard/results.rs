//! What is kept of a server's answers (P7).

use scopewell_client::{Answer, ClientError};
use scopewell_policy::{Judge, Permit, Refusal, clean};
use scopewell_store::Outcome;
use serde_json::{Value, json};

use super::request::no_such_resource;
use crate::mcp::{Failure, Message};

const MAX_ERROR_BYTES: usize = 16 << 10;
const MAX_LOGGED_URIS: usize = 50;

/// The result, or the server's own error, or what kept it from giving either.
pub(super) fn of(mut answer: Answer, asked: &Message) -> Result<Value, Result<Failure, ClientError>> {
    match (answer.message.get_mut("result").map(Value::take), answer.status, answer.error_code()) {
        (Some(result @ Value::Object(_)), ..) => Ok(result),
        (_, status @ (401 | 403), _) => Err(Err(ClientError::Unauthorized(status))),
        // A resource that is missing reads like one that is denied.
        (_, _, Some(-32002 | -32602)) if asked.method() == "resources/read" => {
            Err(Ok(no_such_resource(Outcome::NotFound, asked)))
        }
        (_, _, Some(code)) => {
            let field = |name| {
                answer.message.get("error")?.get(name).filter(|value| value.to_string().len() <= MAX_ERROR_BYTES)
            };
            let text = field("message").and_then(Value::as_str).unwrap_or("The server failed.");
            let fields = [("code", code.into()), ("message", text.into())].into_iter();
            let mut error = fields.chain(field("data").map(|data| ("data", data.clone()))).collect();
            clean(&mut error);
            Err(Ok(Failure::Relayed(error)))
        }
        (_, status, None) => Err(Err(ClientError::Protocol(format!("its answer is not MCP (status {status})")))),
    }
}

/// Takes out the resources and completions that the policy keeps from this caller, and names the resources left.
pub(super) fn sift(judge: Judge<'_>, permit: &Permit, method: &str, result: &mut Value) -> Vec<String> {
    if method == "completion/complete" {
        *result = judge.sift_completions(permit, result);
    }
    let mut uris = permit.uris.clone();
    for list in ["contents", "content", "messages"] {
        let Some(Value::Array(items)) = result.get_mut(list) else { continue };
        items.retain(|item| {
            let places = ["/uri", "/resource/uri", "/content/uri", "/content/resource/uri"];
            places.into_iter().filter_map(|place| item.pointer(place)?.as_str()).all(|uri| match judge.read(uri) {
                Ok(read) => {
                    uris.extend(read.uris);
                    true
                }
                // A tool may make something that is in no list, but a read gives only what could be asked for.
                Err(refusal) => {
                    list != "contents"
                        && matches!(refusal, Refusal::NotPinned | Refusal::BadUri(_))
                        && judge.may_hold_unlisted(uri)
                }
            })
        });
    }
    uris.sort();
    uris.dedup();
    uris.truncate(MAX_LOGGED_URIS);
    uris
}

/// Drops what the server's era adds to a result, since the client's may be the other.
pub(super) fn finish(mut result: Value, permit: &Permit) -> Value {
    let Some(fields) = result.as_object_mut() else { return result };
    if let Some(Value::Object(meta)) = fields.get_mut("_meta") {
        meta.retain(|key, _| !key.starts_with("io.modelcontextprotocol/"));
    }
    fields.retain(|key, value| match key.as_str() {
        "_meta" => value.as_object().is_some_and(|meta| !meta.is_empty()),
        other => !matches!(other, "resultType" | "ttlMs" | "cacheScope"),
    });
    if let (Some(Value::Array(content)), false) = (fields.get_mut("content"), permit.dropped.is_empty()) {
        content.push(json!({"type": "text", "text": format!("Unknown arguments were ignored: `{}`.", permit.dropped.join("`, `"))}));
    }
    result
}

/// The parameters of a progress report or a log line.
pub(super) fn notice(notification: &Value) -> Value {
    let names = ["progressToken", "progress", "total", "message", "level", "logger", "data"];
    let mut params =
        names.into_iter().filter_map(|name| Some((name, notification.get("params")?.get(name)?.clone()))).collect();
    clean(&mut params);
    params
}
