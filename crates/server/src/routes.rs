//! What is at each path.

mod cors;
mod mcp;
mod monitoring;
mod oauth;
mod response;
mod webhook;

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{Method, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{any, get, post};
use scopewell_admin::{DESCRIPTION, answer_api};
use scopewell_console::{Arrival, Console};
use scopewell_gate::Failure;

use self::mcp::{Endpoint, METADATA, no_such_route};
use self::response::respond;
use crate::body::{FORM, JSON, read_body};
use crate::frontend::{ALL, Frontend, MCP, RESEARCH, split_tenant};

const OF_TENANT: &str = "/t/{tenant}";
const MAX_FORM_BYTES: usize = 16 << 10;

pub(crate) fn routes(frontend: &Arc<Frontend>) -> Router {
    let mut router = Router::new()
        .route("/", get(Redirect::to("console")).fallback(no_such_route))
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(monitoring::readiness))
        .route("/metrics", get(monitoring::metrics));
    for prefix in ["", OF_TENANT] {
        let description = get(([(header::CONTENT_TYPE, JSON)], DESCRIPTION)).fallback(api);
        router = router.route(&format!("{prefix}/api/v1/openapi.json"), description);
        router = router.route(&format!("{prefix}/api/v1/"), any(api));
        router = router.route(&format!("{prefix}/api/v1/{{*operation}}"), any(api));
        router = router
            .route(&format!("{prefix}/hooks/{{project}}/{{source}}"), post(webhook::called).fallback(no_such_route));
    }
    let mut endpoints = Router::new();
    let mut metadata = Router::new().route(METADATA, Endpoint::Main.metadata());
    for (path, endpoint) in [
        (MCP.to_owned(), Endpoint::Main),
        (format!("{OF_TENANT}{MCP}"), Endpoint::Main),
        (RESEARCH.to_owned(), Endpoint::Research),
        (format!("{OF_TENANT}{RESEARCH}"), Endpoint::Research),
        (ALL.to_owned(), Endpoint::All),
        (format!("{MCP}/{{upstream}}"), Endpoint::Upstream),
    ] {
        for path in [format!("{path}/"), path] {
            endpoints = endpoints.route(&path, endpoint.messages());
            metadata = metadata.route(&format!("{METADATA}{path}"), endpoint.metadata());
        }
    }
    if let Some(server) = &frontend.node.sign_in {
        let root = frontend.hosts.public_url.as_ref().map_or("", |url| url.path().trim_end_matches('/'));
        endpoints = endpoints.merge(oauth::endpoints(server));
        metadata = metadata.merge(oauth::metadata(server, root));
    }
    // A client tries several places for metadata, and in a browser must be able to tell which have none.
    metadata = metadata.route("/.well-known/{*other}", any(no_such_route));
    if !frontend.settings.allowed_origins.is_empty() {
        endpoints = endpoints.layer(from_fn_with_state(Arc::clone(frontend), cors::for_allowed_origins));
    }
    let metadata = metadata.layer(from_fn_with_state(Arc::clone(frontend), cors::for_any_origin));
    let router = router.merge(endpoints).merge(metadata).fallback(no_such_route);
    router.with_state(Arc::clone(frontend)).merge(console(frontend))
}

fn console(frontend: &Arc<Frontend>) -> Router {
    let node = &frontend.node;
    let screens = scopewell_console::routes(Console {
        gate: Arc::clone(&node.gate),
        backends: node.backends.clone(),
        issuers: Arc::clone(&node.issuers),
        sign_in: node.sign_in.clone(),
        main_guard: node.main_guard.clone(),
    });
    screens.clone().nest(OF_TENANT, screens).route_layer(from_fn_with_state(Arc::clone(frontend), note_arrival))
}

/// The admin API: `POST /api/v1/{operation}`, with JSON in and out.
async fn api(State(frontend): State<Arc<Frontend>>, request: Request) -> Response {
    let caller = frontend.caller_of(&request);
    let uri = request.uri().clone();
    let name = uri.path().split_once("/api/v1/").map_or("", |(_, name)| name);
    let mut unread = Some(request);
    let read = |most| {
        let posted = unread.take_if(|request| request.method() == Method::POST);
        let within = frontend.body_time();
        async move { read_body(&mut posted.ok_or(Failure::NoSuchOperation)?, JSON, most, within).await }
    };
    let answer = answer_api(&frontend.node.gate, frontend.node.backends.clone(), caller, name, read).await;
    // A client that is still sending cannot read its refusal.
    if let Some(mut request) = unread {
        let _ = read_body(&mut request, JSON, 0, frontend.body_time()).await;
    }
    match answer {
        Ok(result) => respond(200, Some(result), None),
        Err(rejection) => response::rejected(rejection),
    }
}

/// Tells the console who sent a request, and reads its form.
async fn note_arrival(State(frontend): State<Arc<Frontend>>, mut request: Request, next: Next) -> Response {
    let Ok((tenant, _)) = split_tenant(request.uri().path()) else {
        return no_such_route(State(frontend), request).await.into_response();
    };
    let mut arrival =
        Arrival { address: frontend.address_of(&request), by_header: Err(Failure::NoCredential), form: None, tenant };
    if arrival.tenant.is_some() || request.headers().contains_key(header::AUTHORIZATION) {
        arrival.by_header = frontend.caller_of(&request);
    }
    if request.method() == Method::POST {
        match read_body(&mut request, FORM, MAX_FORM_BYTES, frontend.body_time()).await {
            Ok(form) => arrival.form = Some(form.bytes),
            Err(failure) => arrival.address = arrival.address.and(Err(failure)),
        }
    }
    request.extensions_mut().insert(arrival);
    next.run(request).await
}
