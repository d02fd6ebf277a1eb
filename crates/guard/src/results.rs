//! What a client is told of the policy's refusals and of a server's answers (P7).

use std::collections::BTreeSet;

use scopewell_client::{ClientError, Received};
use scopewell_gate::Failure;
use scopewell_mcp::{ErrorObject, Json, JsonText, MAX_PARSED_VALUES, ObjectWriter, Query};
use scopewell_policy::{Judge, Permit, Refusal, clean, clean_json};
use scopewell_store::Outcome;
use serde_json::{Value, json};

use crate::inspection::Inspection;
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
        Err(Refusal::Changed | Refusal::NoRule | Refusal::Denied(_)) => Outcome::Denied,
    };
    Err(Failure::missing(query, outcome))
}

/// How one trip to the server ended.
pub(crate) struct Response {
    pub(crate) status: u16,
    pub(crate) message: Option<Received>,
}

/// A result that the server has given.
pub(crate) enum Given {
    /// Cleaned, and not yet sifted.
    Complete(JsonText),
    InputRequired(Value),
}

/// A result as one caller may have it.
pub(crate) struct Sifted {
    pub(crate) result: JsonText,
    /// The resources that it gives.
    pub(crate) uris: Vec<String>,
    pub(crate) is_error: bool,
}

/// The result, or the server's own error, or what kept it from giving either.
pub(crate) fn of(
    response: &Response,
    asked: &Query,
    links: &Links,
    inspection: &mut Inspection,
) -> Result<Given, Failure> {
    let broken = |cause: String| links.failure(&ClientError::Protocol(cause));
    let [result, error] =
        response.message.as_ref().map(|message| message.json().get_each(["result", "error"])).unwrap_or_default();
    if let Some(result) = result.filter(|result| result.is_object()) {
        if result.get("resultType").and_then(Json::as_text).is_some_and(|kind| kind == "input_required") {
            let too_large = || broken(format!("its questions have more than {MAX_PARSED_VALUES} names and values"));
            let mut result = result.to_small_value().ok_or_else(too_large)?;
            inspection.redact(&mut result);
            return Ok(Given::InputRequired(result));
        }
        let unreadable = || broken("its result nests too deeply, or has a text that is not Unicode".to_owned());
        return inspection.inspect(clean_json(result).ok_or_else(unreadable)?).map(Given::Complete);
    }
    let [code, message, data] = error.map(|error| error.get_each(["code", "message", "data"])).unwrap_or_default();
    Err(match (response.status, code.and_then(|code| code.source().parse().ok()), asked) {
        (status @ (401 | 403), ..) => links.failure(&ClientError::Unauthorized(status)),
        (_, Some(-32002 | -32602), Query::Read(uri)) => Failure::NoSuchResource(Outcome::NotFound, uri.clone()),
        (_, Some(code), _) => {
            let short = |field: Option<Json<'_>>| {
                let text = clean_json(field?).filter(|text| text.json().source().len() <= MAX_ERROR_BYTES)?;
                let mut value = text.json().to_value()?;
                inspection.redact(&mut value);
                Some(value)
            };
            let message = short(message);
            let message = message.as_ref().and_then(Value::as_str).unwrap_or("The server failed.").to_owned();
            Failure::Relayed(ErrorObject { code, message, data: short(data) })
        }
        (status, None, _) => broken(format!("its answer is not MCP (status {status})")),
    })
}

/// `given` must have been cleaned, so that it has no name twice and none in disguise.
pub(crate) fn sift(judge: Judge<'_>, permit: &Permit, given: Json<'_>) -> Sifted {
    let mut uris: BTreeSet<_> = permit.uris().iter().cloned().collect();
    if permit.method() == "completion/complete" {
        let result = JsonText::of(&judge.sift_completions(permit, given));
        return Sifted { result, uris: uris.into_iter().take(MAX_LOGGED_URIS).collect(), is_error: false };
    }
    let ignored = (!permit.dropped().is_empty()).then(|| {
        let text = format!("Unknown arguments were ignored: `{}`.", permit.dropped().join("`, `"));
        JsonText::of(&json!({"type": "text", "text": text}))
    });
    let ignored = ignored.as_ref().map(JsonText::json);

    let mut is_error = false;
    let mut result =
        ObjectWriter::with_capacity(given.source().len() + ignored.map_or(0, |note| note.source().len() + 1));
    for (name, value) in given.members() {
        is_error |= name == "isError" && value.source() == "true";
        match &*name {
            // What the server's era adds is dropped, since the client's may be the other.
            "resultType" | "ttlMs" | "cacheScope" => {}
            "_meta" => result.add_object("_meta", |meta| {
                for (name, value) in value.members().filter(|(name, _)| !name.starts_with("io.modelcontextprotocol/")) {
                    meta.add(&name, value);
                }
            }),
            list @ ("contents" | "content" | "messages") if value.is_array() => {
                let kept = value.items().filter(|item| may_have(judge, list, *item, &mut uris));
                result.add_array(list, kept.chain(ignored.filter(|_| list == "content")));
            }
            _ => result.add(&name, value),
        }
    }
    Sifted { result: result.finish(), uris: uris.into_iter().take(MAX_LOGGED_URIS).collect(), is_error }
}

/// Whether the caller may have each resource that an item of `list` names. The first of them are added to `uris`.
fn may_have(judge: Judge<'_>, list: &str, item: Json<'_>, uris: &mut BTreeSet<String>) -> bool {
    let [uri, resource, content] = item.get_each(["uri", "resource", "content"]);
    let [inner_uri, inner_resource] = content.map(|content| content.get_each(["uri", "resource"])).unwrap_or_default();
    let [embedded, inner_embedded] = [resource, inner_resource].map(|resource| resource?.get("uri"));
    for uri in [uri, embedded, inner_uri, inner_embedded].into_iter().flatten().filter_map(Json::as_text) {
        match judge.read(&uri) {
            Ok(read) => uris.extend(read.uris().iter().cloned()),
            // A tool may make something that is in no list, but a read gives only what could be asked for.
            Err(Refusal::NotPinned | Refusal::BadUri(_)) if list != "contents" && judge.may_hold_unlisted(&uri) => {}
            Err(_) => return false,
        }
        while uris.len() > MAX_LOGGED_URIS {
            uris.pop_last();
        }
    }
    true
}

/// The parameters of a progress report or a log line.
pub(crate) fn notice(notification: &Value) -> Value {
    let names = ["progressToken", "progress", "total", "message", "level", "logger", "data"];
    let mut params =
        names.into_iter().filter_map(|name| Some((name, notification.get("params")?.get(name)?.clone()))).collect();
    clean(&mut params);
    params
}
