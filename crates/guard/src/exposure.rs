//! Remembering what a session has read, at any of a node's servers.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use scopewell_gate::{Exchange, Failure};
use scopewell_store::Seen;
use serde_json::json;
use tokio::task::block_in_place;

const SESSION_MEMORY: Duration = Duration::from_hours(7 * 24);
/// A modern client has no session over HTTP, so its credential stands for one until it has read nothing for this long.
const CREDENTIAL_MEMORY: Duration = Duration::from_hours(1);

/// It writes nothing unless one of the node's policies has a use for it.
#[derive(Clone, Default)]
pub(crate) struct ExposureRecord(Arc<AtomicBool>);

impl ExposureRecord {
    pub(crate) fn set_kept(&self, is_kept: bool) {
        self.0.store(is_kept, Ordering::Relaxed);
    }

    /// Call it before the content is fetched, so that no later call can overtake it.
    pub(crate) fn note(&self, exchange: &Exchange, seen: Seen) -> Result<(), Failure> {
        if !self.0.load(Ordering::Relaxed) || seen == Seen::default() {
            return Ok(());
        }
        let admitted = &exchange.admitted;
        let memory = if admitted.event.session.is_some() { SESSION_MEMORY } else { CREDENTIAL_MEMORY };
        block_in_place(|| admitted.gate.store.note_seen(admitted.tenant(), &address_of(exchange), seen, memory))
            .map_err(Failure::internal)
    }
}

/// Whether the session has read both a stranger's text and private data.
pub(crate) fn is_exposed(exchange: &Exchange) -> Result<bool, Failure> {
    let admitted = &exchange.admitted;
    let seen = block_in_place(|| admitted.gate.store.seen(admitted.tenant(), &address_of(exchange)));
    seen.map(|seen| seen.untrusted && seen.private).map_err(Failure::internal)
}

fn address_of(Exchange { admitted, .. }: &Exchange) -> String {
    json!([admitted.tenant(), admitted.owner(), admitted.event.session]).to_string()
}
