//! What a node remembers of tenants' access. It may be old, which is safe: the ledger refuses whatever is decided on an
//! old snapshot.

use std::sync::Arc;

use moka::sync::Cache;
use scopewell_scope::{KeyId, Library, Tenant};
use scopewell_store::{Event, SecretDigest, Snapshot, Store, StoreError};
use tokio::task::block_in_place;

use crate::caller::Subject;
use crate::failure::Failure;

const CACHED_KEYS: u64 = 100_000;
const CACHED_TENANTS: u64 = 10_000;

/// It is told of a tenant's library whenever that is read anew.
pub(crate) type OnChange = Box<dyn Fn(&Tenant, &Library) + Send + Sync>;

pub(crate) struct Directory {
    store: Arc<Store>,
    owners: Cache<SecretDigest, (Tenant, KeyId)>,
    snapshots: Cache<Tenant, Arc<Snapshot>>,
    on_change: OnChange,
}

impl Directory {
    pub(crate) fn new(store: Arc<Store>, on_change: OnChange) -> Self {
        Self { store, on_change, owners: Cache::new(CACHED_KEYS), snapshots: Cache::new(CACHED_TENANTS) }
    }

    /// A miss is never cached, so a new key works at once.
    pub(crate) fn owner_of(&self, secret: SecretDigest) -> Result<(Tenant, KeyId), Failure> {
        if let Some(owner) = self.owners.get(&secret) {
            return Ok(owner);
        }
        let owner = block_in_place(|| self.store.find_key(secret)).map_err(Failure::internal)?;
        let owner = owner.ok_or(Failure::BadCredential("unknown"))?;
        self.owners.insert(secret, owner.clone());
        Ok(owner)
    }

    /// Any snapshot but the one that is `stale`.
    fn snapshot(&self, tenant: &Tenant, stale: Option<&Snapshot>) -> Result<Arc<Snapshot>, Failure> {
        match self.snapshots.get(tenant) {
            Some(cached) if stale.is_none_or(|stale| stale.epoch != cached.epoch) => return Ok(cached),
            Some(_) => self.snapshots.invalidate(tenant),
            None => {}
        }
        let load = || {
            let snapshot = self.store.snapshot(tenant)?;
            if stale.is_some() {
                (self.on_change)(tenant, snapshot.state.library());
            }
            Ok::<_, StoreError>(Arc::new(snapshot))
        };
        block_in_place(|| self.snapshots.try_get_with_by_ref(tenant, load)).map_err(Failure::internal)
    }

    /// A snapshot that was current at some moment after this was called.
    pub(crate) fn current_snapshot(&self, tenant: &Tenant) -> Result<Arc<Snapshot>, Failure> {
        let wanted = block_in_place(|| self.store.epoch(tenant)).map_err(Failure::internal)?;
        let mut snapshot = self.snapshot(tenant, None)?;
        for _ in 0..3 {
            if snapshot.epoch.is_before(&wanted) {
                snapshot = self.snapshot(tenant, Some(&snapshot))?;
            }
        }
        Ok(snapshot)
    }

    /// Any snapshot but the `stale` one that has the subject's user, who must be known from a request's first step. If
    /// `may_sign_in`, the user of a token who has not signed in before is added.
    pub(crate) fn snapshot_with(
        &self,
        subject: &Subject,
        may_sign_in: bool,
        stale: Option<&Snapshot>,
    ) -> Result<Arc<Snapshot>, Failure> {
        let snapshot = self.snapshot(subject.tenant(), stale)?;
        let token = match subject {
            Subject::Key { tenant, id } if snapshot.state.key(id).is_none() => return self.current_snapshot(tenant),
            Subject::Token { token, .. } if may_sign_in => token,
            _ => return Ok(snapshot),
        };
        let user = &token.claims.user;
        let is_new = |snapshot: &Snapshot| {
            !snapshot.state.is_locked_down() && snapshot.state.user(user).is_none_or(|user| user.issuer.is_none())
        };
        if !is_new(&snapshot) {
            return Ok(snapshot);
        }
        if is_new(&*self.current_snapshot(&token.tenant)?) {
            let mut event = Event::begin(token.tenant.clone(), "user/sign-in");
            event.target = Some(user.to_string());
            subject.record_in(&mut event, None);
            block_in_place(|| self.store.sign_in(event, user, &token.claims.issuer)).map_err(Failure::internal)?;
        }
        self.current_snapshot(&token.tenant)
    }
}
