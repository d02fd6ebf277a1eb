//! Streamable HTTP. A reply is one JSON object, or a stream of messages.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{Method, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, any, get};
use scopewell_gate::{Advice, Backend, Caller, Failure, Incoming, Outgoing, Sender};
use scopewell_guard::Guard;
use scopewell_identity::Needs;
use scopewell_mcp::{Body, MAX_MESSAGE_BYTES, MirroredHeaders, ProtocolError, SESSION_HEADER};
use scopewell_scope::Project;

use super::response::{events, header_for, respond};
use crate::body::{JSON, read_body};
use crate::frontend::{Frontend, MCP, split_tenant, values};
use crate::node::Node;

/// An endpoint's path after this is where RFC 9728 has its metadata.
pub(super) const METADATA: &str = "/.well-known/oauth-protected-resource";

#[derive(Clone, Copy)]
pub(super) enum Endpoint {
    Main,
    Research,
    All,
    /// The guarded server whose name ends the path.
    Upstream,
}

impl Endpoint {
    pub(super) fn messages(self) -> MethodRouter<Arc<Frontend>> {
        any(move |State(frontend): State<Arc<Frontend>>, request: Request| async move {
            relay(&frontend, self.at(request.uri().path()), request).await
        })
    }

    pub(super) fn metadata(self) -> MethodRouter<Arc<Frontend>> {
        let describe = move |State(frontend): State<Arc<Frontend>>, request: Request| async move {
            let path = request.uri().path().strip_prefix(METADATA).filter(|path| !path.is_empty()).unwrap_or(MCP);
            if frontend.address_of(&request).is_ok()
                && self.at(path).is_some()
                && let Ok((tenant, _)) = split_tenant(path)
                && let Some(metadata) = frontend.node.issuers.metadata(
                    &format!("{}{path}", frontend.base_for(&request)),
                    tenant.as_ref(),
                    &self.needs(&frontend.node, path),
                )
            {
                return ([(header::CONTENT_TYPE, JSON)], metadata.to_string()).into_response();
            }
            relay(&frontend, None, request).await
        };
        get(describe).fallback(no_such_route)
    }

    /// Nothing if `path` ends in what no server could be named, since the path is repeated in challenges and metadata.
    fn at(self, path: &str) -> Option<Self> {
        match self {
            Self::Main | Self::Research | Self::All => Some(self),
            Self::Upstream => upstream_name(path).and(Some(self)),
        }
    }

    fn guard<'a>(self, node: &'a Node, path: &str) -> Option<&'a Arc<Guard>> {
        match self {
            Self::Main | Self::Research => node.main_guard.as_ref(),
            Self::All => None,
            Self::Upstream => node.backends.upstreams.get(&upstream_name(path)?),
        }
    }

    fn backend(self, node: &Node, path: &str) -> Option<Arc<dyn Backend>> {
        match (self.guard(node, path), self) {
            (Some(guard), _) => Some(guard.clone()),
            (None, Self::Main) => Some(node.backends.docs.clone()),
            (None, Self::Research) => Some(node.research.clone()),
            (None, Self::All) if node.main_guard.is_none() => Some(node.composite.clone()),
            (None, Self::All | Self::Upstream) => None,
        }
    }

    fn needs(self, node: &Node, path: &str) -> Needs {
        match self {
            Self::All => node.composite.needs(),
            _ => self.guard(node, path).map(|guard| guard.needs()).unwrap_or_default(),
        }
    }
}

fn upstream_name(path: &str) -> Option<Project> {
    path.trim_end_matches('/').rsplit('/').next()?.parse().ok()
}

/// It goes through the gate like any other, so that it is counted and logged.
pub(super) async fn no_such_route(State(frontend): State<Arc<Frontend>>, request: Request) -> Response {
    relay(&frontend, None, request).await
}

async fn relay(frontend: &Frontend, endpoint: Option<Endpoint>, mut request: Request) -> Response {
    let node = &frontend.node;
    let caller = match endpoint {
        Some(_) => frontend.caller_of(&request),
        None => frontend.address_of(&request).and(Err(Failure::NoSuchRoute)),
    };
    let is_dpop = matches!(&caller, Ok(Caller::Token { presented, .. }) if presented.proof.is_some());
    let backend = endpoint.and_then(|endpoint| endpoint.backend(node, request.uri().path()));
    let headers = Some(MirroredHeaders::of(request.headers()));
    let session = request
        .headers()
        .contains_key(SESSION_HEADER)
        .then(|| values(request.headers(), SESSION_HEADER.as_str()).join(","));
    let identity = node.gate.identify(caller).await;
    let most = match &backend {
        _ if identity.is_stranger() => Incoming::STRANGER_BYTES,
        Some(backend) => Incoming::most_bytes(&**backend),
        None => MAX_MESSAGE_BYTES,
    };
    let received;
    let body = match *request.method() {
        Method::GET if session.is_some() => Ok(Body::OpenSessionStream),
        Method::DELETE if session.is_some() => Ok(Body::EndSession),
        Method::POST => {
            received = read_body(&mut request, JSON, most, frontend.body_time()).await;
            received.as_ref().map(|body| Body::Message(&body.bytes)).map_err(Clone::clone)
        }
        _ => Err(ProtocolError::NotPost.into()),
    };
    let sender = Sender::Identified(identity);
    let incoming = Incoming { sender, backend, connection: None, session: session.as_deref(), headers, body };
    let Outgoing { status, body, stream, advice, begun_session, .. } = node.gate.handle(incoming).await;

    if let Some(stream) = stream {
        return events(stream, frontend.stopping.clone());
    }
    let header = match (advice, endpoint) {
        (Some(advice @ Advice::Authenticate(_)), Some(endpoint)) => Some(header_for(
            advice,
            if is_dpop { "DPoP" } else { "Bearer" },
            &way_to_sign_in(frontend, endpoint, &request),
        )),
        (Some(advice), _) => Some(header_for(advice, "Bearer", "")),
        (None, _) => begun_session.map(|id| (SESSION_HEADER, id)),
    };
    respond(status, body, header)
}

/// What a challenge adds, so that a client can find where to sign in.
fn way_to_sign_in(frontend: &Frontend, endpoint: Endpoint, request: &Request) -> String {
    let (node, path) = (&frontend.node, request.uri().path());
    let (tenant, _) = split_tenant(path).unwrap_or_default();
    let scopes = node.issuers.scopes(tenant.as_ref(), &endpoint.needs(node, path)).join(" ");
    let base = frontend.base_for(request);
    if scopes.is_empty() {
        scopes
    } else {
        format!(r#", scope="{scopes}", resource_metadata="{base}{METADATA}{path}""#)
    }
}
