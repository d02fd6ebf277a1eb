//! What a balancer and a monitor ask. None of it touches a tenant's data, so it works while the database does not.

use std::sync::Arc;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use jiff::Timestamp;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use scopewell_admin::{SyncState, Syncing};
use scopewell_store::SecretDigest;

use crate::frontend::{Frontend, values};

/// One upstream among several does not make the whole server unready.
pub(super) async fn readiness(State(frontend): State<Arc<Frontend>>) -> (StatusCode, &'static str) {
    let node = &frontend.node;
    if node.gate.is_ready() && node.main_guard.as_ref().is_none_or(|guard| guard.is_ready()) {
        (StatusCode::OK, "ready\n")
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "not ready\n")
    }
}

/// Digests are compared, so the time that this takes says nothing of the token.
pub(super) async fn metrics(State(frontend): State<Arc<Frontend>>, headers: HeaderMap) -> Response {
    let token = frontend.settings.metrics_token.as_ref().and_then(|source| source.read().ok()).unwrap_or_default();
    let given = SecretDigest::of(&values(&headers, "authorization").concat());
    if token.is_empty() || SecretDigest::of(&format!("Bearer {token}")) != given {
        let text = "Send the `metrics_token` of the configuration as a bearer token.\n";
        return (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, r#"Bearer realm="scopewell""#)], text)
            .into_response();
    }
    let mut registry = Registry::with_prefix("scopewell");
    frontend.node.gate.register_metrics(&mut registry);
    registry.register("responses", "HTTP responses", frontend.responses.clone());
    registry.register("connections", "Open connections", frontend.connections.clone());
    register_syncs(&frontend.node.syncing, &mut registry);
    let mut text = String::new();
    let _ = prometheus_client::encoding::text::encode(&mut text, &registry);
    let media_type = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    ([(header::CONTENT_TYPE, media_type), (header::CACHE_CONTROL, "no-store")], text).into_response()
}

/// No label names a source, as none names a tenant.
fn register_syncs(syncing: &Syncing, registry: &mut Registry) {
    let records = syncing.records();
    let by_state = Family::<[(&str, &str); 1], Gauge>::default();
    // Only a pass over a project's deployments shows that.
    for state in SyncState::ALL.into_iter().filter(|state| *state != SyncState::Overridden) {
        let states = records.iter().map(|record| record.as_ref().map_or(SyncState::Starting, |record| record.state));
        by_state.get_or_create(&[("state", state.as_str())]).set(states.filter(|own| *own == state).count() as i64);
    }
    let with_warnings: Gauge = Gauge::default();
    with_warnings.set(records.iter().flatten().filter(|record| !record.warnings.is_empty()).count() as i64);
    let oldest = records.iter().filter_map(|record| record.as_ref()?.succeeded).min();
    let staleness: Gauge = Gauge::default();
    staleness.set(oldest.map_or(0, |oldest| Timestamp::now().duration_since(oldest).as_secs()));
    registry.register("sources", "Sources in the configuration, by how their last sync went", by_state);
    registry.register(
        "sources_with_warnings",
        "Sources of which something was withheld, or could not be fetched",
        with_warnings,
    );
    registry.register(
        "source_staleness_seconds",
        "The longest that any source has gone since it was in sync",
        staleness,
    );
}
