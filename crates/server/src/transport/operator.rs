//! What a balancer and a monitor ask. None of it touches a tenant's data, so it works while the database does not.

use std::sync::Arc;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use scopewell_store::SecretDigest;

use super::routes::{Shared, values};

pub(super) async fn readiness(State(shared): State<Arc<Shared>>) -> (StatusCode, &'static str) {
    if shared.node.health.is_well() && shared.node.upstreams.is_ready() {
        (StatusCode::OK, "ready\n")
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "not ready\n")
    }
}

/// Digests are compared, so the time that this takes says nothing of the token.
pub(super) async fn metrics(State(shared): State<Arc<Shared>>, headers: HeaderMap) -> Response {
    let token =
        shared.settings.metrics_token.as_ref().and_then(|source| source.read().ok()).filter(|token| !token.is_empty());
    let given = SecretDigest::of(&values(&headers, "authorization").concat());
    if token.is_some_and(|token| SecretDigest::of(&format!("Bearer {token}")) == given) {
        let media_type = "application/openmetrics-text; version=1.0.0; charset=utf-8";
        ([(header::CONTENT_TYPE, media_type), (header::CACHE_CONTROL, "no-store")], shared.node.metrics_text())
            .into_response()
    } else {
        let text = "Send the `metrics_token` of the configuration as a bearer token.\n";
        (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, r#"Bearer realm="scopewell""#)], text).into_response()
    }
}
