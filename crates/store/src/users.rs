use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use scopewell_scope::{Group, Limit, Project, Role, Tenant, User, UserAccess, UserName};

use crate::access::journal::RowName;
use crate::access::{find_user, read_user};
use crate::database::{Connection, now, params, to_json};
use crate::store::Recording;
use crate::{Actor, Event, Store, StoreError, sessions, upstream_tokens};

/// An event from further ahead is taken for a fault of the past, which must not bar new tokens for good.
const LONGEST_CLOCK_STEP: SignedDuration = SignedDuration::from_hours(24);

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
        self.change_holder(
            actor,
            RowName::user(name),
            actor.event("user/add", Some(name.as_str())),
            |recording, event| {
                if find_user(recording.sql, &actor.tenant, name)?.is_some() {
                    return Err(StoreError::UserExists(name.clone()));
                }
                let access = UserAccess { role: Role::Reader, projects: Limit::All, groups: BTreeSet::new() };
                save(recording.sql, event, change.apply(new_user(name, access)))
            },
        )
    }

    pub fn set_user(&self, actor: &Actor, name: &UserName, change: UserChange) -> Result<User, StoreError> {
        self.change_user(actor, "user/set", name, |_, user| Ok(change.apply(user)))
    }

    pub fn act_on_user(&self, actor: &Actor, name: &UserName, action: UserAction) -> Result<User, StoreError> {
        match action {
            UserAction::Enable => {
                self.change_user(actor, "user/enable", name, |_, user| Ok(User { disabled: false, ..user }))
            }
            UserAction::Disable => self.change_user(actor, "user/disable", name, |sql, user| {
                sessions::end_all_of(sql, &actor.tenant, name)?;
                upstream_tokens::drop_all_of(sql, &actor.tenant, name)?;
                Ok(User { disabled: true, ..user })
            }),
            UserAction::SignOut => self.change_user(actor, "user/sign-out", name, |sql, user| {
                sessions::end_all_of(sql, &actor.tenant, name)?;
                upstream_tokens::drop_all_of(sql, &actor.tenant, name)?;
                let signed_out = user.signed_out.max(Some(sign_out_time(sql, &actor.tenant)?));
                Ok(User { signed_out, sign_outs: user.sign_outs + 1, ..user })
            }),
        }
    }

    /// A first sign-in. It adds a reader who has only what their tokens say, or ties one who was added by hand to
    /// the issuer, and never undoes what was set here.
    pub fn sign_in(&self, event: Event, name: &UserName, issuer: &str) -> Result<(), StoreError> {
        let actor = Actor::new(event.tenant.clone(), name.to_string(), "");
        self.change_holder(&actor, RowName::user(name), event, |recording, event| {
            let nothing = UserAccess { role: Role::Reader, projects: Limit::nothing(), groups: BTreeSet::new() };
            let new = || UserChange { follow_issuer: true, ..UserChange::default() }.apply(new_user(name, nothing));
            let mut user = find_user(recording.sql, &actor.tenant, name)?.unwrap_or_else(new);
            if user.issuer.is_none() {
                // What `user add` gives by default was nobody's choice for a token.
                user.projects_from_issuer |= !user.projects_chosen && user.access.projects == Limit::All;
                user.groups_from_issuer |= !user.groups_chosen && user.access.groups.is_empty();
                user.issuer = Some(issuer.to_owned());
            }
            save(recording.sql, event, user).map(drop)
        })
    }

    fn change_user(
        &self,
        actor: &Actor,
        method: &str,
        name: &UserName,
        change: impl FnOnce(&Connection, User) -> Result<User, StoreError>,
    ) -> Result<User, StoreError> {
        self.change_holder(actor, RowName::user(name), actor.event(method, Some(name.as_str())), |recording, event| {
            let user =
                find_user(recording.sql, &actor.tenant, name)?.ok_or_else(|| StoreError::NoSuchUser(name.clone()))?;
            save(recording.sql, event, change(recording.sql, user)?)
        })
    }
}

fn new_user(name: &UserName, access: UserAccess) -> User {
    User {
        name: name.clone(),
        access,
        issuer: None,
        projects_from_issuer: false,
        groups_from_issuer: false,
        disabled: false,
        signed_out: None,
        created: Timestamp::now(),
        sign_outs: 0,
        projects_chosen: false,
        groups_chosen: false,
    }
}

/// A token's time is its issuer's, so no counter can order it. But none is served before its own time, and the log has
/// the time of all that was served, so a clock that has gone back is corrected by the log's.
fn sign_out_time(sql: &Connection, tenant: &Tenant) -> Result<Timestamp, StoreError> {
    let now = now();
    let statement = "SELECT COALESCE(MAX(time), ?2) AS time FROM audit_events
        WHERE tenant = ?1 AND time > ?2 AND time < ?3";
    let horizon = now + LONGEST_CLOCK_STEP.as_micros() as i64;
    Ok(sql.first(statement, params![tenant.as_str(), now, horizon], |row| row.time("time"))?.unwrap_or(Timestamp::MAX))
}

impl UserChange {
    fn apply(self, mut user: User) -> User {
        if self.follow_issuer {
            user.access.projects = Limit::nothing();
            user.access.groups.clear();
            user.projects_from_issuer = true;
            user.groups_from_issuer = true;
        }
        if let Some(projects) = self.projects {
            user.access.projects = projects;
            user.projects_from_issuer = false;
            user.projects_chosen = true;
        }
        if let Some(groups) = self.groups {
            user.access.groups = groups;
            user.groups_from_issuer = false;
            user.groups_chosen = true;
        }
        user.access.role = self.role.unwrap_or(user.access.role);
        user
    }
}

/// The user of this name, who is added with `access` if missing.
pub(crate) fn find_or_add(
    recording: &mut Recording<'_>,
    actor: &Actor,
    name: &UserName,
    access: UserAccess,
) -> Result<User, StoreError> {
    if let Some(user) = find_user(recording.sql, &actor.tenant, name)? {
        return Ok(user);
    }
    let mut event = actor.event("user/add", Some(name.as_str()));
    let user = save(recording.sql, &mut event, new_user(name, access))?;
    recording.append(event);
    Ok(user)
}

fn save(sql: &Connection, event: &mut Event, user: User) -> Result<User, StoreError> {
    let access = event.detail.insert(to_json(&user.access)?);
    let saved = sql.first(
        "INSERT INTO users VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12) ON CONFLICT (tenant, name) DO UPDATE
         SET access = ?3, issuer = ?4, projects_from_issuer = ?5, groups_from_issuer = ?6, disabled = ?7,
         signed_out_at = ?8, sign_outs = ?10, projects_chosen = ?11, groups_chosen = ?12 RETURNING *",
        params![event.tenant.as_str(), user.name.as_str(), *access, user.issuer, user.projects_from_issuer, user.groups_from_issuer, user.disabled, user.signed_out.map(Timestamp::as_microsecond), now(), user.sign_outs, user.projects_chosen, user.groups_chosen],
        read_user,
    )?;
    saved.ok_or(StoreError::NoSuchUser(user.name))
}
