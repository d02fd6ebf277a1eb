//! Streamable HTTP. A reply is one JSON object, or a stream of notifications.

use std::convert::Infallible;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;

use scopewell_scope::{Project, Tenant};

use tokio::sync::watch;

use super::body::{JSON, read_body};
use super::hosts::Hosts;
use super::{api, operator};
use crate::config::ServerConfig;
use crate::mcp::{Body, Failure, MAX_MESSAGE_BYTES, Mirrors, PARAMETER_PREFIX, TRACE_FIELDS};
use crate::pipeline::Notifications;
use crate::{Caller, Incoming, Node, Outgoing, console};

/// Proxies drop a connection that is silent for long.
const KEEP_ALIVE_PERIOD: Duration = Duration::from_secs(25);
/// The same pages, through the tools `search` and `fetch`.
const RESEARCH: &str = "/research/mcp";
const METADATA: &str = "/.well-known/oauth-protected-resource";
const SESSION: HeaderName = HeaderName::from_static("mcp-session-id");

pub(crate) struct Shared {
    pub(crate) node: Arc<Node>,
    pub(super) settings: ServerConfig,
    pub(crate) body_time: Duration,
    pub(super) hosts: Hosts,
    /// Changes when the server stops.
    pub(super) stopping: watch::Receiver<()>,
}

#[derive(Clone, Copy)]
pub(super) struct Peer(pub(super) IpAddr);

pub(super) fn routes(shared: Shared) -> Router {
    Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(operator::readiness))
        .route("/metrics", get(operator::metrics))
        .fallback(dispatch)
        .with_state(Arc::new(shared))
}

/// The tenant whose own endpoint `path` is, if any, and the rest of it.
fn split_tenant(path: &str) -> (Option<Tenant>, &str) {
    let named = path.strip_prefix("/t/").and_then(|rest| rest.split_at_checked(rest.find('/')?));
    named.and_then(|(tenant, rest)| Some((Some(tenant.parse().ok()?), rest))).unwrap_or((None, path))
}

/// The tenant whose own MCP endpoint `path` is, or the guarded server whose it is.
fn endpoint_at(path: &str) -> Result<(Option<Tenant>, Option<Project>), Failure> {
    match split_tenant(path) {
        (tenant, "/mcp" | RESEARCH) => Ok((tenant, None)),
        (None, rest) if let Some(Ok(name)) = rest.strip_prefix("/mcp/").map(str::parse) => Ok((None, Some(name))),
        _ => Err(Failure::NoSuchRoute),
    }
}

/// Whether `page` is a reader page, and `endpoint` one whose replies cite those. A token for the one opens the other.
pub(crate) fn cites(endpoint: &str, page: &str) -> bool {
    split_tenant(page).1.starts_with("/read/") && matches!(endpoint_at(endpoint), Ok((_, None)))
}

async fn dispatch(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    let uri = request.uri().clone();
    let (tenant, rest) = split_tenant(uri.path());
    match rest.strip_prefix("/api/v1/") {
        Some(name) => Box::pin(api::answer(&shared, request, tenant, name)).await,
        None if console::has(rest) => Box::pin(console::answer(&shared, request, tenant, rest)).await,
        None if uri.path() == "/" && request.method() == Method::GET => {
            axum::response::Redirect::to("console").into_response()
        }
        None => relay(&shared, request).await,
    }
}

