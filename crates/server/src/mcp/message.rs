//! JSON-RPC: one message in, at most one out.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::Failure;
use super::revision::{self, Era, Mirrors};
use crate::Outgoing;

pub(crate) const MAX_MESSAGE_BYTES: usize = 1 << 20;
const MAX_ID_BYTES: usize = 256;

const SUBSCRIPTION_ID: &str = "io.modelcontextprotocol/subscriptionId";
pub(crate) const OPEN_STREAM: &str = "session/listen";
pub(crate) const END_SESSION: &str = "session/end";

#[derive(Clone, Copy)]
pub(crate) enum Body<'a> {
    Message(&'a [u8]),
    OpenStream,
    EndSession,
}

/// As much of a message as could be read, so that even a refusal has its id and its place in the log.
pub(crate) struct Message {
    pub(crate) id: Option<Value>,
    /// It stands for HTTP's GET or DELETE, and its method is a name that no client can send.
    pub(crate) is_about_session: bool,
    pub(super) method: Option<String>,
    /// The result, if it answers a question of the server's. An error counts as null.
    pub(crate) response: Option<Value>,
    pub(crate) params: Map<String, Value>,
    pub(crate) era: Result<Era, Failure>,
}

#[derive(Serialize)]
struct Response<'a> {
    jsonrpc: &'static str,
    id: Option<&'a Value>,
    #[serde(flatten)]
    payload: Payload,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Payload {
    Result(Value),
    Error(Value),
}

impl Message {
    pub(crate) fn read(body: Result<Body<'_>, Failure>, mirrors: Option<&Mirrors>) -> Self {
        let mut message = Self {
            id: None,
            is_about_session: false,
            method: None,
            response: None,
            params: Map::new(),
            era: Ok(Era::Legacy),
        };
        let filled = body.and_then(|body| match body {
            Body::Message(bytes) => message.fill(bytes),
            Body::OpenStream | Body::EndSession => {
                message.method =
                    Some(if matches!(body, Body::OpenStream) { OPEN_STREAM } else { END_SESSION }.to_owned());
                message.is_about_session = true;
                // The modern era has neither.
                if mirrors.is_some_and(|mirrors| mirrors.revision.iter().any(|named| named == revision::MODERN)) {
                    Err(Failure::NotPost)
                } else {
                    Ok(())
                }
            }
        });
        message.era = filled.and_then(|()| revision::era_of(&message, mirrors));
        message
    }

    fn fill(&mut self, body: &[u8]) -> Result<(), Failure> {
        let mut fields = match serde_json::from_slice(body).map_err(|error| Failure::NotJson(error.to_string()))? {
            Value::Object(fields) => fields,
            _ => return Err(Failure::NotJsonRpc("send one object, not a batch or a bare value")),
        };
        self.id = match fields.remove("id") {
            Some(id) if !(id.is_i64() || id.is_u64() || id.as_str().is_some_and(|id| id.len() <= MAX_ID_BYTES)) => {
                return Err(Failure::NotJsonRpc("`id` must be an integer or a string of at most 256 bytes"));
            }
            id => id,
        };
        if fields.get("jsonrpc").and_then(Value::as_str) != Some("2.0") {
            return Err(Failure::NotJsonRpc("`jsonrpc` must be \"2.0\""));
        }
        if self.id.is_some()
            && !fields.contains_key("method")
            && ["result", "error"].iter().any(|key| fields.contains_key(*key))
        {
            self.response = Some(fields.remove("result").unwrap_or_default());
            return Ok(());
        }
        let Some(Value::String(method)) = fields.remove("method") else {
            return Err(Failure::NotJsonRpc("`method` must be a string"));
        };
        self.method = Some(method);
        match fields.remove("params") {
            Some(Value::Object(params)) => self.params = params,
            None | Some(Value::Null) => {}
            Some(_) => return Err(Failure::NotJsonRpc("`params` must be an object")),
        }
        Ok(())
    }

    pub(crate) fn expects_no_reply(&self) -> bool {
        self.response.is_some() || self.id.is_none() && self.method.is_some() && !self.is_about_session
    }

