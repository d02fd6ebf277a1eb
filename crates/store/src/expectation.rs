//! What someone was shown when they asked for a change. The change is made only if that is still so.

use jiff::Timestamp;
use scopewell_scope::{KeyId, Limit, Tenant, User, UserAccess, UserName};
use serde::{Deserialize, Serialize};

use crate::StoreError;
use crate::access::{epoch, find_key, find_user};
use crate::database::Connection;

/// It is checked in the transaction that makes the change.
#[derive(Clone)]
pub enum Expectation {
    User(UserName, UserState),
    Key(KeyId, KeyState),
    /// Nothing about the tenant's access has changed since its epoch was this one.
    Epoch(String),
}

/// All of a user that an admin can change. A listed user can be read as one.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct UserState {
    #[serde(flatten)]
    pub access: UserAccess,
    pub projects_from_issuer: bool,
    pub groups_from_issuer: bool,
    pub disabled: bool,
    pub signed_out: Option<Timestamp>,
}

/// What decides whether revoking a key cuts its holder off. A listed key can be read as one.
#[derive(Clone, Serialize, Deserialize)]
pub struct KeyState {
    pub replaced_by: Option<KeyId>,
}

impl Expectation {
    /// What is missing altogether is left for the change itself to refuse.
    pub(crate) fn check(&self, sql: &Connection, tenant: &Tenant) -> Result<(), StoreError> {
        let difference = match self {
            Self::User(name, shown) => {
                let now = find_user(sql, tenant, name)?.as_ref().map(UserState::of).filter(|now| now != shown);
                now.map(|now| format!("the user {name} was changed meanwhile, and now has: {}", now.in_words()))
            }
            Self::Key(id, shown) => {
                let new = find_key(sql, tenant, id)?.and_then(|key| key.replaced_by);
                let new = new.filter(|new| shown.replaced_by.as_ref() != Some(new));
                new.map(|new| {
                    format!("that key was rotated meanwhile, so revoking it would not end its replacement {new}")
                })
            }
            Self::Epoch(shown) => {
                let has_moved = epoch(sql, tenant)?.to_string() != *shown;
                has_moved.then(|| format!("the keys, users, pages or lockdown of {tenant} were changed meanwhile"))
            }
        };
        difference.map_or(Ok(()), |difference| Err(StoreError::Outdated(difference)))
    }
}

impl UserState {
    /// As they are now.
    pub fn of(user: &User) -> Self {
        Self {
            access: user.access.clone(),
            projects_from_issuer: user.projects_from_issuer,
            groups_from_issuer: user.groups_from_issuer,
            disabled: user.disabled,
            signed_out: user.signed_out,
        }
    }

    fn in_words(&self) -> String {
        let UserAccess { role, projects, groups } = &self.access;
        let mut parts = vec![format!("the role {role}")];
        parts.push(match projects {
            _ if self.projects_from_issuer => "projects from the provider".to_owned(),
            Limit::All => "all projects".to_owned(),
            Limit::Only(names) => named("project", names),
        });
        parts.push(if self.groups_from_issuer {
            "groups from the provider".to_owned()
        } else {
            named("group", groups)
        });
        parts.push(format!("the status {}", if self.disabled { "disabled" } else { "enabled" }));
        parts.extend(self.signed_out.map(|time| format!("a sign-out at {}", time.strftime("%Y-%m-%d %H:%M UTC"))));
        parts.join("; ")
    }
}

fn named<T: ToString>(kind: &str, names: impl IntoIterator<Item = T>) -> String {
    let names = Vec::from_iter(names.into_iter().map(|name| name.to_string()));
    match names.as_slice() {
        [] => format!("no {kind}"),
        [name] => format!("the {kind} {name}"),
        _ => format!("the {kind}s {}", names.join(", ")),
    }
}
