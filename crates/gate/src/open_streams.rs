//! Counts the open streams, and wakes each when any process has changed something that it rests on.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use scopewell_scope::Tenant;
use scopewell_store::{Changes, Epoch, RowName, Stamp, Store};
use tokio::sync::{Notify, Semaphore};
use tokio::task::block_in_place;

use crate::counts::{Counted, Counts};
use crate::failure::Failure;
use crate::load::LoadPermit;

const STREAMS_PER_USER: usize = 100;
const STREAMS_PER_TENANT: usize = 12_000;
const STREAMS_PER_NODE: usize = 20_000;
/// So that a publish to many listeners leaves room in the ledger for requests.
const AT_WORK: usize = 256;
/// And leaves them threads to read access on.
const CATCHING_UP: usize = 4;

pub(crate) struct OpenStreams {
    tenants: Mutex<HashMap<Tenant, Listeners>>,
    by_user: Counts,
    by_tenant: Counts,
    on_node: Arc<Semaphore>,
    pub(crate) at_work: Semaphore,
    pub(crate) catching_up: Semaphore,
}

#[derive(Default)]
struct Listeners {
    all: Vec<Weak<Listener>>,
    seen: Option<Seen>,
}

/// How far a tenant's changes have been passed on.
#[derive(Clone)]
struct Seen {
    count: i64,
    stamp: Stamp,
    ended_sessions: i64,
}

struct Listener {
    rests_on: Vec<RowName>,
    has_session: bool,
    /// The epoch that it must catch up with, or why nobody can tell.
    news: Mutex<Option<Result<Epoch, Failure>>>,
    woken: Notify,
}

/// Leave to keep one stream open, until it is dropped.
pub(crate) struct StreamPermit {
    listener: Arc<Listener>,
    _counted: (Counted, Counted, LoadPermit),
}

impl OpenStreams {
    pub(crate) fn new() -> Self {
        Self {
            tenants: Mutex::default(),
            by_user: Counts::default(),
            by_tenant: Counts::default(),
            on_node: Arc::new(Semaphore::new(STREAMS_PER_NODE)),
            at_work: Semaphore::new(AT_WORK),
            catching_up: Semaphore::new(CATCHING_UP),
        }
    }

    pub(crate) fn count(&self) -> usize {
        STREAMS_PER_NODE - self.on_node.available_permits()
    }

    pub(crate) fn reserve(
        &self,
        tenant: &Tenant,
        user: &str,
        rests_on: Vec<RowName>,
        has_session: bool,
    ) -> Result<StreamPermit, Failure> {
        let of_user = self.by_user.take(format!("{tenant} {user}"), STREAMS_PER_USER);
        let of_tenant = self.by_tenant.take(tenant.to_string(), STREAMS_PER_TENANT);
        let of_node = Arc::clone(&self.on_node).try_acquire_owned();
        let (Some(of_user), Some(of_tenant), Ok(of_node)) = (of_user, of_tenant, of_node) else {
            return Err(Failure::TooMany("streams are open; close one"));
        };
        let listener = Arc::new(Listener { rests_on, has_session, news: Mutex::default(), woken: Notify::new() });
        self.tenants.lock().entry(tenant.clone()).or_default().all.push(Arc::downgrade(&listener));
        Ok(StreamPermit { listener, _counted: (of_user, of_tenant, of_node) })
    }

    pub(crate) fn wake_changed(&self, store: &Store) {
        let (tenants, seen): (Vec<_>, Vec<_>) = {
            let mut tenants = self.tenants.lock();
            tenants.retain(|_, listeners| {
                listeners.all.retain(|listener| listener.strong_count() > 0);
                !listeners.all.is_empty()
            });
            tenants.iter().map(|(tenant, listeners)| (tenant.clone(), listeners.seen.clone())).unzip()
        };
        if tenants.is_empty() {
            return;
        }
        let counts = block_in_place(|| store.change_counts(&tenants)).unwrap_or_default();
        for (number, (tenant, seen)) in tenants.iter().zip(seen).enumerate() {
            let count = counts.get(number).copied();
            if count.is_some() && count == seen.as_ref().map(|seen| seen.count) {
                continue;
            }
            let earlier = seen.as_ref().map(|seen| &seen.stamp);
            let found =
                count.and_then(|count| Some((count, block_in_place(|| store.changes_after(tenant, earlier)).ok()?)));
            if let Some(listeners) = self.tenants.lock().get_mut(tenant) {
                listeners.wake(found);
            }
        }
    }
}

impl Listeners {
    /// `found` is nothing if the database could not be read.
    fn wake(&mut self, found: Option<(i64, Changes)>) {
        let listeners = self.all.iter().filter_map(Weak::upgrade);
        let Some((count, Changes { stamp, rows, ended_sessions })) = found else {
            return listeners.for_each(|listener| listener.tell(Err(Failure::Unavailable)));
        };
        let has_session_ended = self.seen.as_ref().is_none_or(|seen| seen.ended_sessions != ended_sessions);
        for listener in listeners {
            if rows.as_ref().is_none_or(|rows| listener.rests_on.iter().any(|row| rows.contains(row))) {
                listener.tell(Ok(stamp.epoch.clone()));
            } else if has_session_ended && listener.has_session {
                listener.woken.notify_one();
            }
        }
        self.seen = Some(Seen { count, stamp, ended_sessions });
    }
}

impl Listener {
    fn tell(&self, news: Result<Epoch, Failure>) {
        *self.news.lock() = Some(news);
        self.woken.notify_one();
    }
}

impl StreamPermit {
    /// Waits until the stream's access or its session may have changed. It is safe to cancel.
    pub(crate) async fn changed(&self) {
        self.listener.woken.notified().await;
    }

    /// The epoch that the stream must catch up with, if its access may have changed since this was last asked.
    pub(crate) fn take_news(&self) -> Result<Option<Epoch>, Failure> {
        self.listener.news.lock().take().transpose()
    }
}
