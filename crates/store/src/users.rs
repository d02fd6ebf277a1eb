use std::collections::BTreeSet;

use jiff::Timestamp;
use scopewell_scope::{Group, Limit, Project, Role, Tenant, UserAccess, UserName};
use serde::{Deserialize, Serialize};

use crate::database::{Connection, Row, now, params, to_json};
use crate::store::Recording;
use crate::{Actor, Event, Store, StoreError, sessions};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct User {
    pub name: UserName,
    #[serde(flatten)]
    pub access: UserAccess,
    /// The identity provider that they sign in with. No other can speak for them.
    pub issuer: Option<String>,
    /// Their tokens' claims decide these, until someone sets them here.
    pub projects_from_issuer: bool,
    pub groups_from_issuer: bool,
    pub disabled: bool,
    /// Tokens and keys from before this are refused.
    pub signed_out: Option<Timestamp>,
    pub created: Timestamp,
}

/// The parts of a user's access to replace. The others stay.
#[derive(Clone, Debug, Default)]
pub struct UserChange {
    pub role: Option<Role>,
    pub projects: Option<Limit<Project>>,
    pub groups: Option<BTreeSet<Group>>,
    /// Hands projects and groups back to the identity provider.
    pub follow_issuer: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum UserAction {
    Disable,
    Enable,
    SignOut,
}

impl Store {
    /// Adds a reader of all projects in no group, except as `change` says.
    pub fn add_user(&self, actor: &Actor, name: &UserName, change: UserChange) -> Result<User, StoreError> {
        self.change_access(actor, actor.event("user/add", Some(name.as_str())), |recording, event| {
            if find(recording.sql, &actor.tenant, name)?.is_some() {
                return Err(StoreError::UserExists(name.clone()));
            }
            let access = UserAccess { role: Role::Reader, projects: Limit::All, groups: BTreeSet::new() };
            save(recording.sql, event, change.apply(User::new(name, access)))
        })
    }

    pub fn set_user(&self, actor: &Actor, name: &UserName, change: UserChange) -> Result<User, StoreError> {
        self.change_user(actor, "user/set", name, |user| change.apply(user))
    }

    pub fn act_on_user(&self, actor: &Actor, name: &UserName, action: UserAction) -> Result<User, StoreError> {
        match action {
            UserAction::Disable => {
                self.change_user(actor, "user/disable", name, |user| User { disabled: true, ..user })
            }
            UserAction::Enable => self.change_user(actor, "user/enable", name, |user| User { disabled: false, ..user }),
            UserAction::SignOut => self
                .change_user(actor, "user/sign-out", name, |user| User { signed_out: Some(Timestamp::now()), ..user }),
        }
    }

    /// A first sign-in. It adds a reader who has only what their tokens say, or ties one who was added by hand to
    /// the issuer, and never undoes what was set here.
    pub fn sign_in(&self, event: Event, name: &UserName, issuer: &str) -> Result<(), StoreError> {
        let actor = Actor { tenant: event.tenant.clone(), user: name.to_string(), client: "" };
        self.change_access(&actor, event, |recording, event| {
            let nothing = UserAccess { role: Role::Reader, projects: Limit::nothing(), groups: BTreeSet::new() };
            let new = || UserChange { follow_issuer: true, ..UserChange::default() }.apply(User::new(name, nothing));
            let mut user = find(recording.sql, &actor.tenant, name)?.unwrap_or_else(new);
            if user.issuer.is_none() {
                // What `user add` gives by default was nobody's choice for a token.
                user.projects_from_issuer |= user.access.projects == Limit::All;
                user.groups_from_issuer |= user.access.groups.is_empty();
                user.issuer = Some(issuer.to_owned());
            }
            save(recording.sql, event, user).map(drop)
        })
    }

    pub fn list_users(&self, actor: &Actor) -> Result<Vec<User>, StoreError> {
        self.record(actor.event("user/list", None))?;
        self.read(&actor.tenant, |sql| all(sql, &actor.tenant))
    }

