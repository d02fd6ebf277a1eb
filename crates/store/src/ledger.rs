//! The commit that comes before every reply, and is also the revocation check.
//!
//! A batch is closed first. Its transaction then reads the epochs, and inserts only the events that were decided
//! on the current ones. A request that starts after a revocation returns joins a batch that closes later still,
//! so it cannot be served on the old access.
//!
//! A request that finds the database free is a batch of one on its own thread, since waking the writing thread and
//! being woken by it would cost more than the commit.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};

use crate::access::epoch;
use crate::database::{Connection, params};
use crate::store::Recording;
use crate::{Epoch, Event, Outcome, Store, StoreError};

const MAX_WAITING: usize = 8192;
const MAX_BATCH: usize = 512;
const LAST_USE_PRECISION: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use = "a stale request must be decided again"]
pub enum Committed {
    Recorded,
    /// Access has changed since the decision. Nothing was recorded, and nothing may be sent.
    Stale,
}

pub struct Ledger {
    queue: mpsc::Sender<(Entry, oneshot::Sender<Committed>)>,
    book: Arc<Book>,
}

struct Book {
    store: Arc<Store>,
    uses: Mutex<RecentUses>,
    on_failure: Box<dyn Fn(&StoreError) + Send + Sync>,
}

struct Entry {
    events: Vec<Event>,
    decided_on: Option<Epoch>,
}

impl Ledger {
    /// Starts the writing thread, which ends when the ledger is dropped.
    pub fn start(store: Arc<Store>, on_failure: impl Fn(&StoreError) + Send + Sync + 'static) -> Self {
        let (queue, mut receiver) = mpsc::channel(MAX_WAITING);
        let uses = Mutex::new(RecentUses(HashSet::new(), Instant::now()));
        let book = Arc::new(Book { store, uses, on_failure: Box::new(on_failure) });
        let ledger = Self { queue, book: Arc::clone(&book) };
        std::thread::spawn(move || {
            let mut batch = Vec::new();
            while receiver.blocking_recv_many(&mut batch, MAX_BATCH) > 0 {
                let (entries, waiting): (Vec<_>, Vec<_>) = batch.drain(..).unzip();
                let answers = book.store.write_audit(|recording| book.enter(recording, entries));
                for (done, answer) in waiting.into_iter().zip(answers.inspect_err(&book.on_failure).unwrap_or_default())
                {
                    // A client that has gone away needs no answer.
                    let _ = done.send(answer);
                }
            }
        });
        ledger
    }

    /// Records `events` if `decided_on` is still its tenant's epoch. `None` is for events that rest on no access.
    /// With no events, it only checks the epoch.
    pub async fn commit(&self, mut events: Vec<Event>, decided_on: Option<Epoch>) -> Result<Committed, StoreError> {
        for event in &mut events {
            event.policy = decided_on.as_ref().map(Epoch::to_string);
        }
        // A task that never has to wait here must still give others their turn.
        tokio::task::coop::consume_budget().await;
        let (book, mut entry) = (&self.book, Some(Entry { events, decided_on }));
        if self.queue.capacity() == MAX_WAITING
            && let Some(answers) = book.store.write_audit_at_once(|recording| book.enter(recording, entry.take()))
        {
            return answers.inspect_err(&book.on_failure)?.pop().ok_or(StoreError::LedgerUnavailable);
        }
        let (done, committed) = oneshot::channel();
        entry.and_then(|entry| self.queue.try_send((entry, done)).ok()).ok_or(StoreError::LedgerUnavailable)?;
        committed.await.map_err(|_| StoreError::LedgerUnavailable)
    }
}

impl Book {
    fn enter(
        &self,
        recording: &mut Recording<'_>,
        batch: impl IntoIterator<Item = Entry>,
    ) -> Result<Vec<Committed>, StoreError> {
        let (mut epochs, mut uses, mut answers) = (HashMap::new(), self.uses.lock(), Vec::new());
        for Entry { events, decided_on } in batch {
            if let Some(Epoch { tenant, .. }) = decided_on.as_ref().filter(|stamp| !epochs.contains_key(&stamp.tenant))
            {
                epochs.insert(tenant.clone(), epoch(recording.sql, tenant)?);
            }
            if decided_on.is_none_or(|stamp| epochs.get(&stamp.tenant) == Some(&stamp)) {
                for event in events {
                    uses.note(recording.sql, &event)?;
                    recording.append(event);
                }
                answers.push(Committed::Recorded);
            } else {
                answers.push(Committed::Stale);
            }
        }
        Ok(answers)
    }
}

/// Keys whose use has been written down since a moment ago, so that a busy key does not cost a write each time.
struct RecentUses(HashSet<String>, Instant);

impl RecentUses {
    fn note(&mut self, sql: &Connection, event: &Event) -> Result<(), StoreError> {
        if self.1.elapsed() > LAST_USE_PRECISION {
            *self = Self(HashSet::new(), Instant::now());
        }
        // An operator who looks through a key does not use it.
        let is_use = event.outcome == Outcome::Allowed && event.client.as_deref() != Some("command line");
        if let Some(id) = event.credential.as_ref().filter(|id| is_use && !self.0.contains(*id)) {
            sql.run("UPDATE keys SET last_used_at = ?2 WHERE id = ?1", params![id, event.time.as_microsecond()])?;
            self.0.insert(id.clone());
        }
        Ok(())
    }
}
