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
use http_body_util::BodyExt;
use scopewell_scope::{Project, Tenant};
use scopewell_store::{KEY_PREFIX, SecretDigest};
use tokio::sync::watch;

use super::hosts::Hosts;
use crate::mcp::{Body, Failure, MAX_MESSAGE_BYTES, Mirrors, PARAMETER_PREFIX};
use crate::oauth::Presented;
use crate::pipeline::Notifications;
use crate::{Caller, Incoming, Node, Outgoing};

const BODY_TIME: Duration = Duration::from_secs(30);
/// Proxies drop a connection that is silent for long.
const KEEP_ALIVE_PERIOD: Duration = Duration::from_secs(25);
/// A client that is still sending cannot read its refusal, so this much of an oversized body is read and dropped.
const MAX_DISCARDED_BYTES: usize = 64 << 20;
const METADATA: &str = "/.well-known/oauth-protected-resource";
const SESSION: HeaderName = HeaderName::from_static("mcp-session-id");

pub(super) struct Shared {
    pub(super) node: Arc<Node>,
    pub(super) hosts: Hosts,
    /// Changes when the server stops.
    pub(super) stopping: watch::Receiver<()>,
}

#[derive(Clone, Copy)]
pub(super) struct Peer(pub(super) IpAddr);

pub(super) fn routes(shared: Shared) -> Router {
    Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(readiness))
        .fallback(relay)
        .with_state(Arc::new(shared))
}

async fn readiness(State(shared): State<Arc<Shared>>) -> (StatusCode, &'static str) {
    if shared.node.upstreams.is_ready() {
        (StatusCode::OK, "ready\n")
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "not ready\n")
    }
}

/// The tenant whose own endpoint `path` is, or the guarded server whose it is.
fn endpoint_at(path: &str) -> Result<(Option<Tenant>, Option<Project>), Failure> {
    let endpoint = match path.split('/').collect::<Vec<_>>().as_slice() {
        ["", "mcp"] => Ok((None, None)),
        ["", "mcp", name] => name.parse().map(|name| (None, Some(name))),
        ["", "t", tenant, "mcp"] => tenant.parse().map(|tenant| (Some(tenant), None)),
        _ => return Err(Failure::NoSuchRoute),
    };
    endpoint.map_err(|_| Failure::NoSuchRoute)
}

async fn relay(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    let (headers, path) = (request.headers(), request.uri().path().to_owned());
    let hosts = shared.hosts.check(&values(headers, "host"), &values(headers, "origin"));
    let scopes_of = |upstream: Option<&Project>| Vec::from_iter(shared.node.upstreams.scopes(upstream));
    if let Some(resource) = path.strip_prefix(METADATA).filter(|_| hosts.is_ok() && request.method() == Method::GET)
        && let resource = if resource.is_empty() { "/mcp" } else { resource }
        && let Ok((tenant, upstream)) = endpoint_at(resource)
        && let Some(metadata) = shared.node.issuers.metadata(resource, tenant.as_ref(), &scopes_of(upstream.as_ref()))
    {
        return ([(header::CONTENT_TYPE, "application/json")], metadata.to_string()).into_response();
    }
    let endpoint = endpoint_at(&path);
    let caller = hosts.and(endpoint.clone()).and_then(|(tenant, _)| caller_of(&request, tenant));
    let (tenant, upstream) = endpoint.unwrap_or_default();
    let is_dpop = matches!(&caller, Ok(Caller::Token { presented, .. }) if presented.proof.is_some());
    let mirrors = Mirrors {
        revision: values(headers, "mcp-protocol-version"),
        method: values(headers, "mcp-method"),
        name: values(headers, "mcp-name"),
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
            bytes = tokio::time::timeout(BODY_TIME, body_of(request)).await.unwrap_or(Err(Failure::BodyIncomplete));
            bytes.as_deref().map(Body::Message).map_err(Clone::clone)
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
            mirrors: Some(mirrors),
            body,
        })
        .await;
    if let Some(("www-authenticate", challenge)) = &mut outgoing.header {
        challenge.insert_str(0, if is_dpop { "DPoP " } else { "Bearer " });
        challenge.extend(shared.node.issuers.challenge(&path, tenant.as_ref(), &scopes_of(upstream.as_ref())));
    }
    respond(outgoing, shared.stopping.clone())
}

fn values(headers: &HeaderMap, name: &str) -> Vec<String> {
    headers.get_all(name).iter().map(text_of).collect()
}

fn text_of(value: &HeaderValue) -> String {
    String::from_utf8_lossy(value.as_bytes()).into_owned()
}

/// Anything that looks like an attempt to present a credential either is one or is refused; it is never anonymous.
fn caller_of(request: &Request, endpoint: Option<Tenant>) -> Result<Caller, Failure> {
    let mut query = url::form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes());
    if query.any(|(name, value)| {
        name.to_lowercase().contains("token") || value.contains(KEY_PREFIX) || value.starts_with("eyJ")
    }) {
        return Err(Failure::BadCredential("in the query string"));
    }
    let &Peer(address) = request.extensions().get().ok_or(Failure::NoCredential)?;
    let authorization = values(request.headers(), "authorization");
    let (scheme, secret) = match authorization.as_slice() {
        [] => return endpoint.map(|tenant| Caller::Anonymous { tenant, address }).ok_or(Failure::NoCredential),
        [value] => value
            .split_once(' ')
            .map(|(scheme, secret)| (scheme.to_ascii_lowercase(), secret.trim()))
            .unwrap_or_default(),
        _ => return Err(Failure::BadCredential("several")),
    };
    // A key is never shown to an issuer.
    let proof = match (scheme.as_str(), secret.contains(KEY_PREFIX)) {
        ("bearer", true) => return Ok(Caller::Key { secret: SecretDigest::of(secret), endpoint }),
        ("bearer", false) => None,
        ("dpop", false) => Some((values(request.headers(), "dpop"), request.method().to_string())),
        _ => return Err(Failure::BadCredential("not a bearer token")),
    };
    Ok(Caller::Token {
        presented: Presented { token: secret.into(), proof, path: request.uri().path().to_owned() },
        endpoint,
        address,
    })
}

async fn body_of(request: Request) -> Result<Vec<u8>, Failure> {
    let media_type =
        request.headers().get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok()?.split(';').next());
    let is_json = media_type.is_some_and(|media_type| media_type.trim().eq_ignore_ascii_case("application/json"));
    let (mut body, mut bytes, mut received) = (request.into_body(), Vec::new(), 0);
    while received <= MAX_DISCARDED_BYTES
        && let Some(frame) = body.frame().await
    {
        let data = frame.map_err(|_| Failure::BodyIncomplete)?.into_data().unwrap_or_default();
        received += data.len();
        if received <= MAX_MESSAGE_BYTES {
            bytes.extend_from_slice(&data);
        }
    }
    match received {
        ..=MAX_MESSAGE_BYTES if is_json => Ok(bytes),
        ..=MAX_MESSAGE_BYTES => Err(Failure::NotJsonMedia),
        _ => Err(Failure::TooLarge),
    }
}

fn respond(
    Outgoing { status, body, header, begun_session, stream, .. }: Outgoing,
    stopping: watch::Receiver<()>,
) -> Response {
    let mut response = match (body, stream) {
        (Some(body), _) => {
            ([(header::CONTENT_TYPE, HeaderValue::from_static("application/json"))], body).into_response()
        }
        (_, Some(stream)) => {
            ([("content-type", "text/event-stream"), ("x-accel-buffering", "no")], events(stream, stopping))
                .into_response()
        }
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
