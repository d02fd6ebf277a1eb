//! The commit that comes before every reply, and is also the revocation check.
//!
//! A batch is closed first. Its transaction then reads the epochs, and inserts only the events that were decided
//! on the current ones. A request that starts after a revocation returns joins a batch that closes later still,
//! so it cannot be served on the old access.

use std::collections::HashMap;
use std::sync::Arc;

use tokio::sync::{mpsc, oneshot};

use crate::snapshot::epoch;
use crate::{Epoch, Event, Store, StoreError};

const MAX_WAITING: usize = 8192;
const MAX_BATCH: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use = "a stale request must be decided again"]
pub enum Committed {
    Recorded,
    /// Access has changed since the decision. Nothing was recorded, and nothing may be sent.
    Stale,
}

pub struct Ledger(mpsc::Sender<Entry>);

struct Entry {
    event: Event,
    decided_on: Option<Epoch>,
    done: oneshot::Sender<Committed>,
}

impl Ledger {
    /// Starts the writing thread, which ends when the ledger is dropped.
    pub fn start(store: Arc<Store>, on_failure: impl Fn(&StoreError) + Send + 'static) -> Self {
        let (sender, mut receiver) = mpsc::channel(MAX_WAITING);
        std::thread::spawn(move || {
            let mut batch = Vec::new();
            while receiver.blocking_recv_many(&mut batch, MAX_BATCH) > 0 {
                if let Err(error) = commit_batch(&store, std::mem::take(&mut batch)) {
                    on_failure(&error);
                }
            }
        });
        Self(sender)
    }

    /// Records `event` if `decided_on` is still its tenant's epoch. `None` is for events that rest on no access.
    pub async fn commit(&self, mut event: Event, decided_on: Option<Epoch>) -> Result<Committed, StoreError> {
        event.policy = decided_on.as_ref().map(Epoch::to_string);
        let (done, committed) = oneshot::channel();
        self.0.try_send(Entry { event, decided_on, done }).map_err(|_| StoreError::LedgerUnavailable)?;
        committed.await.map_err(|_| StoreError::LedgerUnavailable)
    }
}

fn commit_batch(store: &Store, batch: Vec<Entry>) -> Result<(), StoreError> {
    let answers = store.write_audit(|recording| {
        let mut epochs = HashMap::new();
        let mut answers = Vec::with_capacity(batch.len());
        for Entry { event, decided_on, done } in batch {
            if let Some(Epoch { tenant, .. }) = decided_on.as_ref().filter(|stamp| !epochs.contains_key(&stamp.tenant))
            {
                epochs.insert(tenant.clone(), epoch(recording.sql, tenant)?);
            }
            if decided_on.is_none_or(|stamp| epochs.get(&stamp.tenant) == Some(&stamp)) {
                recording.append(event)?;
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
