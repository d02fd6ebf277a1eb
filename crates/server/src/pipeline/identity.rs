//! Who is asking, and what they may do now.

use std::borrow::Cow;
use std::net::IpAddr;
use std::sync::Arc;

use jiff::Timestamp;
use moka::sync::Cache;
use scopewell_scope::{Grant, Limit, Project, Tenant};
use scopewell_store::{Actor, Event, KeyId, KeyStatus, SecretDigest, Snapshot, Store};
use tokio::task::block_in_place;

use crate::mcp::Failure;

const CACHED_KEYS: u64 = 100_000;
const CACHED_TENANTS: u64 = 10_000;

/// What a transport knows of its peer. Nothing here comes from a message.
#[derive(Clone)]
pub enum Caller {
    /// `endpoint` is the tenant whose own endpoint was called, if any.
    Key {
        secret: SecretDigest,
        endpoint: Option<Tenant>,
    },
    Anonymous {
        tenant: Tenant,
        address: IpAddr,
    },
    /// Whoever launched this process, who can open the data folder anyway.
    Local {
        actor: Actor,
        reads_as: LocalReader,
    },
}

#[derive(Clone)]
pub enum LocalReader {
    Member(Limit<Project>),
    Key(KeyId),
}

/// A caller whose credential, if they gave one, is known. Whether it still works depends on a snapshot.
pub(super) enum Subject {
    Key { tenant: Tenant, id: KeyId, endpoint: Option<Tenant> },
    Anonymous { tenant: Tenant, address: IpAddr },
    Local { actor: Actor, reads_as: LocalReader },
}

pub(super) struct Directory {
    store: Arc<Store>,
    owners: Cache<SecretDigest, (Tenant, KeyId)>,
    snapshots: Cache<Tenant, Arc<Snapshot>>,
}

impl Directory {
    pub(super) fn new(store: Arc<Store>) -> Self {
        Self { store, owners: Cache::new(CACHED_KEYS), snapshots: Cache::new(CACHED_TENANTS) }
    }

    pub(super) fn authenticate(&self, caller: Caller) -> Result<Subject, Failure> {
        Ok(match caller {
            Caller::Key { secret, endpoint } => {
                let (tenant, id) = self.owners.get(&secret).map_or_else(|| self.look_up(secret), Ok)?;
                Subject::Key { tenant, id, endpoint }
            }
            Caller::Anonymous { tenant, address } => Subject::Anonymous { tenant, address },
            Caller::Local { actor, reads_as } => Subject::Local { actor, reads_as },
        })
    }

    /// A miss is never cached, so a new key works at once.
    fn look_up(&self, secret: SecretDigest) -> Result<(Tenant, KeyId), Failure> {
        let owner = block_in_place(|| self.store.find_key(secret)).map_err(Failure::internal)?;
        let owner = owner.ok_or(Failure::BadCredential("unknown"))?;
        self.owners.insert(secret, owner.clone());
        Ok(owner)
    }

    /// The cached snapshot may be old. That is safe: the ledger refuses whatever is decided on an old one.
    pub(super) fn snapshot(&self, tenant: &Tenant, stale: Option<&Snapshot>) -> Result<Arc<Snapshot>, Failure> {
        match self.snapshots.get(tenant) {
            Some(cached) if stale.is_none_or(|stale| stale.epoch != cached.epoch) => return Ok(cached),
            Some(_) => self.snapshots.invalidate(tenant),
            None => {}
        }
        let load = || self.store.snapshot(tenant).map(Arc::new);
        block_in_place(|| self.snapshots.try_get_with_by_ref(tenant, load)).map_err(Failure::internal)
    }
}

impl Subject {
    pub(super) fn tenant(&self) -> &Tenant {
        match self {
            Self::Key { tenant, .. }
            | Self::Anonymous { tenant, .. }
            | Self::Local { actor: Actor { tenant, .. }, .. } => tenant,
        }
    }

    pub(super) fn grant<'a>(&self, snapshot: &'a Snapshot) -> Result<Cow<'a, Grant>, Failure> {
        match self {
            Self::Key { tenant, endpoint: Some(endpoint), .. } if tenant != endpoint => {
                Err(Failure::BadCredential("another tenant's endpoint"))
            }
            Self::Key { id, .. } | Self::Local { reads_as: LocalReader::Key(id), .. } => {
                let (key, grant) = snapshot.keys.get(id).ok_or(Failure::BadCredential("unknown"))?;
                match key.status(Timestamp::now()) {
                    KeyStatus::Active => Ok(Cow::Borrowed(grant)),
                    lapsed => Err(Failure::BadCredential(lapsed.as_str())),
                }
            }
            Self::Anonymous { tenant, .. } => Ok(Cow::Owned(Grant::anonymous(tenant.clone()))),
            Self::Local { actor, reads_as: LocalReader::Member(projects) } => {
                Ok(Cow::Owned(Grant::local_member(actor.tenant.clone(), projects.clone())))
            }
        }
    }

    pub(super) fn record_in(&self, event: &mut Event, snapshot: Option<&Snapshot>) {
        let key = |id| snapshot.and_then(|snapshot| snapshot.keys.get(id)).map(|(key, _)| key);
        event.tenant = self.tenant().clone();
        match self {
            Self::Key { id, .. } => {
                event.credential = Some(id.to_string());
                (event.user, event.client) = key(id).map(|key| (key.user.to_string(), key.client.clone())).unzip();
            }
            Self::Anonymous { .. } => {}
            // An operator who looks through a key is not that key's user.
            Self::Local { actor, reads_as } => {
                (event.user, event.client) = (Some(actor.user.clone()), Some(actor.client.to_owned()));
                if let LocalReader::Key(id) = reads_as {
                    event.credential = key(id).map(|key| key.id.to_string());
                }
            }
        }
    }
}