async fn relay(shared: &Shared, request: Request) -> Response {
    let (headers, path) = (request.headers(), request.uri().path().to_owned());
    let hosts = shared.check_host(&request);
    let scopes_of = |upstream: Option<&Project>| Vec::from_iter(shared.node.upstreams.scopes(upstream));
    if let Some(resource) = path.strip_prefix(METADATA).filter(|_| hosts.is_ok() && request.method() == Method::GET)
        && let resource = if resource.is_empty() { "/mcp" } else { resource }
        && let Ok((tenant, upstream)) = endpoint_at(resource)
        && let Some(metadata) = shared.node.issuers.metadata(resource, tenant.as_ref(), &scopes_of(upstream.as_ref()))
    {
        return ([(header::CONTENT_TYPE, "application/json")], metadata.to_string()).into_response();
    }
    let endpoint = endpoint_at(&path);
    let caller = hosts.and(endpoint.clone()).and_then(|(tenant, _)| shared.caller_of(&request, tenant));
    let (tenant, upstream) = endpoint.unwrap_or_default();
    let is_dpop = matches!(&caller, Ok(Caller::Token { presented, .. }) if presented.proof.is_some());
    let mirrors = Mirrors {
        revision: values(headers, "mcp-protocol-version"),
        method: values(headers, "mcp-method"),
        name: values(headers, "mcp-name"),
        trace: TRACE_FIELDS.map(|name| headers.get(name).map(text_of)),
        parameters: headers
            .iter()
            .filter(|(name, _)| name.as_str().starts_with(PARAMETER_PREFIX))
            .map(|(name, value)| (name.to_string(), text_of(value)))
            .collect(),
    };
    let session = headers.contains_key(SESSION).then(|| values(headers, SESSION.as_str()).join(","));
    let bytes;
    let body = match *request.method() {
        Method::GET if session.is_some() => Ok(Body::OpenStream),
        Method::DELETE if session.is_some() => Ok(Body::EndSession),
        Method::POST => {
            bytes = read_body(request, JSON, MAX_MESSAGE_BYTES, shared.body_time).await;
            bytes.as_ref().map(|body| Body::Message(&body.bytes)).map_err(Clone::clone)
        }
        _ => Err(Failure::NotPost),
    };
    let mut outgoing = shared
        .node
        .handle(Incoming {
            caller,
            connection: None,
            session: session.as_deref(),
            upstream: upstream.clone(),
            is_research: split_tenant(&path).1 == RESEARCH,
            mirrors: Some(mirrors),
            body,
        })
        .await;
    if let Some(("www-authenticate", challenge)) = &mut outgoing.header {
        challenge.insert_str(0, if is_dpop { "DPoP " } else { "Bearer " });
        challenge.extend(shared.node.issuers.challenge(&path, tenant.as_ref(), &scopes_of(upstream.as_ref())));
    }
    respond(outgoing, shared)
}

pub(crate) fn values(headers: &HeaderMap, name: &str) -> Vec<String> {
    headers.get_all(name).iter().map(text_of).collect()
}

fn text_of(value: &HeaderValue) -> String {
    String::from_utf8_lossy(value.as_bytes()).into_owned()
}

pub(super) fn respond(
    Outgoing { status, body, header, begun_session, stream, .. }: Outgoing,
    shared: &Shared,
) -> Response {
    let mut response = match (body, stream) {
        (Some(body), _) => {
            ([(header::CONTENT_TYPE, HeaderValue::from_static("application/json"))], body).into_response()
        }
        (_, Some(stream)) => (
            [("content-type", "text/event-stream"), ("x-accel-buffering", "no")],
            events(stream, shared.stopping.clone()),
        )
            .into_response(),
        (None, None) => Response::default(),
    };
    *response.status_mut() = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    let headers = response.headers_mut();
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("private, no-store"));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    let named = header
        .map(|(name, value)| (HeaderName::from_static(name), value))
        .into_iter()
        .chain(begun_session.map(|id| (SESSION, id)));
    headers.extend(named.filter_map(|(name, value)| Some((name, HeaderValue::try_from(value).ok()?))));
    response
}

/// A stream that loses its access just ends. One that the server gives up says so first.
fn events(stream: Notifications, stopping: watch::Receiver<()>) -> axum::body::Body {
    let event = |message: String| format!("event: message\ndata: {message}\n\n");
    let next = move |state: Option<(Notifications, watch::Receiver<()>)>| async move {
        let (mut stream, mut stopping) = state?;
        let text = tokio::select! {
            message = stream.messages.recv() => event(message?),
            () = tokio::time::sleep(KEEP_ALIVE_PERIOD) => ":\n\n".to_owned(),
            _ = stopping.changed(), if !stream.ends_in_reply => return Some((Ok::<_, Infallible>(event(stream.farewell?)), None)),
        };
        Some((Ok(text), Some((stream, stopping))))
    };
    axum::body::Body::from_stream(futures_util::stream::unfold(Some((stream, stopping)), next))
}
