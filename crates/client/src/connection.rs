//! One conversation with a server: its era, its session and its requests' ids.

mod opening;

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use scopewell_egress::http::{HeaderMap, HeaderName, HeaderValue, Method};
use scopewell_mcp::{Digits, Era, LEGACY, MODERN, SESSION_HEADER, framing, header_value};
use serde_json::{Map, Value, json};

use crate::child::Child;
use crate::resumption::Resumption;
use crate::routes::{Routes, UNSOLICITED};
use crate::sse::{self, SseSession};
use crate::{Answer, Call, ClientError, Endpoint, Program};

/// For a message that has no response.
const TELLING_TIME: Duration = Duration::from_secs(8);
const REVISION_HEADER: HeaderName = HeaderName::from_static("mcp-protocol-version");

/// A request on its way. It borrows nothing.
pub type Starting = std::pin::Pin<Box<dyn Future<Output = Result<Call, ClientError>> + Send>>;

#[derive(Clone)]
pub enum Target {
    Http(Endpoint),
    /// With the most bytes that one of its messages may have.
    Command(Program, usize),
}

enum Wire {
    Http(Endpoint),
    Sse(Box<Endpoint>, SseSession),
    Child(Child),
}

pub struct Connection {
    wire: Wire,
    pub era: Era,
    revision: String,
    pub session: Option<HeaderValue>,
    /// What the client can do for the server.
    capabilities: Value,
    /// What the server said of itself, in the shape of the older era's `initialize` result.
    pub hello: Value,
    next_id: AtomicU64,
}

impl Connection {
    /// Nothing is sent yet. Its requests follow no redirect, so a probe sees each answer as it comes.
    pub fn unopened(target: &Target, era: Era, capabilities: Value) -> Result<Self, ClientError> {
        let wire = match target {
            Target::Http(endpoint) => Wire::Http(endpoint.clone()),
            Target::Command(program, max_bytes) => Wire::Child(Child::start(program, *max_bytes)?),
        };
        Ok(Self::on(wire, era, capabilities))
    }

    /// The same on the HTTP+SSE transport, whose stream is opened. The inner error is what the server gave instead.
    pub async fn unopened_on_sse(
        endpoint: &Endpoint,
        capabilities: Value,
        headers: &HeaderMap,
        within: Duration,
    ) -> Result<Result<Self, Answer>, ClientError> {
        let opening = tokio::time::timeout(within, SseSession::open(endpoint, headers));
        let session = opening.await.map_err(|_| ClientError::TooSlow(within.as_secs()))??;
        Ok(session.map(|session| Self::on(Wire::Sse(endpoint.clone().into(), session), Era::Legacy, capabilities)))
    }

    fn on(wire: Wire, era: Era, capabilities: Value) -> Self {
        let revision = newest_revision(era).to_owned();
        Self { wire, era, revision, session: None, capabilities, hello: Value::Null, next_id: AtomicU64::new(1) }
    }

    /// Makes its era's handshake, and tries no other.
    pub async fn greet(&mut self, headers: &HeaderMap, within: Duration) -> Result<(), ClientError> {
        let answer = self.send_greeting(headers, within).await?;
        self.finish_greeting(answer, headers).await
    }

    async fn send_greeting(&self, headers: &HeaderMap, within: Duration) -> Result<Answer, ClientError> {
        if self.era == Era::Modern {
            return self.request("server/discover", json!({}), headers, within).await;
        }
        let params = json!({"protocolVersion": LEGACY, "capabilities": self.capabilities, "clientInfo": client_info()});
        self.request("initialize", params, headers, within).await
    }

