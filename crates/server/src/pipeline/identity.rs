//! Who is asking, and what they may do now.

use std::borrow::Cow;
use std::net::IpAddr;
use std::sync::Arc;

use jiff::Timestamp;
use moka::sync::Cache;
use scopewell_scope::{Grant, Limit, Project, Tenant};
use scopewell_search::ShardCache;
use scopewell_store::{Actor, Event, KeyId, SecretDigest, Session, Snapshot, Store, StoreError, Venue};
use tokio::task::block_in_place;

use super::Node;
use crate::mcp::Failure;
use crate::oauth::{Presented, Token};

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
    Token {
        presented: Presented,
        endpoint: Option<Tenant>,
        address: IpAddr,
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
#[derive(Clone)]
pub(super) enum Subject {
    /// `fitness` says whether the credential is right for this request. One that is not is logged under its owner.
    Key {
        tenant: Tenant,
        id: KeyId,
        fitness: Result<(), Failure>,
    },
    Token {
        token: Arc<Token>,
        fitness: Result<(), Failure>,
    },
    Anonymous {
        tenant: Tenant,
        address: IpAddr,
    },
    Local {
        actor: Actor,
        reads_as: LocalReader,
    },
}

pub(crate) struct Directory {
    store: Arc<Store>,
    pub(crate) venue: Venue,
    owners: Cache<SecretDigest, (Tenant, KeyId)>,
    snapshots: Cache<Tenant, Arc<Snapshot>>,
    shards: Arc<ShardCache>,
}

impl Node {
    pub(super) async fn authenticate(&self, caller: Result<Caller, Failure>) -> Result<Subject, Failure> {
        let fits = |endpoint: Option<Tenant>, tenant: &Tenant| {
            endpoint
                .is_none_or(|endpoint| endpoint == *tenant)
                .then_some(())
                .ok_or(Failure::BadCredential("another tenant's endpoint"))
        };
        Ok(match caller? {
            Caller::Key { secret, endpoint } => {
                let (tenant, id) =
                    self.directory.owners.get(&secret).map_or_else(|| self.directory.look_up(secret), Ok)?;
                Subject::Key { fitness: fits(endpoint, &tenant), tenant, id }
            }
            Caller::Token { presented, endpoint, address } => {
                let token = self
                    .issuers
                    .identify(&presented.token, endpoint.as_ref(), || self.limiter.admit_stranger(address))
                    .await?;
                let fitness = fits(endpoint, &token.tenant)
                    .and_then(|()| unexpired(&token))
                    .and_then(|()| self.issuers.check(&token, &presented, &self.store));
                Subject::Token { token, fitness }
            }
            Caller::Anonymous { tenant, address } => Subject::Anonymous { tenant, address },
            Caller::Local { actor, reads_as } => Subject::Local { actor, reads_as },
        })
    }
}

fn unexpired(token: &Token) -> Result<(), Failure> {
    if Timestamp::now() < token.expires { Ok(()) } else { Err(Failure::BadCredential("expired")) }
}

impl Directory {
    pub(super) fn new(store: Arc<Store>, venue: Venue, shards: Arc<ShardCache>) -> Self {
        Self { store, venue, shards, owners: Cache::new(CACHED_KEYS), snapshots: Cache::new(CACHED_TENANTS) }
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
        let load = || {
            let snapshot = self.store.snapshot(tenant)?;
            if stale.is_some() {
                self.shards.keep_only(tenant, &snapshot.library);
            }
            Ok::<_, StoreError>(Arc::new(snapshot))
        };
        block_in_place(|| self.snapshots.try_get_with_by_ref(tenant, load)).map_err(Failure::internal)
    }

    /// A snapshot that was current at some moment after this was called.
    pub(super) fn current_snapshot(&self, tenant: &Tenant) -> Result<Arc<Snapshot>, Failure> {
        let wanted = block_in_place(|| self.store.epoch(tenant)).map_err(Failure::internal)?;
        let mut snapshot = self.snapshot(tenant, None)?;
        for _ in 0..3 {
            if snapshot.epoch.is_before(&wanted) {
                snapshot = self.snapshot(tenant, Some(&snapshot))?;
            }
        }
        Ok(snapshot)
    }

    /// A key may be newer than the cached snapshot, and its user must be known from a request's first step.
    pub(super) fn with_key_of(&self, subject: &Subject, snapshot: Arc<Snapshot>) -> Result<Arc<Snapshot>, Failure> {
        match subject {
            Subject::Key { tenant, id, .. } if !snapshot.keys.contains_key(id) => self.current_snapshot(tenant),
            _ => Ok(snapshot),
        }
    }

    /// Adds the user of a good token who has not signed in before, and returns a snapshot that has them.
    pub(super) fn sign_in_if_new(&self, subject: &Subject, snapshot: Arc<Snapshot>) -> Result<Arc<Snapshot>, Failure> {
        let Subject::Token { token, fitness: Ok(()) } = subject else { return Ok(snapshot) };
        let is_new = |snapshot: &Snapshot| {
            !snapshot.is_locked_down && snapshot.users.get(&token.user).is_none_or(|user| user.issuer.is_none())
        };
        if !is_new(&snapshot) {
            return Ok(snapshot);
        }
        if is_new(&*self.current_snapshot(&token.tenant)?) {
            let mut event =
                Event { target: Some(token.user.to_string()), ..Event::begin(token.tenant.clone(), "user/sign-in") };
            subject.record_in(&mut event, None);
            block_in_place(|| self.store.sign_in(event, &token.user, &token.issuer.url)).map_err(Failure::internal)?;
        }
        self.current_snapshot(&token.tenant)
    }

    pub(super) fn grant<'a>(&self, subject: &Subject, snapshot: &'a Snapshot) -> Result<Cow<'a, Grant>, Failure> {
        self.grant_unless(snapshot.is_locked_down, subject, snapshot)
    }

    pub(super) fn grant_unless<'a>(
        &self,
        is_stopped: bool,
        subject: &Subject,
        snapshot: &'a Snapshot,
    ) -> Result<Cow<'a, Grant>, Failure> {
        let unless = |lapse: Option<&'static str>| lapse.map_or(Ok(()), |lapse| Err(Failure::BadCredential(lapse)));
        match subject {
            Subject::Key { fitness: Err(failure), .. } | Subject::Token { fitness: Err(failure), .. } => {
                Err(failure.clone())
            }
            _ if is_stopped => Err(Failure::LockedDown),
            Subject::Key { id, .. } | Subject::Local { reads_as: LocalReader::Key(id), .. } => {
                let (key, grant) = snapshot.keys.get(id).ok_or(Failure::BadCredential("unknown"))?;
                unless(snapshot.users.get(&key.user).map_or(Some("unknown"), |user| key.lapse(user)))?;
                unless(
                    (matches!(subject, Subject::Key { .. }) && !key.works_at(&self.venue))
                        .then_some("another environment or audience"),
                )?;
                Ok(Cow::Borrowed(grant))
            }
            Subject::Token { token, .. } => {
                let user =
                    snapshot.users.get(&token.user).filter(|user| user.issuer.as_ref() == Some(&token.issuer.url));
                let user = user.ok_or(Failure::BadCredential("that name is another issuer's user"))?;
                unexpired(token)?;
                unless(user.bars(token.issued).or(snapshot.revoked_tokens.contains(&token.id).then_some("revoked")))?;
                Ok(Cow::Owned(Grant::for_user(token.tenant.clone(), &user.access_with(&token.projects, &token.groups))))
            }
            Subject::Anonymous { tenant, .. } => Ok(Cow::Owned(Grant::anonymous(tenant.clone()))),
            Subject::Local { actor, reads_as: LocalReader::Member(projects) } => {
                Ok(Cow::Owned(Grant::local_member(actor.tenant.clone(), projects.clone())))
            }
        }
    }
}