    fn change_user(
        &self,
        actor: &Actor,
        method: &str,
        name: &UserName,
        change: impl FnOnce(User) -> User,
    ) -> Result<User, StoreError> {
        self.change_access(actor, actor.event(method, Some(name.as_str())), |recording, event| {
            let user = find(recording.sql, &actor.tenant, name)?.ok_or_else(|| StoreError::NoSuchUser(name.clone()))?;
            if matches!(method, "user/disable" | "user/sign-out") {
                sessions::end_all_of(recording.sql, &actor.tenant, name)?;
            }
            save(recording.sql, event, change(user))
        })
    }
}

impl User {
    fn new(name: &UserName, access: UserAccess) -> Self {
        Self {
            name: name.clone(),
            access,
            issuer: None,
            projects_from_issuer: false,
            groups_from_issuer: false,
            disabled: false,
            signed_out: None,
            created: Timestamp::now(),
        }
    }

    /// Their access with a token whose claims map to `projects` and `groups`.
    pub fn access_with(&self, projects: &Limit<Project>, groups: &BTreeSet<Group>) -> UserAccess {
        UserAccess {
            role: self.access.role,
            projects: if self.projects_from_issuer { projects } else { &self.access.projects }.clone(),
            groups: if self.groups_from_issuer { groups } else { &self.access.groups }.clone(),
        }
    }

    /// Why a credential that was issued at `issued` is refused, if it is. One of unknown age may be from before.
    pub fn bars(&self, issued: Option<Timestamp>) -> Option<&'static str> {
        let is_signed_out = self.signed_out.is_some_and(|signed_out| issued.is_none_or(|issued| issued <= signed_out));
        is_signed_out.then_some("signed_out").or(self.disabled.then_some("disabled"))
    }
}

impl UserChange {
    fn apply(self, mut user: User) -> User {
        if self.follow_issuer {
            (user.access.projects, user.access.groups) = (Limit::nothing(), BTreeSet::new());
        }
        User {
            projects_from_issuer: (user.projects_from_issuer || self.follow_issuer) && self.projects.is_none(),
            groups_from_issuer: (user.groups_from_issuer || self.follow_issuer) && self.groups.is_none(),
            access: UserAccess {
                role: self.role.unwrap_or(user.access.role),
                projects: self.projects.unwrap_or(user.access.projects),
                groups: self.groups.unwrap_or(user.access.groups),
            },
            ..user
        }
    }
}

/// The user of this name, who is added with `access` if missing.
pub(crate) fn find_or_add(
    recording: &mut Recording<'_>,
    actor: &Actor,
    name: &UserName,
    access: UserAccess,
) -> Result<User, StoreError> {
    if let Some(user) = find(recording.sql, &actor.tenant, name)? {
        return Ok(user);
    }
    let mut event = actor.event("user/add", Some(name.as_str()));
    let user = save(recording.sql, &mut event, User::new(name, access))?;
    recording.append(event);
    Ok(user)
}

pub(crate) fn all(sql: &Connection, tenant: &Tenant) -> Result<Vec<User>, StoreError> {
    sql.all("SELECT * FROM users WHERE tenant = ?1 ORDER BY name", params![tenant.as_str()], read)
}

pub(crate) fn find(sql: &Connection, tenant: &Tenant, name: &UserName) -> Result<Option<User>, StoreError> {
    sql.first("SELECT * FROM users WHERE tenant = ?1 AND name = ?2", params![tenant.as_str(), name.as_str()], read)
}

fn save(sql: &Connection, event: &mut Event, user: User) -> Result<User, StoreError> {
    let access = event.detail.insert(to_json(&user.access)?);
    let saved = sql.first(
        "INSERT INTO users VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT (tenant, name) DO UPDATE SET
         access = ?3, issuer = ?4, projects_from_issuer = ?5, groups_from_issuer = ?6, disabled = ?7, signed_out_at = ?8 RETURNING *",
        params![event.tenant.as_str(), user.name.as_str(), *access, user.issuer, user.projects_from_issuer, user.groups_from_issuer, user.disabled, user.signed_out.map(Timestamp::as_microsecond), now()],
        read,
    )?;
    saved.ok_or(StoreError::NoSuchUser(user.name))
}

fn read(row: &Row<'_>) -> Result<User, StoreError> {
    Ok(User {
        name: row.parsed("name")?,
        access: row.json("access")?,
        issuer: row.get("issuer")?,
        projects_from_issuer: row.get("projects_from_issuer")?,
        groups_from_issuer: row.get("groups_from_issuer")?,
        disabled: row.get("disabled")?,
        signed_out: row.nullable("signed_out_at", Row::time)?,
        created: row.time("created_at")?,
    })
}
