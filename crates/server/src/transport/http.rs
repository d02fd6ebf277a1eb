//! Streamable HTTP. Every reply is one JSON object.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, Request, State};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::response::Response;
use axum::routing::{any, get};
use http_body_util::BodyExt;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use scopewell_scope::Tenant;
use scopewell_store::SecretDigest;
use tokio::net::TcpListener;
use url::Url;

use super::hosts::Hosts;
use crate::mcp::{Failure, MAX_MESSAGE_BYTES, Mirrors};
use crate::problem::report;
use crate::{Caller, Incoming, Node, Outgoing, Problem};

/// For a request's headers, which is also how long an idle connection is kept.
const HEADER_TIME: Duration = Duration::from_secs(120);
const BODY_TIME: Duration = Duration::from_secs(30);
const SHUTDOWN_TIME: Duration = Duration::from_secs(5);
const MAX_HEADER_BYTES: usize = 64 << 10;
/// A client that is still sending cannot read its refusal, so this much of an oversized body is read and dropped.
const MAX_DISCARDED_BYTES: usize = 64 << 20;

pub struct HttpServer {
    listener: TcpListener,
    hosts: Hosts,
}

struct Shared {
    node: Arc<Node>,
    hosts: Hosts,
}

#[derive(Clone, Copy)]
struct Peer(IpAddr);

impl HttpServer {
    pub async fn bind(address: &str, public_url: Option<Url>) -> Result<Self, Problem> {
        let cannot_listen = |error: std::io::Error| {
            let help = match error.kind() {
                std::io::ErrorKind::AddrInUse => {
                    "stop what uses that port, or choose another with --listen, such as 127.0.0.1:0 for any"
                }
                _ => "give --listen an address of this machine and a port, such as 127.0.0.1:7878",
            };
            Problem::new(format!("cannot listen on {address}: {error}"), help)
        };
        let listener = TcpListener::bind(address).await.map_err(cannot_listen)?;
        Ok(Self { hosts: Hosts { bound: listener.local_addr().map_err(cannot_listen)?, public_url }, listener })
    }

    pub fn address(&self) -> SocketAddr {
        self.hosts.bound
    }

    /// Where clients with a key connect.
    pub fn mcp_url(&self) -> String {
        match (&self.hosts.public_url, self.hosts.bound) {
            (Some(public), _) => format!("{}/mcp", public.as_str().trim_end_matches('/')),
            (None, bound) if bound.ip().is_unspecified() => format!("http://localhost:{}/mcp", bound.port()),
            (None, bound) => format!("http://{bound}/mcp"),
        }
    }

    /// Serves until `stop` completes, then lets the requests in flight finish.
    pub async fn run(self, node: Arc<Node>, stop: impl Future<Output = ()>) {
        let routes = Router::new()
            .route("/healthz", get("ok\n"))
            .route("/mcp", any(|shared, request| relay(shared, Ok(None), request)))
            .route("/t/{tenant}/mcp", any(tenant_endpoint))
            .fallback(|shared, request| relay(shared, Err(Failure::NoSuchRoute), request))
            .with_state(Arc::new(Shared { node: Arc::clone(&node), hosts: self.hosts }));
        let mut http = hyper::server::conn::http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIME).max_buf_size(MAX_HEADER_BYTES);

        let connections = GracefulShutdown::new();
        let mut stop = std::pin::pin!(stop);
        loop {
            let accepted = tokio::select! {
                accepted = self.listener.accept() => accepted,
                () = &mut stop => break,
            };
            match accepted.and_then(|(stream, peer)| stream.set_nodelay(true).map(|()| (stream, Peer(peer.ip())))) {
                Ok((stream, peer)) => {
                    let routes = TowerToHyperService::new(routes.clone());
                    let service = service_fn(move |mut request: Request<_>| {
                        request.extensions_mut().insert(peer);
                        routes.call(request)
                    });
                    tokio::spawn(connections.watch(http.serve_connection(TokioIo::new(stream), service)));
                }
                Err(error) => {
                    report(format_args!("warning: cannot accept a connection: {error}"));
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            }
        }
        drop(self.listener);
        let _ = tokio::time::timeout(SHUTDOWN_TIME, connections.shutdown()).await;
        node.record_counts().await;
    }
}

async fn tenant_endpoint(
    shared: State<Arc<Shared>>,
    tenant: Result<Path<Tenant>, PathRejection>,
    request: Request,
) -> Response {
    relay(shared, tenant.map(|Path(tenant)| Some(tenant)).map_err(|_| Failure::NoSuchRoute), request).await
}

async fn relay(
    State(shared): State<Arc<Shared>>,
    endpoint: Result<Option<Tenant>, Failure>,
    request: Request,
) -> Response {
    let headers = request.headers();
    let caller = shared.hosts.check(&values(headers, "host"), &values(headers, "origin")).and(endpoint);
    let caller = caller.and_then(|endpoint| caller_of(&request, endpoint));
    let mirrors = Mirrors {
        revision: values(headers, "mcp-protocol-version"),
        method: values(headers, "mcp-method"),
        name: values(headers, "mcp-name"),
    };
    let body = tokio::time::timeout(BODY_TIME, body_of(request)).await.unwrap_or(Err(Failure::BodyIncomplete));
    let incoming =
        Incoming { caller, session: None, mirrors: Some(mirrors), body: body.as_deref().map_err(Clone::clone) };
    respond(shared.node.handle(incoming).await)
}

fn values(headers: &HeaderMap, name: &str) -> Vec<String> {
    headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned()).collect()
}

/// Anything that looks like an attempt to present a credential either is one or is refused; it is never anonymous.
fn caller_of(request: &Request, endpoint: Option<Tenant>) -> Result<Caller, Failure> {
    if request.uri().query().is_some_and(|query| query.contains("access_token=") || query.contains("swk_")) {
        return Err(Failure::BadCredential("in the query string"));
    }
    match (values(request.headers(), "authorization").as_slice(), endpoint, request.extensions().get()) {
        ([], Some(tenant), Some(&Peer(address))) => Ok(Caller::Anonymous { tenant, address }),
        ([], ..) => Err(Failure::NoCredential),
        ([value], endpoint, _) => match value.split_once(' ') {
            Some((scheme, secret)) if scheme.eq_ignore_ascii_case("bearer") => {
                Ok(Caller::Key { secret: SecretDigest::of(secret.trim()), endpoint })
            }
            _ => Err(Failure::BadCredential("not a bearer token")),
        },
        _ => Err(Failure::BadCredential("several")),
    }
}

async fn body_of(request: Request) -> Result<Vec<u8>, Failure> {
    let media_type =
        request.headers().get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok()?.split(';').next());
    let is_json = media_type.is_some_and(|media_type| media_type.trim().eq_ignore_ascii_case("application/json"));
    if request.method() != Method::POST {
        return Err(Failure::NotPost);
    }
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

fn respond(Outgoing { status, body, header, .. }: Outgoing) -> Response {
    let has_body = body.is_some();
    let mut response = Response::new(body.map_or_else(Body::empty, Body::from));
    *response.status_mut() = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    let headers = response.headers_mut();
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("private, no-store"));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    if has_body {
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    }
    if let Some((name, Ok(value))) = header.map(|(name, value)| (name, value.parse())) {
        headers.insert(name, value);
    }
    response
}
