//! Whose key a secret is, without letting invented keys keep the database busy.

use std::sync::Arc;
use std::time::{Duration, Instant};

use moka::sync::Cache;
use scopewell_scope::{KeyId, Tenant};
use scopewell_store::{KeyFilter, SecretDigest};
use tokio::sync::Mutex;

use crate::failure::Failure;
use crate::lookups::Lookups;

const CACHED_KEYS: u64 = 100_000;
/// A flood has the filter read again no more often than this, and for no more than a tenth of the time.
const FILTER_PERIOD: Duration = Duration::from_secs(1);

pub(crate) struct KeyOwners {
    known: Cache<SecretDigest, (Tenant, KeyId)>,
    /// With when it is due to be read again. It is first read when an address passes its limit.
    filter: Mutex<Option<(Arc<KeyFilter>, Instant)>>,
}

impl KeyOwners {
    pub(crate) fn new() -> Self {
        Self { known: Cache::new(CACHED_KEYS), filter: Mutex::default() }
    }

    /// A miss is never cached, so a new key works at once. `admit` is asked before the database is. If it says to wait,
    /// a real key is still looked up, so that a flood does not shut out those who share its address.
    pub(crate) async fn owner_of(
        &self,
        secret: SecretDigest,
        lookups: &Lookups,
        admit: impl FnOnce() -> Result<(), Duration>,
    ) -> Result<(Tenant, KeyId), Failure> {
        if let Some(owner) = self.known.get(&secret) {
            return Ok(owner);
        }
        if let Err(wait) = admit()
            && !self.filter(lookups).await?.may_have(secret)
        {
            return Err(Failure::RateLimited(wait));
        }
        let owner = lookups.run(move |store| store.find_key(secret)).await?.ok_or(Failure::BadCredential("unknown"))?;
        self.known.insert(secret, owner.clone());
        Ok(owner)
    }

    async fn filter(&self, lookups: &Lookups) -> Result<Arc<KeyFilter>, Failure> {
        let mut kept = self.filter.lock().await;
        let began = Instant::now();
        let earlier = match &*kept {
            Some((filter, due)) if began < *due => return Ok(Arc::clone(filter)),
            Some((filter, _)) => Some(Arc::clone(filter)),
            None => None,
        };
        let read = lookups.run(move |store| Ok(store.key_filter(earlier.as_deref())?.map(Arc::new).or(earlier)));
        let filter = read.await?.ok_or(Failure::Internal)?;
        *kept = Some((Arc::clone(&filter), began + FILTER_PERIOD.max(10 * began.elapsed())));
        Ok(filter)
    }
}
