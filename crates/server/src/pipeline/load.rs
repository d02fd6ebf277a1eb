//! How much work a node takes on, and each tenant's share of it. What does not fit is refused at once.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use scopewell_scope::Tenant;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::{Admitted, REQUEST_TIME};
use crate::mcp::Failure;

/// Of one tenant's requests for pages. Another tenant's request waits for a core behind no more than these.
const AT_WORK: usize = 32;
/// Uploads and passes over the log. A tenant has one at a time.
const HEAVY: usize = 3;
const HEAVY_LINE: usize = 16;
const HEAVY_WAIT: Duration = Duration::from_mins(5);

pub(crate) struct Load {
    most: usize,
    requests: Arc<Semaphore>,
    heavy: Arc<Semaphore>,
    shares: Mutex<HashMap<Tenant, Share>>,
}

#[derive(Clone)]
struct Share {
    requests: Arc<Semaphore>,
    at_work: Arc<Semaphore>,
    line: Arc<Semaphore>,
    heavy: Arc<Semaphore>,
}

/// Given back when it is dropped.
pub(crate) type Room = OwnedSemaphorePermit;

impl Load {
    pub(super) fn new(most: usize) -> Self {
        Self {
            most,
            requests: Arc::new(Semaphore::new(most)),
            heavy: Arc::new(Semaphore::new(HEAVY)),
            shares: Mutex::default(),
        }
    }

    pub(crate) fn in_flight(&self) -> usize {
        self.most - self.requests.available_permits()
    }

    pub(crate) fn enter(&self) -> Result<Room, Failure> {
        Arc::clone(&self.requests).try_acquire_owned().map_err(|_| Failure::Overloaded)
    }

    pub(super) fn enter_as(&self, tenant: &Tenant) -> Result<Room, Failure> {
        self.share(tenant, |share| &share.requests).try_acquire_owned().map_err(|_| Failure::TenantOverloaded)
    }

    async fn begin_work(&self, tenant: &Tenant) -> Result<Room, Failure> {
        // Work runs to its end once begun, so the requests that wait in their sockets are let in, and counted, first.
        if self.in_flight() > 1 {
            tokio::task::yield_now().await;
        }
        wait_for(self.share(tenant, |share| &share.at_work), REQUEST_TIME).await
    }

    pub(super) fn forget_idle(&self) {
        let is_held = |semaphore: &Arc<Semaphore>| Arc::strong_count(semaphore) > 1;
        self.shares.lock().retain(|_, share| [&share.requests, &share.at_work, &share.line].into_iter().any(is_held));
    }

    fn share(&self, tenant: &Tenant, part: fn(&Share) -> &Arc<Semaphore>) -> Arc<Semaphore> {
        let new = || {
            let [requests, at_work, line, heavy] =
                [self.most.div_ceil(2), AT_WORK, HEAVY_LINE, 1].map(|most| Arc::new(Semaphore::new(most)));
            Share { requests, at_work, line, heavy }
        };
        Arc::clone(part(self.shares.lock().entry(tenant.clone()).or_insert_with(new)))
    }
}

impl Admitted {
    pub(crate) async fn begin_work(&self) -> Result<Room, Failure> {
        self.or_refuse(self.node.load.begin_work(self.subject.tenant()).await).await
    }

    /// A place in the tenant's short line, and then its one turn.
    pub(crate) async fn take_tenants_turn(&self) -> Result<[Room; 2], Failure> {
        let share = |part| self.node.load.share(&self.event.tenant, part);
        let place = share(|share| &share.line).try_acquire_owned().map_err(|_| Failure::TenantOverloaded);
        let place = self.or_refuse(place).await?;
        Ok([place, self.or_refuse(wait_for(share(|share| &share.heavy), HEAVY_WAIT).await).await?])
    }

    /// It is taken only once a body has arrived, so no slow client holds one.
    pub(crate) async fn take_nodes_turn(&self) -> Result<Room, Failure> {
        self.or_refuse(wait_for(Arc::clone(&self.node.load.heavy), HEAVY_WAIT).await).await
    }

    async fn or_refuse(&self, room: Result<Room, Failure>) -> Result<Room, Failure> {
        match room {
            Ok(room) => Ok(room),
            Err(failure) => Err(self.node.refuse(failure, self.event.clone()).await),
        }
    }

    pub(crate) async fn take_heavy_turns(&self) -> Result<([Room; 2], Room), Failure> {
        Ok((self.take_tenants_turn().await?, self.take_nodes_turn().await?))
    }
}

async fn wait_for(semaphore: Arc<Semaphore>, at_most: Duration) -> Result<Room, Failure> {
    tokio::time::timeout(at_most, semaphore.acquire_owned()).await.ok().and_then(Result::ok).ok_or(Failure::TooSlow)
}
