//! The commit that comes before every reply, and is also the revocation check.
//!
//! A batch is closed first. Its transaction then reads the epochs, and inserts only the events that were decided
//! on the current ones. A request that starts after a revocation returns joins a batch that closes later still,
//! so it cannot be served on the old access.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::{mpsc, oneshot};

use crate::database::Sql;
use crate::snapshot::epoch;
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

pub struct Ledger(mpsc::Sender<Entry>);

struct Entry {
    event: Option<Event>,
    decided_on: Option<Epoch>,
    done: oneshot::Sender<Committed>,
}

impl Ledger {
    /// Starts the writing thread, which ends when the ledger is dropped.
    pub fn start(store: Arc<Store>, on_failure: impl Fn(&StoreError) + Send + 'static) -> Self {
        let (sender, mut receiver) = mpsc::channel(MAX_WAITING);
        std::thread::spawn(move || {
            let (mut batch, mut uses) = (Vec::new(), RecentUses(HashSet::new(), Instant::now()));
            while receiver.blocking_recv_many(&mut batch, MAX_BATCH) > 0 {
                if let Err(error) = commit_batch(&store, std::mem::take(&mut batch), &mut uses) {
                    on_failure(&error);
                }
            }
        });
        Self(sender)
    }

    /// Records `event` if `decided_on` is still its tenant's epoch. `None` is for events that rest on no access.
    /// With no event, it only checks the epoch.
    pub async fn commit(&self, mut event: Option<Event>, decided_on: Option<Epoch>) -> Result<Committed, StoreError> {
        event.iter_mut().for_each(|event| event.policy = decided_on.as_ref().map(Epoch::to_string));
        let (done, committed) = oneshot::channel();
        self.0.try_send(Entry { event, decided_on, done }).map_err(|_| StoreError::LedgerUnavailable)?;
        committed.await.map_err(|_| StoreError::LedgerUnavailable)
    }
}

fn commit_batch(store: &Store, batch: Vec<Entry>, uses: &mut RecentUses) -> Result<(), StoreError> {
    let answers = store.write_audit(|recording| {
        let mut epochs = HashMap::new();
        let mut answers = Vec::with_capacity(batch.len());
        for Entry { event, decided_on, done } in batch {
            if let Some(Epoch { tenant, .. }) = decided_on.as_ref().filter(|stamp| !epochs.contains_key(&stamp.tenant))
            {
                epochs.insert(tenant.clone(), epoch(recording.sql, tenant)?);
            }
            if decided_on.is_none_or(|stamp| epochs.get(&stamp.tenant) == Some(&stamp)) {
                event
                    .into_iter()
                    .try_for_each(|event| uses.note(recording.sql, &event).and_then(|()| recording.append(event)))?;
                answers.push((done, Committed::Recorded));
            } else {
                answers.push((done, Committed::Stale));
            }
        }
        Ok(answers)
    })?;
    for (done, answer) in answers {
        // A client that has gone away needs no answer.
        let _ = done.send(answer);
    }
    Ok(())
}

/// Keys whose use has been written down since a moment ago, so that a busy key does not cost a write each time.
struct RecentUses(HashSet<String>, Instant);

impl RecentUses {
    fn note(&mut self, sql: &rusqlite::Connection, event: &Event) -> Result<(), StoreError> {
        if self.1.elapsed() > LAST_USE_PRECISION {
            *self = Self(HashSet::new(), Instant::now());
        }
        // An operator who looks through a key does not use it.
        let is_use = event.outcome == Outcome::Allowed && event.client.as_deref() != Some("command line");
        if let Some(id) = event.credential.as_ref().filter(|id| is_use && !self.0.contains(*id)) {
            sql.run(
                "UPDATE keys SET last_used_at = ?2 WHERE id = ?1",
                rusqlite::params![id, event.time.as_microsecond()],
            )?;
            self.0.insert(id.clone());
        }
        Ok(())
    }
}