    /// Whether a message that expects no reply is a notification or a response.
    pub(crate) fn check_notice(&self) -> Result<(), Failure> {
        let is_one = self.response.is_some() || self.method().starts_with("notifications/");
        if is_one { Ok(()) } else { Err(Failure::NotJsonRpc("a request needs an `id`")) }
    }

    pub(crate) fn method(&self) -> &str {
        self.method.as_deref().unwrap_or_default()
    }

    pub(crate) fn meta(&self, key: &str) -> Option<&Value> {
        self.params.get("_meta")?.get(key)
    }

    pub(crate) fn opens_stream(&self) -> bool {
        matches!(self.method.as_deref(), Some("subscriptions/listen" | OPEN_STREAM))
    }

    pub(crate) fn may_have_session(&self) -> bool {
        self.era == Ok(Era::Legacy) && self.method.as_deref() != Some("initialize")
    }

    pub(crate) fn text(&self, name: &str) -> Option<&str> {
        self.params.get(name)?.as_str()
    }

    pub(crate) fn reply(&self, answer: Result<Value, Failure>) -> Outgoing {
        self.reply_as(None, answer)
    }

    /// `server` is the identity of a guarded server.
    pub(crate) fn reply_as(&self, server: Option<Value>, answer: Result<Value, Failure>) -> Outgoing {
        let era = self.era.clone().unwrap_or(Era::Legacy);
        let answers_notification = self.expects_no_reply();
        let (status, payload, header) = match answer {
            Ok(_) if answers_notification => {
                return Outgoing { status: 202, answers_notification, ..Outgoing::default() };
            }
            Ok(_) if self.is_about_session => return Outgoing { status: 204, ..Outgoing::default() },
            Ok(result) => (200, Payload::Result(self.complete(result, era, server)), None),
            // A model can read a tool's result, and mend its call.
            Err(Failure::Refused(_, _, text)) if self.method() == "tools/call" => {
                let result = json!({"content": [{"type": "text", "text": text}], "isError": true});
                (200, Payload::Result(self.complete(result, era, server)), None)
            }
            Err(failure) => {
                let wire = failure.to_wire(era);
                (
                    if answers_notification { wire.status.max(400) } else { wire.status },
                    Payload::Error(wire.error),
                    wire.header,
                )
            }
        };
        let body = serde_json::to_string(&Response { jsonrpc: "2.0", id: self.id.as_ref(), payload }).ok();
        Outgoing { status, body, header, answers_notification, ..Outgoing::default() }
    }

    /// Adds what the modern era wants in every result. No cache may keep one, since access can end at any time.
    fn complete(&self, mut result: Value, era: Era, server: Option<Value>) -> Value {
        if let (Era::Modern, Some(fields)) = (era, result.as_object_mut()) {
            let is_complete = *fields.entry("resultType").or_insert("complete".into()) == "complete";
            if is_complete
                && !matches!(self.method.as_deref(), Some("tools/call" | "prompts/get" | "completion/complete"))
            {
                fields.extend([("ttlMs".to_owned(), 0.into()), ("cacheScope".to_owned(), "private".into())]);
            }
            if let Value::Object(meta) = fields.entry("_meta").or_insert_with(|| json!({})) {
                meta.insert("io.modelcontextprotocol/serverInfo".to_owned(), server.unwrap_or_else(super::server_info));
            }
        }
        result
    }
}

/// `subscription` is the id of the request that opened the stream, in the modern era.
pub(crate) fn notification(method: &str, mut params: Value, subscription: Option<&Value>) -> String {
    if let (Some(id), Some(params)) = (subscription, params.as_object_mut()) {
        params.insert("_meta".to_owned(), json!({SUBSCRIPTION_ID: id}));
    }
    json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string()
}

pub(crate) fn farewell(subscription: &Value) -> String {
    json!({"jsonrpc": "2.0", "id": subscription, "result": {"resultType": "complete", "_meta": {SUBSCRIPTION_ID: subscription}}}).to_string()
}
