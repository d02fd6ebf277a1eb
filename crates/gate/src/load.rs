//! How much work a node takes on, and each tenant's share of it. What does not fit is refused at once.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use scopewell_scope::Tenant;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::failure::Failure;

/// For waiting on an issuer or the database, and for a turn at a core together with the decision and its commit.
pub(crate) const REQUEST_TIME: Duration = Duration::from_secs(15);
/// Of one tenant's requests for pages, including those that wait for a shard or for their commit.
const AT_WORK: usize = 32;
/// Uploads and passes over the log. A tenant has one at a time.
const HEAVY: usize = 3;
const HEAVY_QUEUE: usize = 16;
const HEAVY_WAIT: Duration = Duration::from_mins(5);

/// A part of the node's capacity, which is given back when this is dropped.
pub type LoadPermit = OwnedSemaphorePermit;

pub(crate) struct Load {
    most: usize,
    cores: usize,
    requests: Arc<Semaphore>,
    heavy: Arc<Semaphore>,
    shares: Mutex<HashMap<Tenant, Share>>,
}

struct Share {
    requests: Arc<Semaphore>,
    at_work: Arc<Semaphore>,
    next_in_turn: Arc<Semaphore>,
    heavy_queue: Arc<Semaphore>,
    heavy: Arc<Semaphore>,
}

impl Load {
    pub(crate) fn new(most: usize) -> Self {
        let cores = tokio::runtime::Handle::current().metrics().num_workers();
        Self { most, cores, requests: semaphore(most), heavy: semaphore(HEAVY), shares: Mutex::default() }
    }

    pub(crate) fn in_flight(&self) -> usize {
        self.most - self.requests.available_permits()
    }

    pub(crate) fn enter(&self) -> Result<LoadPermit, Failure> {
        Arc::clone(&self.requests).try_acquire_owned().map_err(|_| Failure::Overloaded)
    }

    pub(crate) fn enter_as(&self, tenant: &Tenant) -> Result<LoadPermit, Failure> {
        self.share(tenant, |share| &share.requests).try_acquire_owned().map_err(|_| Failure::TenantOverloaded)
    }

    /// Work runs to its end once begun, and the runtime runs tasks in the order in which they become ready. So a tenant
    /// has no more of them ready than there are cores, and every other tenant's request is next but for those.
    pub(crate) async fn begin_work(&self, tenant: &Tenant, deadline: Instant) -> Result<LoadPermit, Failure> {
        let (at_work, next_in_turn, is_alone) = self.with_share(tenant, |share| {
            let is_alone = share.requests.available_permits() + 1 >= self.most.div_ceil(2);
            (Arc::clone(&share.at_work), Arc::clone(&share.next_in_turn), is_alone)
        });
        let at_work = wait_until(at_work, deadline).await?;
        // On one core nothing overlaps until a task gives way, so no request can tell that it is alone.
        if !is_alone || self.cores == 1 {
            let _next_in_turn = wait_until(next_in_turn, deadline).await?;
            // The requests that wait in their sockets are let in, and counted, first.
            tokio::task::yield_now().await;
        }
        Ok(at_work)
    }

    pub(crate) async fn queue_heavy_work(&self, tenant: &Tenant) -> Result<[LoadPermit; 2], Failure> {
        let place = self.share(tenant, |share| &share.heavy_queue).try_acquire_owned();
        let place = place.map_err(|_| Failure::TenantOverloaded)?;
        Ok([place, wait_until(self.share(tenant, |share| &share.heavy), Instant::now() + HEAVY_WAIT).await?])
    }

    pub(crate) async fn begin_heavy_work(&self) -> Result<LoadPermit, Failure> {
        wait_until(Arc::clone(&self.heavy), Instant::now() + HEAVY_WAIT).await
    }

    pub(crate) fn forget_idle(&self) {
        let is_held = |semaphore: &Arc<Semaphore>| Arc::strong_count(semaphore) > 1;
        let mut shares = self.shares.lock();
        shares.retain(|_, share| is_held(&share.requests) || is_held(&share.at_work) || is_held(&share.heavy_queue));
    }

    fn share(&self, tenant: &Tenant, part: fn(&Share) -> &Arc<Semaphore>) -> Arc<Semaphore> {
        self.with_share(tenant, |share| Arc::clone(part(share)))
    }

    fn with_share<T>(&self, tenant: &Tenant, take: impl FnOnce(&Share) -> T) -> T {
        let mut shares = self.shares.lock();
        let share = shares.entry(tenant.clone()).or_insert_with(|| Share {
            requests: semaphore(self.most.div_ceil(2)),
            at_work: semaphore(AT_WORK),
            next_in_turn: semaphore(self.cores),
            heavy_queue: semaphore(HEAVY_QUEUE),
            heavy: semaphore(1),
        });
        take(share)
    }
}

fn semaphore(permits: usize) -> Arc<Semaphore> {
    Arc::new(Semaphore::new(permits))
}

async fn wait_until(semaphore: Arc<Semaphore>, deadline: Instant) -> Result<LoadPermit, Failure> {
    match tokio::time::timeout_at(deadline.into(), semaphore.acquire_owned()).await {
        Ok(Ok(permit)) => Ok(permit),
        _ => Err(Failure::TooSlow),
    }
}
