//! How much work a node takes on, and each tenant's share of it. What does not fit is refused at once.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use scopewell_scope::Tenant;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::failure::Failure;

/// For waiting on an issuer or for a core, and for a decision that is made again while access keeps changing.
pub(crate) const REQUEST_TIME: Duration = Duration::from_secs(15);
/// Of one tenant's requests for pages. Another tenant's request waits for a core behind no more than these.
const AT_WORK: usize = 32;
/// Uploads and passes over the log. A tenant has one at a time.
const HEAVY: usize = 3;
const HEAVY_QUEUE: usize = 16;
const HEAVY_WAIT: Duration = Duration::from_mins(5);

/// A part of the node's capacity, which is given back when this is dropped.
pub type LoadPermit = OwnedSemaphorePermit;

pub(crate) struct Load {
    most: usize,
    requests: Arc<Semaphore>,
    heavy: Arc<Semaphore>,
    shares: Mutex<HashMap<Tenant, Share>>,
}

struct Share {
    requests: Arc<Semaphore>,
    at_work: Arc<Semaphore>,
    heavy_queue: Arc<Semaphore>,
    heavy: Arc<Semaphore>,
}

impl Load {
    pub(crate) fn new(most: usize) -> Self {
        Self { most, requests: semaphore(most), heavy: semaphore(HEAVY), shares: Mutex::default() }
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

    pub(crate) async fn begin_work(&self, tenant: &Tenant) -> Result<LoadPermit, Failure> {
        // Work runs to its end once begun, so the requests that wait in their sockets are let in, and counted, first.
        if self.in_flight() > 1 {
            tokio::task::yield_now().await;
        }
        wait_for(self.share(tenant, |share| &share.at_work), REQUEST_TIME).await
    }

    pub(crate) async fn queue_heavy_work(&self, tenant: &Tenant) -> Result<[LoadPermit; 2], Failure> {
        let place = self.share(tenant, |share| &share.heavy_queue).try_acquire_owned();
        let place = place.map_err(|_| Failure::TenantOverloaded)?;
        Ok([place, wait_for(self.share(tenant, |share| &share.heavy), HEAVY_WAIT).await?])
    }

    pub(crate) async fn begin_heavy_work(&self) -> Result<LoadPermit, Failure> {
        wait_for(Arc::clone(&self.heavy), HEAVY_WAIT).await
    }

    pub(crate) fn forget_idle(&self) {
        let is_held = |semaphore: &Arc<Semaphore>| Arc::strong_count(semaphore) > 1;
        let mut shares = self.shares.lock();
        shares.retain(|_, share| is_held(&share.requests) || is_held(&share.at_work) || is_held(&share.heavy_queue));
    }

    fn share(&self, tenant: &Tenant, part: fn(&Share) -> &Arc<Semaphore>) -> Arc<Semaphore> {
        let mut shares = self.shares.lock();
        let share = shares.entry(tenant.clone()).or_insert_with(|| Share {
            requests: semaphore(self.most.div_ceil(2)),
            at_work: semaphore(AT_WORK),
            heavy_queue: semaphore(HEAVY_QUEUE),
            heavy: semaphore(1),
        });
        Arc::clone(part(share))
    }
}

fn semaphore(permits: usize) -> Arc<Semaphore> {
    Arc::new(Semaphore::new(permits))
}

async fn wait_for(semaphore: Arc<Semaphore>, at_most: Duration) -> Result<LoadPermit, Failure> {
    match tokio::time::timeout(at_most, semaphore.acquire_owned()).await {
        Ok(Ok(permit)) => Ok(permit),
        _ => Err(Failure::TooSlow),
    }
}
