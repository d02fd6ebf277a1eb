//! Counts the open streams, and wakes a tenant's when any process has changed its access.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use scopewell_scope::Tenant;
use scopewell_store::Snapshot;
use tokio::sync::{Semaphore, watch};
use tokio::task::block_in_place;

use super::limit::network;
use super::{Admitted, Node, Subject};
use crate::mcp::Failure;

const PULSE_PERIOD: Duration = Duration::from_millis(150);
const STREAMS_PER_USER: usize = 100;
const STREAMS_PER_NODE: usize = 20_000;
const STREAMS_PER_TENANT: usize = 12_000;
/// So that a publish to many listeners leaves room in the ledger for requests.
const AT_WORK: usize = 256;

/// A tenant's pulse and its snapshot as of that pulse, or nothing if the database could not be read.
pub(super) type Pulse = Option<(i64, Arc<Snapshot>)>;
type Counts = Arc<Mutex<(usize, HashMap<(Tenant, String), usize>)>>;

pub(super) struct Streams {
    pulses: Mutex<HashMap<Tenant, watch::Sender<Pulse>>>,
    counts: Counts,
    pub(super) turns: Semaphore,
}

/// Room for one stream, given back when it is dropped.
pub(crate) struct Slot {
    pub(super) pulse: watch::Receiver<Pulse>,
    counts: Counts,
    user: (Tenant, String),
}

impl Default for Streams {
    fn default() -> Self {
        Self { pulses: Mutex::default(), counts: Counts::default(), turns: Semaphore::new(AT_WORK) }
    }
}

impl Node {
    pub(crate) fn stream_count(&self) -> usize {
        self.streams.counts.lock().0
    }
}

impl Admitted {
    pub(crate) fn reserve_stream(&self) -> Result<Slot, Failure> {
        let name = match &self.subject {
            Subject::Anonymous { address, .. } => Some(network(*address).to_string()),
            _ => self.event.user.clone(),
        };
        let user = (self.subject.tenant().clone(), name.unwrap_or_default());
        let (all, by_user) = &mut *self.node.streams.counts.lock();
        let mut pulses = self.node.streams.pulses.lock();
        let pulse = pulses.entry(user.0.clone()).or_default();
        if *all >= STREAMS_PER_NODE
            || pulse.receiver_count() >= STREAMS_PER_TENANT
            || by_user.get(&user).is_some_and(|count| *count >= STREAMS_PER_USER)
        {
            return Err(Failure::TooMany("streams are open; close one"));
        }
        *all += 1;
        *by_user.entry(user.clone()).or_default() += 1;
        Ok(Slot { pulse: pulse.subscribe(), counts: Arc::clone(&self.node.streams.counts), user })
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let (all, by_user) = &mut *self.counts.lock();
        *all -= 1;
        if let Some(others) = by_user.remove(&self.user).map(|count| count - 1).filter(|others| *others > 0) {
            by_user.insert(self.user.clone(), others);
        }
    }
}

pub(super) async fn take_pulses(node: Weak<Node>) {
    loop {
        tokio::time::sleep(PULSE_PERIOD).await;
        let Some(node) = node.upgrade() else { return };
        let (tenants, senders): (Vec<_>, Vec<_>) = {
            let mut pulses = node.streams.pulses.lock();
            pulses.retain(|_, sender| !sender.is_closed());
            pulses.iter().map(|(tenant, sender)| (tenant.clone(), sender.clone())).unzip()
        };
        let counts = if tenants.is_empty() {
            Vec::new()
        } else {
            block_in_place(|| node.store.pulses(&tenants)).unwrap_or_default()
        };
        for (number, (tenant, sender)) in tenants.iter().zip(senders).enumerate() {
            let count = counts.get(number).copied();
            if count.is_none() || count != sender.borrow().as_ref().map(|(known, _)| *known) {
                sender.send_replace(count.zip(node.directory.current_snapshot(tenant).ok()));
            }
        }
    }
}
