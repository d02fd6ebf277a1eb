//! The only maker of [`Grant`].

mod connections;
mod holder;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

pub use holder::{Holder, HolderRows};
use jiff::Timestamp;

use crate::connection::Connection;
use crate::credential::{ConnectionId, Credential, Environment, Key, KeyId, KeyStatus, TokenClaims, TokenId, User};
use crate::grant::{Grant, KeyLimits, Limit, Role, UserAccess};
use crate::library::Library;
use crate::names::{Tenant, UserName};

/// All that decides the requests of some of a tenant's holders, as the database held it at one moment.
pub struct AccessState {
    tenant: Tenant,
    lockdown: Option<Lockdown>,
    library: Arc<Library>,
    /// Boxed, since most states have one of each, and a map has room for several.
    users: HashMap<UserName, Box<User>>,
    keys: HashMap<KeyId, Box<Key>>,
    connections: HashMap<ConnectionId, Box<Connection>>,
    revoked_tokens: HashSet<TokenId>,
    tokens_pruned_until: Option<Timestamp>,
}

/// Who has stopped a tenant's access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lockdown {
    /// Its own admins, who may end it.
    ByAdmins,
    ByOperator,
}

/// What a grant is wanted for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Anything that gives or publishes a page, or reaches a guarded server.
    Serve,
    /// Managing access. A lockdown that admins began must not keep them from mending things.
    Manage,
}

/// Why a credential has no grant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoGrant {
    LockedDown,
    Unknown,
    Lapsed(KeyStatus),
    OtherEnvironment,
    OtherIssuer,
    /// Their groups come from a token that does not list them.
    GroupsOmitted,
    Disconnected,
}

impl AccessState {
    /// Only the store calls this, with rows from one transaction.
    pub fn new(
        tenant: Tenant,
        lockdown: Option<Lockdown>,
        library: Library,
        users: Vec<User>,
        keys: Vec<Key>,
        revoked_tokens: HashSet<TokenId>,
    ) -> Self {
        let rows = HolderRows { users, keys, revoked_tokens, ..HolderRows::default() };
        Self::of(tenant, lockdown, Arc::new(library), rows)
    }

    /// The same library and lockdown, for other holders. Only the store calls this, having found both unchanged.
    pub fn for_holders(&self, rows: HolderRows) -> Self {
        Self::of(self.tenant.clone(), self.lockdown, Arc::clone(&self.library), rows)
    }

    fn of(tenant: Tenant, lockdown: Option<Lockdown>, library: Arc<Library>, rows: HolderRows) -> Self {
        let HolderRows { users, keys, connections, revoked_tokens, tokens_pruned_until } = rows;
        let users = users.into_iter().map(|user| (user.name.clone(), Box::new(user))).collect();
        let keys = keys.into_iter().map(|key| (key.id.clone(), Box::new(key))).collect();
        let connections = connections.into_iter().map(|own| (own.id.clone(), Box::new(own))).collect();
        Self { tenant, lockdown, library, users, keys, connections, revoked_tokens, tokens_pruned_until }
    }

    /// What `credential` may do at the server in `here` at the time `now`, or why it may do nothing.
    pub fn grant(
        &self,
        credential: Credential<'_>,
        purpose: Purpose,
        here: &Environment,
        now: Timestamp,
    ) -> Result<Grant, NoGrant> {
        match (self.lockdown, purpose) {
            (None, _) | (Some(Lockdown::ByAdmins), Purpose::Manage) => {}
            (Some(_), _) => return Err(NoGrant::LockedDown),
        }
        match credential {
            Credential::Anonymous => Ok(self.anonymous_grant()),
            Credential::Key(id) => self.key_grant(id, here, true, now),
            Credential::NamedKey(id) => self.key_grant(id, here, here.audience.is_some(), now),
            Credential::Token(claims) => Ok(self.user_grant(self.token_access(claims, now)?, Role::Reader)),
            Credential::AdminToken(claims) => {
                let access = self.token_access(claims, now)?;
                let role = access.role;
                Ok(self.user_grant(access, role))
            }
            Credential::Connection(id, claims) => self.connection_grant(id, claims, here, now),
            Credential::NamedUser(name, groups) => {
                let user = self.users.get(name).ok_or(NoGrant::Unknown)?;
                if user.disabled {
                    return Err(NoGrant::Lapsed(KeyStatus::Disabled));
                }
                let mut access = user.access_with(&Limit::nothing(), groups);
                access.groups.extend(groups.iter().cloned());
                Ok(self.user_grant(access, Role::Reader))
            }
            Credential::Member(projects, groups) => {
                let limits = KeyLimits { projects: projects.clone(), groups: groups.clone(), ..KeyLimits::default() };
                let access = limits.as_user_access();
                Ok(self.limited_grant(limits, &access))
            }
        }
    }

