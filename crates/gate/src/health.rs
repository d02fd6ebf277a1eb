//! Whether the database can be used, as last seen.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use scopewell_scope::Tenant;
use scopewell_store::{Event, Store, StoreError};

/// A check that hangs says nothing, so a good one counts only this long.
const TRUSTED_FOR: Duration = Duration::from_secs(3);

pub(crate) struct Health {
    last_seen: Mutex<Option<Instant>>,
    cannot_record: AtomicBool,
}

impl Health {
    pub(crate) fn new() -> Self {
        Self { last_seen: Mutex::new(Some(Instant::now())), cannot_record: AtomicBool::new(false) }
    }

    pub(crate) fn is_well(&self) -> bool {
        !self.cannot_record.load(Ordering::Relaxed)
            && self.last_seen.lock().is_some_and(|seen| seen.elapsed() < TRUSTED_FOR)
    }

    pub(crate) fn note_failure(&self, error: &StoreError) {
        if !self.cannot_record.swap(true, Ordering::Relaxed) {
            tracing::error!("nothing is served: {error}");
        }
    }

    pub(crate) fn check(&self, store: &Store, home: &Tenant) {
        let checked = self.try_database(store, home).inspect_err(|error| self.note_failure(error));
        *self.last_seen.lock() = checked.is_ok().then(Instant::now);
    }

    /// A database that is locked or full can still be read. After a failed commit, only another shows that it is over.
    fn try_database(&self, store: &Store, home: &Tenant) -> Result<(), StoreError> {
        store.check_writable()?;
        if self.cannot_record.load(Ordering::Relaxed) {
            store.record(Event::begin(home.clone(), "ledger/resumed"))?;
            self.cannot_record.store(false, Ordering::Relaxed);
            tracing::info!("The log can be written again.");
        }
        Ok(())
    }
}
