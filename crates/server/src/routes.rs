//! What is at each path.

mod mcp;
mod monitoring;
mod response;

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{Method, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{any, get};
use scopewell_admin::{DESCRIPTION, Rejection, answer_api};
use scopewell_console::{Arrival, Console};
use scopewell_gate::Failure;
use serde_json::json;

use self::mcp::{Endpoint, METADATA, no_such_route};
use self::response::respond;
use crate::body::{JSON, read_body};
use crate::frontend::{Frontend, MCP, RESEARCH, split_tenant};

const OF_TENANT: &str = "/t/{tenant}";
const MAX_FORM_BYTES: usize = 16 << 10;

pub(crate) fn routes(frontend: &Arc<Frontend>) -> Router {
    let mut router = Router::new()
        .route("/", get(Redirect::to("console")).fallback(no_such_route))
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(monitoring::readiness))
        .route("/metrics", get(monitoring::metrics))
        .route(METADATA, Endpoint::Main.metadata());
    for prefix in ["", OF_TENANT] {
        let description = get(([(header::CONTENT_TYPE, JSON)], DESCRIPTION)).fallback(api);
        router = router.route(&format!("{prefix}/api/v1/openapi.json"), description);
        router = router.route(&format!("{prefix}/api/v1/"), any(api));
        router = router.route(&format!("{prefix}/api/v1/{{*operation}}"), any(api));
    }
    for (path, endpoint) in [
        (MCP.to_owned(), Endpoint::Main),
        (format!("{OF_TENANT}{MCP}"), Endpoint::Main),
        (RESEARCH.to_owned(), Endpoint::Research),
        (format!("{OF_TENANT}{RESEARCH}"), Endpoint::Research),
        (format!("{MCP}/{{upstream}}"), Endpoint::Upstream),
    ] {
        router = router.route(&path, endpoint.messages()).route(&format!("{METADATA}{path}"), endpoint.metadata());
    }

    let node = &frontend.node;
    let console =
        Console { gate: Arc::clone(&node.gate), backends: node.backends.clone(), issuers: Arc::clone(&node.issuers) };
    let console = scopewell_console::routes(console);
    let console =
        console.clone().nest(OF_TENANT, console).route_layer(from_fn_with_state(Arc::clone(frontend), note_arrival));
    router.fallback(no_such_route).with_state(Arc::clone(frontend)).merge(console)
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
        Err(Rejection { status, problem, advice }) => {
            let advice = advice.map(|advice| response::header_for(advice, "Bearer", ""));
            respond(status, Some(json!({"error": problem}).to_string()), advice)
        }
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
        match read_body(&mut request, "application/x-www-form-urlencoded", MAX_FORM_BYTES, frontend.body_time()).await {
            Ok(form) => arrival.form = Some(form.bytes),
            Err(failure) => arrival.address = arrival.address.and(Err(failure)),
        }
    }
    request.extensions_mut().insert(arrival);
    next.run(request).await
}