impl Subject {
    pub(super) fn tenant(&self) -> &Tenant {
        match self {
            Self::Token { token, .. } => &token.tenant,
            Self::Key { tenant, .. }
            | Self::Anonymous { tenant, .. }
            | Self::Local { actor: Actor { tenant, .. }, .. } => tenant,
        }
    }

    pub(super) fn is_anonymous(&self) -> bool {
        matches!(self, Self::Anonymous { .. })
    }

    /// Whose sessions it may use. A refreshed token is the same owner.
    pub(super) fn owner(&self) -> String {
        match self {
            Self::Key { id, .. } => id.to_string(),
            Self::Token { token, .. } => {
                Session::owner_for_tokens(&token.user, token.client.as_ref().map_or("", |client| client.as_str()))
            }
            Self::Anonymous { .. } => "anonymous".to_owned(),
            Self::Local { actor, .. } => actor.user.clone(),
        }
    }

    /// When its credential lapses with no change to the snapshot.
    pub(super) fn expires(&self, snapshot: &Snapshot) -> Option<Timestamp> {
        match self {
            Self::Key { id, .. } => snapshot.keys.get(id).map(|(key, _)| key.expires),
            Self::Token { token, .. } => Some(token.expires),
            Self::Anonymous { .. } | Self::Local { .. } => None,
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
            Self::Token { token, .. } => {
                (event.user, event.credential) = (Some(token.user.to_string()), Some(token.id.to_string()));
                event.client = token.client.as_ref().map(ToString::to_string);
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
