//! Counts the open streams, and wakes a tenant's when any process has changed its access.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use scopewell_scope::Tenant;
use scopewell_store::{Snapshot, Store};
use tokio::sync::{Semaphore, watch};
use tokio::task::block_in_place;

use crate::counts::{Counted, Counts};
use crate::directory::Directory;
use crate::failure::Failure;
use crate::load::LoadPermit;

const STREAMS_PER_USER: usize = 100;
const STREAMS_PER_TENANT: usize = 12_000;
const STREAMS_PER_NODE: usize = 20_000;
/// So that a publish to many listeners leaves room in the ledger for requests.
const AT_WORK: usize = 256;

/// A tenant's count of changes and its snapshot as of that count, or nothing if the database could not be read.
type Latest = Option<(i64, Arc<Snapshot>)>;

pub(crate) struct OpenStreams {
    latest: Mutex<HashMap<Tenant, watch::Sender<Latest>>>,
    by_user: Counts,
    on_node: Arc<Semaphore>,
    pub(crate) at_work: Semaphore,
}

/// Leave to keep one stream open, until it is dropped.
pub(crate) struct StreamPermit {
    latest: watch::Receiver<Latest>,
    _counted: (Counted, LoadPermit),
}

impl OpenStreams {
    pub(crate) fn new() -> Self {
        let on_node = Arc::new(Semaphore::new(STREAMS_PER_NODE));
        Self { latest: Mutex::default(), by_user: Counts::default(), on_node, at_work: Semaphore::new(AT_WORK) }
    }

    pub(crate) fn count(&self) -> usize {
        STREAMS_PER_NODE - self.on_node.available_permits()
    }

    pub(crate) fn reserve(&self, tenant: &Tenant, user: &str) -> Result<StreamPermit, Failure> {
        let of_user = self.by_user.take(format!("{tenant} {user}"), STREAMS_PER_USER);
        let counted = of_user.zip(Arc::clone(&self.on_node).try_acquire_owned().ok());
        let mut all = self.latest.lock();
        let latest = all.entry(tenant.clone()).or_default();
        match counted {
            Some(counted) if latest.receiver_count() < STREAMS_PER_TENANT => {
                Ok(StreamPermit { latest: latest.subscribe(), _counted: counted })
            }
            _ => Err(Failure::TooMany("streams are open; close one")),
        }
    }

    pub(crate) fn wake_changed(&self, store: &Store, directory: &Directory) {
        let (tenants, senders): (Vec<_>, Vec<_>) = {
            let mut latest = self.latest.lock();
            latest.retain(|_, sender| !sender.is_closed());
            latest.iter().map(|(tenant, sender)| (tenant.clone(), sender.clone())).unzip()
        };
        if tenants.is_empty() {
            return;
        }
        let counts = block_in_place(|| store.change_counts(&tenants)).unwrap_or_default();
        for (number, (tenant, sender)) in tenants.iter().zip(senders).enumerate() {
            let count = counts.get(number).copied();
            let known = sender.borrow().as_ref().map(|(known, _)| *known);
            if count.is_none() || count != known {
                sender.send_replace(count.zip(directory.current_snapshot(tenant).ok()));
            }
        }
    }
}

impl StreamPermit {
    /// Waits until the tenant's access or sessions have changed. It is safe to cancel.
    pub(crate) async fn changed(&mut self) -> Result<Arc<Snapshot>, Failure> {
        self.latest.changed().await.map_err(|_| Failure::Unavailable)?;
        let latest = self.latest.borrow_and_update().clone();
        latest.map(|(_, snapshot)| snapshot).ok_or(Failure::Unavailable)
    }
}
