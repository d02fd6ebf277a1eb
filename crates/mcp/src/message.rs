//! Reading one JSON-RPC message of a client's.

mod counting;
mod digits;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

pub use self::digits::Digits;
use crate::client_profile::{ClientProfile, LogLevel};
use crate::error::ProtocolError;
use crate::headers::{MirroredHeaders, REVISION_HEADER, TRACE_FIELDS};
use crate::json::mending;
use crate::request::Request;
use crate::revision::{
    CAPABILITIES_KEY, CLIENT_INFO_KEY, Era, LOG_LEVEL_KEY, LegacyRevision, MODERN, Transport, VERSION_KEY,
};

/// The most that a client may send at once.
pub const MAX_MESSAGE_BYTES: usize = 1 << 20;
const MAX_ID_BYTES: usize = 256;
const MAX_TRACE_BYTES: usize = 512;

/// What a transport received.
#[derive(Clone, Copy)]
pub enum Body<'a> {
    Message(&'a [u8]),
    OpenSessionStream,
    EndSession,
}

/// All of a message but what it asks for. It has as much as could be read, so that even a refusal has its id.
#[derive(Debug, Default)]
pub struct Message {
    pub transport: Transport,
    /// It came in one array with others.
    pub is_in_batch: bool,
    pub id: Option<Value>,
    /// As the client wrote it, if it did.
    pub method: Option<String>,
    /// It is a notification or a response.
    pub expects_no_reply: bool,
    /// `None` if the message is not sound in any.
    pub era: Option<Era>,
    pub meta: Meta,
    /// How its numbers are written, for passing them on.
    pub digits: Digits,
    /// A modern client's `requestState`, when it comes back with answers.
    pub request_state: Option<Value>,
    /// Those answers, by the key of each question.
    pub input_responses: Map<String, Value>,
    /// What a message that is not sound seems to ask for. It is for the log, and never to be served.
    pub refused: Option<Box<Request>>,
}

/// What is understood of `_meta`. The rest is dropped.
#[derive(Debug, Default)]
pub struct Meta {
    /// Only the modern era says this in each request.
    pub client: ClientProfile,
    pub progress_token: Option<Value>,
    /// The message's own trace context, or else that of its HTTP request.
    pub trace: Vec<(&'static str, String)>,
}

impl Message {
    /// A parsed value takes hundreds of bytes, however short it is. No request for pages has a tenth of this many.
    pub const FEW_VALUES: usize = 2000;
    /// For a known caller's arguments to another server, or to an operation.
    pub const MANY_VALUES: usize = 25_000;

    /// Whether the JSON has more than `most` values, at any depth. It keeps none of them, and stops at that many.
    pub fn has_more_values(json: &[u8], most: usize) -> bool {
        if json.len() <= most {
            return false;
        }
        // Counting stops at the first fault, and reading goes on past one that can be mended.
        counting::exceeds(json, most)
            .unwrap_or_else(|_| counting::exceeds(mended(json).as_bytes(), most).unwrap_or(false))
    }

    /// Fills in the id alone, for the refusal of a message that is too much to read.
    pub fn read_id(&mut self, json: &[u8]) {
        #[derive(Deserialize)]
        struct Head<'a> {
            #[serde(borrow)]
            id: &'a RawValue,
        }
        let head = serde_json::from_slice::<Head<'_>>(json).ok().filter(|head| head.id.get().len() <= MAX_ID_BYTES);
        self.id = head.and_then(|head| serde_json::from_str(head.id.get()).ok()).filter(is_id);
    }

    /// Fills in this message from `body`, and returns what it asks for.
    pub fn read(&mut self, body: Body<'_>, headers: Option<&MirroredHeaders>) -> Result<Request, ProtocolError> {
        let about_session = match body {
            Body::Message(bytes) => return self.read_json(bytes, headers),
            Body::OpenSessionStream => Request::OpenSessionStream,
            Body::EndSession => Request::EndSession,
        };
        // The modern era has neither.
        if headers.is_some_and(|headers| headers.all(REVISION_HEADER).any(|named| named == MODERN.as_bytes())) {
            return Err(ProtocolError::NotPost);
        }
        self.era = Some(self.era_of(&Map::new(), headers)?);
        Ok(about_session)
    }

    /// Whether it is sound in the modern era.
    pub fn is_modern(&self) -> bool {
        self.era == Some(Era::Modern)
    }

    fn read_json(&mut self, bytes: &[u8], headers: Option<&MirroredHeaders>) -> Result<Request, ProtocolError> {
        let whole = match serde_json::from_slice(bytes) {
            Ok(whole) => whole,
            Err(error) => self.read_mended(bytes).ok_or_else(|| ProtocolError::NotJson(error.to_string()))?,
        };
        self.digits = Digits::of(&whole, bytes);
        let mut fields = match whole {
            Value::Object(fields) => fields,
            Value::Array(_) => return Err(ProtocolError::UNFIT_BATCH),
            _ => return Err(ProtocolError::NotJsonRpc("send one object, not a bare value")),
        };
        if let Some(id) = fields.remove("id") {
            if !is_id(&id) {
                return Err(ProtocolError::NotJsonRpc("`id` must be an integer or a string of at most 256 bytes"));
            }
            self.id = Some(id);
        }
        if fields.get("jsonrpc").and_then(Value::as_str) != Some("2.0") {
            return Err(ProtocolError::NotJsonRpc("`jsonrpc` must be \"2.0\""));
        }
        let method = match fields.remove("method") {
            Some(Value::String(method)) => method,
            None if self.id.is_some() && (fields.contains_key("result") || fields.contains_key("error")) => {
                self.expects_no_reply = true;
                self.era = Some(self.era_of(&Map::new(), headers)?);
                return Ok(Request::Response(fields.remove("result").unwrap_or_default()));
            }
            _ => return Err(ProtocolError::NotJsonRpc("`method` must be a string")),
        };
        self.method = Some(method.clone());
        self.expects_no_reply = self.id.is_none();
        let mut params = match fields.remove("params") {
            Some(Value::Object(params)) => params,
            None | Some(Value::Null) => Map::new(),
            Some(_) => return Err(ProtocolError::NotJsonRpc("`params` must be an object")),
        };
        let request = self.read_params(&method, &mut params, headers);
        if request.is_err() {
            self.refused = Request::parse(&method, Era::Legacy, self.transport, &mut params).ok().map(Box::new);
        }
        request
    }