    async fn finish_greeting(&mut self, answer: Answer, headers: &HeaderMap) -> Result<(), ClientError> {
        if self.era == Era::Modern {
            let found = answer.into_result("server/discover")?;
            let is_modern = found
                .get("supportedVersions")
                .and_then(Value::as_array)
                .is_some_and(|revisions| revisions.contains(&MODERN.into()));
            self.hello = as_initialize_result(found);
            return if is_modern { Ok(()) } else { Err(ClientError::Protocol(format!("it does not speak {MODERN}"))) };
        }
        self.session = answer.headers.get(SESSION_HEADER).cloned();
        self.hello = answer.into_result("initialize")?;
        self.hello.get("protocolVersion").and_then(Value::as_str).unwrap_or(LEGACY).clone_into(&mut self.revision);
        self.tell(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}), headers).await
    }

    /// False once a child or an HTTP+SSE stream has ended.
    pub fn is_alive(&self) -> bool {
        match &self.wire {
            Wire::Http(_) => true,
            Wire::Sse(_, SseSession { routes, .. }) | Wire::Child(Child { routes, .. }) => routes.is_open(),
        }
    }

    /// Where the server was found, after any redirect.
    pub fn url(&self) -> Option<&url::Url> {
        match &self.wire {
            Wire::Http(endpoint) => Some(&endpoint.url),
            Wire::Sse(endpoint, _) => Some(&endpoint.url),
            Wire::Child(_) => None,
        }
    }

    /// Whether it is on the HTTP+SSE transport.
    pub fn is_sse(&self) -> bool {
        matches!(self.wire, Wire::Sse(..))
    }

    pub fn is_process(&self) -> bool {
        matches!(self.wire, Wire::Child(_))
    }

    /// Whether it is to a process that a signal has suspended.
    pub fn is_stopped(&self) -> bool {
        matches!(&self.wire, Wire::Child(child) if child.is_stopped())
    }

    pub async fn request(
        &self,
        method: &str,
        params: Value,
        headers: &HeaderMap,
        within: Duration,
    ) -> Result<Answer, ClientError> {
        let exchange = async { self.start(method, params, headers).await?.answer(within).await };
        tokio::time::timeout(within, exchange).await.map_err(|_| ClientError::TooSlow(within.as_secs()))?
    }

    pub async fn start(&self, method: &str, params: Value, headers: &HeaderMap) -> Result<Call, ClientError> {
        self.begin(method, params, headers).1.await
    }

    /// A request's id is known before it is sent, so that it can be cancelled before the server has said anything.
    pub fn begin(&self, method: &str, params: Value, headers: &HeaderMap) -> (Value, Starting) {
        self.pass_on(method, params, &Digits::default(), headers)
    }

    /// The same for a client's request, whose numbers had these digits.
    pub fn pass_on(&self, method: &str, params: Value, digits: &Digits, headers: &HeaderMap) -> (Value, Starting) {
        let (id, message, headers) = self.prepare(method, params, headers);
        let message = framing::request_text(&message, digits);
        let route_in =
            |routes: &Routes| routes.add(id, matches!(method, "tools/call" | "prompts/get" | "resources/read"));
        let starting: Starting = match &self.wire {
            Wire::Http(endpoint) => {
                let endpoint = endpoint.clone();
                // The modern era has no resumable streams.
                let resuming_headers = (self.era == Era::Legacy).then(|| headers.clone());
                Box::pin(async move {
                    let mut call = endpoint.send(Method::POST, headers, message).await?;
                    if let Some(mut headers) = resuming_headers {
                        // The answer to `initialize` brings the session that its own stream is in.
                        if let Some(session) = call.headers.get(SESSION_HEADER) {
                            headers.entry(SESSION_HEADER).or_insert_with(|| session.clone());
                        }
                        call.resume_by(Resumption::new(endpoint, headers));
                    }
                    Ok(Call { id: id.into(), ..call })
                })
            }
            Wire::Sse(_, session) => {
                let route = route_in(&session.routes);
                let inbox = session.inbox.clone();
                Box::pin(async move {
                    let accepted = Call::routed(id.into(), route?);
                    let posted = inbox.post(headers, message).await?;
                    Ok(if (200..300).contains(&posted.status) { accepted } else { Call { id: id.into(), ..posted } })
                })
            }
            Wire::Child(child) => {
                let route = route_in(&child.routes);
                let written = child.write(message);
                Box::pin(async move {
                    let call = Call::routed(id.into(), route?);
                    written.await.map(|()| call)
                })
            }
        };
        (id.into(), starting)
    }

    /// Otherwise closing its stream cancels a request.
    pub fn is_cancelled_by_message(&self) -> bool {
        self.era == Era::Legacy || self.is_process()
    }

    /// The server's notifications. Only the modern era takes `params`, which choose among them.
    pub fn stream(&self, params: Value, headers: &HeaderMap) -> Starting {
        if self.era == Era::Modern {
            self.begin("subscriptions/listen", params, headers).1
        } else {
            self.unsolicited(headers)
        }
    }

    /// A request's id, body and headers. A progress token is replaced by the id, which no other request has.
    pub fn prepare(&self, method: &str, mut params: Value, headers: &HeaderMap) -> (u64, Value, HeaderMap) {
        let (id, mut headers) = (self.next_id.fetch_add(1, Ordering::Relaxed), self.headers(headers));
        // No revision is agreed yet, and some servers refuse a header that names one they do not know.
        if method == "initialize" {
            headers.remove(REVISION_HEADER);
        }
        params.pointer_mut("/_meta/progressToken").into_iter().for_each(|token| *token = id.into());
        if let (Era::Modern, Some(fields)) = (self.era, params.as_object_mut()) {
            let name = fields
                .get(if method == "resources/read" { "uri" } else { "name" })
                .and_then(Value::as_str)
                .map(header_value);
            headers.extend(
                [("mcp-method", HeaderValue::from_str(method).ok()), ("mcp-name", name.flatten())]
                    .into_iter()
                    .filter_map(|(name, value)| Some((HeaderName::from_static(name), value?))),
            );
            if let Value::Object(meta) = fields.entry("_meta").or_insert_with(|| json!({})) {
                for (key, value) in [
                    ("protocolVersion", MODERN.into()),
                    ("clientCapabilities", self.capabilities.clone()),
                    ("clientInfo", client_info()),
                ] {
                    meta.entry(format!("io.modelcontextprotocol/{key}")).or_insert(value);
                }
            }
        }
        (id, framing::request(&id.into(), method, params), headers)
    }

    /// Sends a notification, or the response to a server's request.
    pub async fn tell(&self, message: &Value, headers: &HeaderMap) -> Result<(), ClientError> {
        let message = message.to_string().into_bytes();
        let sending = async {
            match &self.wire {
                Wire::Http(endpoint) => endpoint.send(Method::POST, self.headers(headers), message).await.map(drop),
                Wire::Sse(..) if !self.is_alive() => Err(sse::ended()),
                Wire::Sse(_, session) => session.inbox.post(self.headers(headers), message).await.map(drop),
                Wire::Child(child) => child.write(message).await,
            }
        };
        tokio::time::timeout(TELLING_TIME, sending).await.map_err(|_| ClientError::TooSlow(TELLING_TIME.as_secs()))?
    }

    /// The older era's stream of messages that answer no request. It is not resumed.
    pub fn unsolicited(&self, headers: &HeaderMap) -> Starting {
        match &self.wire {
            Wire::Http(endpoint) => {
                let (endpoint, headers) = (endpoint.clone(), self.headers(headers));
                Box::pin(async move { endpoint.send(Method::GET, headers, Vec::new()).await })
            }
            Wire::Sse(_, SseSession { routes, .. }) | Wire::Child(Child { routes, .. }) => {
                let call = routes.add(UNSOLICITED, false).map(|route| Call::routed(Value::Null, route));
                Box::pin(std::future::ready(call))
            }
        }
    }

    /// Lets the server forget the session, or stops its process.
    pub async fn close(&self, headers: &HeaderMap) {
        match &self.wire {
            Wire::Http(endpoint) if self.session.is_some() => {
                let ending = endpoint.send(Method::DELETE, self.headers(headers), Vec::new());
                let _ = tokio::time::timeout(TELLING_TIME, ending).await;
            }
            Wire::Http(_) => {}
            Wire::Sse(_, session) => session.close(),
            Wire::Child(child) => child.stop().await,
        }
    }

    fn headers(&self, own: &HeaderMap) -> HeaderMap {
        let mut headers = HeaderMap::from_iter(self.session.clone().map(|session| (SESSION_HEADER, session)));
        headers.extend(HeaderValue::from_str(&self.revision).map(|revision| (REVISION_HEADER, revision)));
        headers.extend(own.clone());
        headers
    }
}

fn newest_revision(era: Era) -> &'static str {
    if era == Era::Modern { MODERN } else { LEGACY }
}

fn client_info() -> Value {
    json!({"name": "scopewell", "version": env!("CARGO_PKG_VERSION")})
}

fn as_initialize_result(discovered: Value) -> Value {
    let Value::Object(mut fields) = discovered else { return Value::Null };
    fields.retain(|key, _| !matches!(key.as_str(), "supportedVersions" | "resultType" | "ttlMs" | "cacheScope"));
    let info = fields
        .get_mut("_meta")
        .and_then(Value::as_object_mut)
        .and_then(|meta| meta.remove("io.modelcontextprotocol/serverInfo"));
    fields.retain(|key, value| key != "_meta" || !value.as_object().is_some_and(Map::is_empty));
    fields.extend(info.map(|info| ("serverInfo".to_owned(), info)));
    fields.insert("protocolVersion".to_owned(), MODERN.into());
    fields.into()
}
