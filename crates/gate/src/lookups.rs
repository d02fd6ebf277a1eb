//! Waiting for the database on few threads, however many requests have to.

use std::sync::Arc;

use scopewell_store::{Store, StoreError};
use tokio::sync::Semaphore;

use crate::failure::Failure;
use crate::load::REQUEST_TIME;

pub(crate) struct Lookups {
    store: Arc<Store>,
    threads: Arc<Semaphore>,
}

impl Lookups {
    pub(crate) fn new(store: &Arc<Store>, threads: usize) -> Self {
        Self { store: Arc::clone(store), threads: Arc::new(Semaphore::new(threads)) }
    }

    /// Work that has begun goes on to its end, even if this gives up on it.
    pub(crate) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Store) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, Failure> {
        let done = async {
            let thread = Arc::clone(&self.threads).acquire_owned().await.map_err(Failure::internal)?;
            let store = Arc::clone(&self.store);
            let working = tokio::task::spawn_blocking(move || {
                let _thread = thread;
                work(&store)
            });
            working.await.map_err(Failure::internal)?.map_err(Failure::internal)
        };
        // Boxed, so that a request that needs no lookup does not carry room for one.
        Box::pin(tokio::time::timeout(REQUEST_TIME, done)).await.map_err(|_| Failure::TooSlow)?
    }
}
