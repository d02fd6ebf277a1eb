//! What a client is told of the policy's refusals and of a server's answers (P7).

use scopewell_client::{Answer, ClientError};
use scopewell_gate::Failure;
use scopewell_mcp::{ErrorObject, Query};
use scopewell_policy::{Judge, Permit, Refusal, clean};
use scopewell_store::Outcome;
use serde_json::{Map, Value, json};

use crate::links::Links;

const MAX_ERROR_BYTES: usize = 16 << 10;
const MAX_LOGGED_URIS: usize = 50;

/// What is denied reads like what is missing.
pub(crate) fn permit(judge: Judge<'_>, query: &Query) -> Result<Permit, Failure> {
    let outcome = match judge.request(query) {
        Ok(permit) => return Ok(permit),
        Err(Refusal::Forbidden(text)) => {
            return Err(Failure::Refused(Outcome::Denied, "policy", format!("Refused: {text}.")));
        }
        Err(Refusal::Invalid(text)) => return Err(Failure::invalid(format!("Invalid arguments: {text}."))),
        Err(Refusal::NotPinned | Refusal::BadUri(_)) => Outcome::NotFound,
        Err(Refusal::Changed | Refusal::NoRule) => Outcome::Denied,
    };
    Err(match query {
        Query::CallTool(_) => Failure::UnknownTool(outcome),
        Query::GetPrompt(_) => Failure::UnknownPrompt(outcome),
        Query::Read(uri) => Failure::NoSuchResource(outcome, uri.clone()),
        Query::List { .. } | Query::Complete(_) => Failure::NoSuchResource(outcome, String::new()),
    })
}

/// The result, or the server's own error, or what kept it from giving either.
pub(crate) fn of(mut answer: Answer, asked: &Query, links: &Links) -> Result<Value, Failure> {
    if let Some(result @ Value::Object(_)) = answer.message.get_mut("result") {
        return Ok(result.take());
    }
    Err(match (answer.status, answer.error_code(), asked) {
        (status @ (401 | 403), ..) => links.failure(&ClientError::Unauthorized(status)),
        (_, Some(-32002 | -32602), Query::Read(uri)) => Failure::NoSuchResource(Outcome::NotFound, uri.clone()),
        (_, Some(code), _) => {
            clean(&mut answer.message);
            let field = |name| {
                answer.message.get("error")?.get(name).filter(|value| value.to_string().len() <= MAX_ERROR_BYTES)
            };
            let message = field("message").and_then(Value::as_str).unwrap_or("The server failed.").to_owned();
            Failure::Relayed(ErrorObject { code, message, data: field("data").cloned() })
        }
        (status, None, _) => links.failure(&ClientError::Protocol(format!("its answer is not MCP (status {status})"))),
    })
}

/// A result as this caller may have it, and the resources that it gives.
pub(crate) fn sift(judge: Judge<'_>, permit: &Permit, mut result: Value) -> (Map<String, Value>, Vec<String>) {
    if permit.method() == "completion/complete" {
        result = judge.sift_completions(permit, &result);
    }
    let mut result = if let Value::Object(fields) = result { fields } else { Map::new() };
    let mut uris = permit.uris().to_vec();
    for list in ["contents", "content", "messages"] {
        let Some(Value::Array(items)) = result.get_mut(list) else { continue };
        items.retain(|item| {
            let places = ["/uri", "/resource/uri", "/content/uri", "/content/resource/uri"];
            places.into_iter().filter_map(|place| item.pointer(place)?.as_str()).all(|uri| match judge.read(uri) {
                Ok(read) => {
                    uris.extend_from_slice(read.uris());
                    true
                }
                // A tool may make something that is in no list, but a read gives only what could be asked for.
                Err(Refusal::NotPinned | Refusal::BadUri(_)) => list != "contents" && judge.may_hold_unlisted(uri),
                Err(_) => false,
            })
        });
    }
    uris.sort();
    uris.dedup();
    uris.truncate(MAX_LOGGED_URIS);

    // What the server's era adds is dropped, since the client's may be the other.
    result.retain(|key, _| !matches!(key.as_str(), "resultType" | "ttlMs" | "cacheScope"));
    if let Some(Value::Object(meta)) = result.get_mut("_meta") {
        meta.retain(|key, _| !key.starts_with("io.modelcontextprotocol/"));
    }
    if let Some(Value::Array(content)) = result.get_mut("content")
        && !permit.dropped().is_empty()
    {
        let text = format!("Unknown arguments were ignored: `{}`.", permit.dropped().join("`, `"));
        content.push(json!({"type": "text", "text": text}));
    }
    (result, uris)
}

/// The parameters of a progress report or a log line.
pub(crate) fn notice(notification: &Value) -> Value {
    let names = ["progressToken", "progress", "total", "message", "level", "logger", "data"];
    let mut params =
        names.into_iter().filter_map(|name| Some((name, notification.get("params")?.get(name)?.clone()))).collect();
    clean(&mut params);
    params
}
