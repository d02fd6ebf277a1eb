//! Whether the database can be used, as last seen.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use scopewell_store::{Event, StoreError};
use tokio::task::block_in_place;

use crate::Node;
use crate::log::report;

const CHECK_PERIOD: Duration = Duration::from_millis(500);
/// A check that hangs says nothing, so a good one counts only this long.
const TRUSTED_FOR: Duration = Duration::from_secs(3);

pub(crate) struct Health {
    last_seen: Mutex<Option<Instant>>,
    cannot_record: AtomicBool,
}

impl Health {
    pub(crate) fn new() -> Arc<Self> {
        Arc::new(Self { last_seen: Mutex::new(Some(Instant::now())), cannot_record: AtomicBool::new(false) })
    }

    pub(crate) fn is_well(&self) -> bool {
        !self.cannot_record.load(Ordering::Relaxed)
            && self.last_seen.lock().is_some_and(|seen| seen.elapsed() < TRUSTED_FOR)
    }

    pub(crate) fn note_failure(&self, error: &StoreError) {
        if !self.cannot_record.swap(true, Ordering::Relaxed) {
            report(format_args!("error: nothing is served: {error}"));
        }
    }
}

/// A full disk can still be read, so after a failed commit only a write shows that it is over.
pub(crate) async fn watch_database(node: Weak<Node>) {
    while let Some(node) = node.upgrade() {
        let Node { store, health, home, .. } = &*node;
        let checked = block_in_place(|| {
            store.epoch(home)?;
            if health.cannot_record.load(Ordering::Relaxed) {
                store.record(Event::begin(home.clone(), "ledger/resumed"))?;
                health.cannot_record.store(false, Ordering::Relaxed);
                report("The log can be written again.");
            }
            Ok(Instant::now())
        });
        *health.last_seen.lock() = checked.inspect_err(|error| health.note_failure(error)).ok();
        drop(node);
        tokio::time::sleep(CHECK_PERIOD).await;
    }
}
