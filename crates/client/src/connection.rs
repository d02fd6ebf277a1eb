//! One conversation with a server: its era, its session and its requests' ids.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use scopewell_egress::http::{HeaderMap, HeaderName, HeaderValue, Method};
use scopewell_mcp::{Era, LEGACY, MODERN, SESSION_HEADER, framing, header_value};
use serde_json::{Map, Value, json};

use crate::call::Source;
use crate::child::{Child, UNSOLICITED};
use crate::{Answer, Call, ClientError, Endpoint, Program};

/// A package runner may have to fetch the server first.
const START_TIME: Duration = Duration::from_secs(60);
/// An older server may ignore a method that it does not know.
const DISCOVERY_TIME: Duration = Duration::from_secs(8);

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
    /// Speaks the modern era if the server does, and otherwise the older one.
    pub async fn open(target: &Target, capabilities: Value, headers: &HeaderMap) -> Result<Self, ClientError> {
        let mut connection = Self::unopened(target, Era::Modern, capabilities.clone())?;
        match connection.greet(headers, DISCOVERY_TIME).await {
            Ok(()) => return Ok(connection),
            Err(error @ (ClientError::Unauthorized(_) | ClientError::Egress(_))) => return Err(error),
            Err(_) if connection.is_alive() => (connection.era, connection.revision) = (Era::Legacy, LEGACY.to_owned()),
            Err(_) => connection = Self::unopened(target, Era::Legacy, capabilities)?,
        }
        if let Err(error) = connection.greet(headers, START_TIME).await {
            // A modern server may only have been slow to start.
            (connection.era, connection.revision) = (Era::Modern, MODERN.to_owned());
            connection.greet(headers, DISCOVERY_TIME).await.map_err(|_| error)?;
        }
        Ok(connection)
    }

    /// Nothing is sent yet.
    pub fn unopened(target: &Target, era: Era, capabilities: Value) -> Result<Self, ClientError> {
        let wire = match target {
            Target::Http(endpoint) => Wire::Http(endpoint.clone()),
            Target::Command(program, max_bytes) => Wire::Child(Child::start(program, *max_bytes)?),
        };
        let revision = if era == Era::Modern { MODERN } else { LEGACY }.to_owned();
        Ok(Self { wire, era, revision, session: None, capabilities, hello: Value::Null, next_id: AtomicU64::new(1) })
    }

    pub async fn greet(&mut self, headers: &HeaderMap, within: Duration) -> Result<(), ClientError> {
        if self.era == Era::Modern {
            let found =
                self.request("server/discover", json!({}), headers, within).await?.into_result("server/discover")?;
            let is_modern = found
                .get("supportedVersions")
                .and_then(Value::as_array)
                .is_some_and(|revisions| revisions.contains(&MODERN.into()));
            self.hello = as_initialize_result(found);
            return if is_modern { Ok(()) } else { Err(ClientError::Protocol(format!("it does not speak {MODERN}"))) };
        }
        let params = json!({"protocolVersion": LEGACY, "capabilities": self.capabilities, "clientInfo": client_info()});
        let answer = self.request("initialize", params, headers, within).await?;
        self.session = answer.headers.get(SESSION_HEADER).cloned();
        self.hello = answer.into_result("initialize")?;
        self.hello.get("protocolVersion").and_then(Value::as_str).unwrap_or(LEGACY).clone_into(&mut self.revision);
        self.tell(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}), headers).await
    }

    /// False once a child has ended.
    pub fn is_alive(&self) -> bool {
        !matches!(&self.wire, Wire::Child(child) if !child.is_alive())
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
        let (id, message, headers) = self.prepare(method, params, headers);
        let starting: Starting = match &self.wire {
            Wire::Http(endpoint) => {
                let endpoint = endpoint.clone();
                Box::pin(async move {
                    let call = endpoint.send(Method::POST, headers, message.to_string().into()).await?;
                    Ok(Call { id: id.into(), ..call })
                })
            }
            Wire::Child(child) => {
                let route = child.route(id, matches!(method, "tools/call" | "prompts/get" | "resources/read"));
                let written = child.write(&message);
                Box::pin(async move {
                    let source = Source::Child(route?);
                    written.await.map(|()| Call { status: 200, headers: HeaderMap::new(), id: id.into(), source })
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
        match &self.wire {
            Wire::Child(child) => child.write(message).await,
            Wire::Http(endpoint) => {
                let sent = tokio::time::timeout(
                    DISCOVERY_TIME,
                    endpoint.send(Method::POST, self.headers(headers), message.to_string().into()),
                );
                sent.await.map_err(|_| ClientError::TooSlow(DISCOVERY_TIME.as_secs()))?.map(drop)
            }
        }
    }

    /// The older era's stream of messages that answer no request.
    pub fn unsolicited(&self, headers: &HeaderMap) -> Starting {
        match &self.wire {
            Wire::Http(endpoint) => {
                let (endpoint, headers) = (endpoint.clone(), self.headers(headers));
                Box::pin(async move { endpoint.send(Method::GET, headers, Vec::new()).await })
            }
            Wire::Child(child) => Box::pin(std::future::ready(child.route(UNSOLICITED, false).map(|route| Call {
                status: 200,
                headers: HeaderMap::new(),
                id: Value::Null,
                source: Source::Child(route),
            }))),
        }
    }

    /// Lets the server forget the session, or stops its process.
    pub async fn close(&self, headers: &HeaderMap) {
        if let Wire::Child(child) = &self.wire {
            child.stop().await;
        } else if let (Wire::Http(endpoint), Some(_)) = (&self.wire, &self.session) {
            let _ =
                tokio::time::timeout(DISCOVERY_TIME, endpoint.send(Method::DELETE, self.headers(headers), Vec::new()))
                    .await;
        }
    }

    fn headers(&self, own: &HeaderMap) -> HeaderMap {
        let mut headers = HeaderMap::from_iter(self.session.clone().map(|session| (SESSION_HEADER, session)));
        headers.extend(
            HeaderValue::from_str(&self.revision)
                .map(|revision| (HeaderName::from_static("mcp-protocol-version"), revision)),
        );
        headers.extend(own.clone());
        headers
    }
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