    fn key_grant(
        &self,
        id: &KeyId,
        here: &Environment,
        checks_audience: bool,
        now: Timestamp,
    ) -> Result<Grant, NoGrant> {
        let (key, user) = self.active_key(id, now)?;
        let is_for_other_server = key.environment.audience.is_some() && key.environment.audience != here.audience;
        if key.environment.name != here.name || (checks_audience && is_for_other_server) {
            return Err(NoGrant::OtherEnvironment);
        }
        Ok(self.limited_grant(key.limits.clone(), &user.access))
    }

    fn active_key(&self, id: &KeyId, now: Timestamp) -> Result<(&Key, &User), NoGrant> {
        let key = self.keys.get(id).ok_or(NoGrant::Unknown)?;
        let user = self.users.get(&key.user).ok_or(NoGrant::Unknown)?;
        match key.status(user, now) {
            KeyStatus::Active => Ok((key, user)),
            status => Err(NoGrant::Lapsed(status)),
        }
    }

    fn token_access(&self, claims: &TokenClaims, now: Timestamp) -> Result<UserAccess, NoGrant> {
        let user = self.users.get(&claims.user).ok_or(NoGrant::OtherIssuer)?;
        // A token of unknown age may be from before.
        let is_from_before = |time| claims.issued.is_none_or(|issued| issued <= time);
        if user.issuer.as_ref() != Some(&claims.issuer) {
            Err(NoGrant::OtherIssuer)
        } else if now >= claims.expires {
            Err(NoGrant::Lapsed(KeyStatus::Expired))
        } else if user.signed_out.is_some_and(is_from_before) {
            Err(NoGrant::Lapsed(KeyStatus::SignedOut))
        } else if user.disabled {
            Err(NoGrant::Lapsed(KeyStatus::Disabled))
        } else if self.revoked_tokens.contains(&claims.id) || self.tokens_pruned_until.is_some_and(is_from_before) {
            Err(NoGrant::Lapsed(KeyStatus::Revoked))
        } else if claims.omits_groups && user.groups_from_issuer {
            Err(NoGrant::GroupsOmitted)
        } else {
            Ok(user.access_with(&claims.projects, &claims.groups))
        }
    }

    fn anonymous_grant(&self) -> Grant {
        let nothing = UserAccess { role: Role::Reader, projects: Limit::nothing(), groups: Default::default() };
        Grant { may_act: false, ..self.limited_grant(KeyLimits::default(), &nothing) }
    }

    /// A token has no limits of its own, but for its role.
    fn user_grant(&self, access: UserAccess, role: Role) -> Grant {
        self.limited_grant(KeyLimits { role, groups: access.groups.clone(), ..KeyLimits::default() }, &access)
    }

    pub(crate) fn limited_grant(&self, mut limits: KeyLimits, user: &UserAccess) -> Grant {
        let is_member = limits.role.reads_as_member() && user.role.reads_as_member();
        limits.groups.retain(|group| user.groups.contains(group));
        Grant {
            tenant: self.tenant.clone(),
            library: Arc::clone(&self.library),
            member_of: if is_member { user.projects.clone() } else { Limit::nothing() },
            limits,
            user_role: user.role,
            users_groups: user.groups.clone(),
            may_act: is_member,
        }
    }

    /// Whether any lockdown is in force.
    pub fn is_locked_down(&self) -> bool {
        self.lockdown.is_some()
    }

    /// What is published, hidden or not.
    pub fn library(&self) -> &Library {
        &self.library
    }

    /// The user of this name, whether or not they are enabled.
    pub fn user(&self, name: &UserName) -> Option<&User> {
        self.users.get(name).map(Box::as_ref)
    }

    /// The key with this id, whether or not it works.
    pub fn key(&self, id: &KeyId) -> Option<&Key> {
        self.keys.get(id).map(Box::as_ref)
    }

    /// Every key that it has, in no order.
    pub fn keys(&self) -> impl Iterator<Item = &Key> {
        self.keys.values().map(Box::as_ref)
    }
}

impl NoGrant {
    /// Its word in the log.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::LockedDown => "lockdown",
            Self::Unknown => "unknown",
            Self::Lapsed(status) => status.as_str(),
            Self::OtherEnvironment => "another environment or audience",
            Self::OtherIssuer => "that name is another issuer's user",
            Self::GroupsOmitted => "the issuer omitted the groups",
            Self::Disconnected => "disconnected",
        }
    }
}

#[cfg(test)]
mod tests;
