//! Counts for Prometheus. Every label comes from a fixed list, so none can name a page, a user or a tenant.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use scopewell_store::Event;

use crate::Node;
use crate::mcp::KNOWN_METHODS;

type Labels<const N: usize> = [(&'static str, &'static str); N];

pub(crate) struct Metrics {
    decisions: Family<Labels<2>, Counter>,
    durations: Family<Labels<1>, Histogram>,
    responses: Family<[(&'static str, u16); 1], Counter>,
    pub(crate) connections: Gauge,
}

impl Metrics {
    pub(crate) fn new() -> Self {
        Self {
            decisions: Family::default(),
            durations: Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.000_25, 4.0, 9))),
            responses: Family::default(),
            connections: Gauge::default(),
        }
    }

    /// What counts `event`, which may be called once the event itself has gone to the ledger.
    pub(crate) fn counter_of(event: &Event) -> impl FnOnce(&Self) + use<> {
        let known = KNOWN_METHODS.into_iter().chain(["admin", "console", "read"]).find(|known| *known == event.method);
        let (method, outcome, micros) = (("method", known.unwrap_or("other")), event.outcome.as_str(), event.micros);
        move |metrics| {
            metrics.decisions.get_or_create(&[method, ("outcome", outcome)]).inc();
            metrics.durations.get_or_create(&[method]).observe(micros as f64 / 1e6);
        }
    }

    pub(crate) fn count_response(&self, status: u16) {
        self.responses.get_or_create(&[("status", status)]).inc();
    }
}

impl Node {
    pub(crate) fn metrics_text(&self) -> String {
        let (metrics, mut registry, mut text) = (&self.metrics, Registry::with_prefix("scopewell"), String::new());
        registry.register("decisions", "Requests that were decided or refused", metrics.decisions.clone());
        registry.register(
            "decision_seconds",
            "From a request's arrival to its commit's start",
            metrics.durations.clone(),
        );
        registry.register("responses", "HTTP responses", metrics.responses.clone());
        registry.register("connections", "Open connections", metrics.connections.clone());
        for (name, help, value) in [
            ("requests_in_flight", "Requests that are waiting or at work", self.load.in_flight()),
            ("streams", "Open streams of notifications", self.stream_count()),
            ("database_up", "Whether the log can be written", self.health.is_well().into()),
        ] {
            registry.register(name, help, ConstGauge::new(value as i64));
        }
        let _ = prometheus_client::encoding::text::encode(&mut text, &registry);
        text
    }
}