    /// Null in the place of `NaN` would be another request. So that is refused, with its id, so that its client hears.
    fn read_mended(&mut self, bytes: &[u8]) -> Option<Value> {
        let text = mended(bytes);
        let whole = serde_json::from_str(&text).ok().filter(Value::is_object);
        if whole.is_none() {
            self.read_id(mending::without_nan(&text).as_bytes());
        }
        whole
    }

    fn read_params(
        &mut self,
        method: &str,
        params: &mut Map<String, Value>,
        headers: Option<&MirroredHeaders>,
    ) -> Result<Request, ProtocolError> {
        let era = self.era_of(params, headers)?;
        self.era = Some(era);
        if self.is_in_batch && (era == Era::Modern || method == "initialize") {
            return Err(ProtocolError::NOT_IN_BATCH);
        }
        self.meta = Meta::read(params.get("_meta").unwrap_or(&Value::Null), headers);
        let in_header = headers.and_then(|headers| headers.first(REVISION_HEADER));
        self.meta.client.revision = in_header.and_then(|name| LegacyRevision::named(&name, self.transport));
        if era == Era::Modern {
            self.request_state = params.remove("requestState");
            if let Some(Value::Object(answers)) = params.remove("inputResponses") {
                self.input_responses = answers;
            }
        }
        match params.remove("requestId") {
            _ if self.id.is_some() => Request::parse(method, era, self.transport, params),
            Some(id) if method == "notifications/cancelled" => Ok(Request::Cancel(id)),
            _ if method.starts_with("notifications/") => Ok(Request::Notification),
            _ => Err(ProtocolError::NotJsonRpc("a request needs an `id`")),
        }
    }

    /// It also checks that the headers agree with the body.
    fn era_of(&self, params: &Map<String, Value>, headers: Option<&MirroredHeaders>) -> Result<Era, ProtocolError> {
        let meta = |key| params.get("_meta")?.get(key);
        let method = self.method.as_deref().unwrap_or_default();
        let in_body = meta(VERSION_KEY).and_then(Value::as_str);
        if let (Some(headers), Some(in_body)) = (headers, in_body) {
            headers.agree(REVISION_HEADER, in_body, true)?;
        }
        let in_header = headers.and_then(|headers| headers.first(REVISION_HEADER));
        let era = match in_body.or(in_header.as_deref()) {
            Some(MODERN) => Era::Modern,
            None if method == "server/discover" => Era::Modern,
            Some(revision)
                if LegacyRevision::named(revision, self.transport).is_none()
                    && (in_body.is_some() || method != "initialize") =>
            {
                return Err(ProtocolError::UnsupportedRevision(revision.chars().take(64).collect()));
            }
            _ => Era::Legacy,
        };

        let is_modern_request = era == Era::Modern && !self.expects_no_reply;
        if is_modern_request && in_body.is_none() {
            return Err(ProtocolError::MissingMeta(VERSION_KEY));
        }
        if is_modern_request && !meta(CAPABILITIES_KEY).is_some_and(Value::is_object) {
            return Err(ProtocolError::MissingMeta(CAPABILITIES_KEY));
        }
        if let Some(headers) = headers {
            headers.agree("Mcp-Method", method, is_modern_request)?;
            let name = match method {
                "tools/call" | "prompts/get" => params.get("name"),
                "resources/read" => params.get("uri"),
                _ => None,
            };
            if let Some(name) = name.and_then(Value::as_str) {
                headers.agree("Mcp-Name", name, is_modern_request)?;
            }
        }
        Ok(era)
    }
}

/// With U+FFFD for what is not Unicode, and with numbers that a value can hold.
fn mended(json: &[u8]) -> String {
    mending::within_range(&mending::as_unicode(json.to_vec()))
}

fn is_id(id: &Value) -> bool {
    id.is_i64() || id.is_u64() || id.as_str().is_some_and(|id| id.len() <= MAX_ID_BYTES)
}

impl Meta {
    fn read(meta: &Value, headers: Option<&MirroredHeaders>) -> Self {
        let has_own_trace = TRACE_FIELDS.iter().any(|name| meta.get(name).is_some_and(Value::is_string));
        let mut trace = Vec::new();
        for name in TRACE_FIELDS {
            let value = match headers {
                Some(headers) if !has_own_trace => headers.first(name),
                _ => meta.get(name).and_then(Value::as_str).map(str::to_owned),
            };
            if let Some(value) = value.filter(|value| value.len() <= MAX_TRACE_BYTES) {
                trace.push((name, value));
            }
        }
        let log_level = LogLevel::named(meta.get(LOG_LEVEL_KEY));
        let client = ClientProfile::declaring(meta.get(CAPABILITIES_KEY), meta.get(CLIENT_INFO_KEY), log_level);
        Self { client, progress_token: meta.get("progressToken").cloned(), trace }
    }
}
