use std::collections::BTreeSet;

use jiff::Timestamp;
use rusqlite::{Connection, Row, params};
use scopewell_scope::{Group, Limit, Project, Role, Tenant, UserAccess, UserName};
use serde::Serialize;

use crate::database::{Columns, Sql, now, to_json};
use crate::store::Recording;
use crate::{Actor, Event, Store, StoreError};

#[derive(Clone, Debug, Serialize)]
pub struct User {
    pub name: UserName,
    #[serde(flatten)]
    pub access: UserAccess,
    pub created: Timestamp,
}

/// The parts of a user's access to replace. The others stay.
#[derive(Clone, Debug, Default)]
pub struct UserChange {
    pub role: Option<Role>,
    pub projects: Option<Limit<Project>>,
    pub groups: Option<BTreeSet<Group>>,
}

impl Store {
    /// Adds a reader of all projects in no group, except as `change` says.
    pub fn add_user(&self, actor: &Actor, name: &UserName, change: UserChange) -> Result<User, StoreError> {
        self.change_access(actor, actor.event("user/add", Some(name.as_str())), |recording, event| {
            if find(recording.sql, &actor.tenant, name)?.is_some() {
                return Err(StoreError::UserExists(name.clone()));
            }
            let access = UserAccess { role: Role::Reader, projects: Limit::All, groups: BTreeSet::new() };
            save(recording.sql, event, name, &change.apply(access))
        })
    }

    pub fn set_user(&self, actor: &Actor, name: &UserName, change: UserChange) -> Result<User, StoreError> {
        self.change_access(actor, actor.event("user/set", Some(name.as_str())), |recording, event| {
            let user = find(recording.sql, &actor.tenant, name)?.ok_or_else(|| StoreError::NoSuchUser(name.clone()))?;
            save(recording.sql, event, name, &change.apply(user.access))
        })
    }

    pub fn list_users(&self, actor: &Actor) -> Result<Vec<User>, StoreError> {
        self.record(actor.event("user/list", None))?;
        self.read(|sql| all(sql, &actor.tenant))
    }
}

impl UserChange {
    fn apply(self, access: UserAccess) -> UserAccess {
        UserAccess {
            role: self.role.unwrap_or(access.role),
            projects: self.projects.unwrap_or(access.projects),
            groups: self.groups.unwrap_or(access.groups),
        }
    }
}

/// The user of this name, who is added with `access` if missing.
pub(crate) fn find_or_add(
    recording: &mut Recording<'_>,
    actor: &Actor,
    name: &UserName,
    access: &UserAccess,
) -> Result<User, StoreError> {
    if let Some(user) = find(recording.sql, &actor.tenant, name)? {
        return Ok(user);
    }
    let mut event = actor.event("user/add", Some(name.as_str()));
    let user = save(recording.sql, &mut event, name, access)?;
    recording.append(event)?;
    Ok(user)
}

pub(crate) fn all(sql: &Connection, tenant: &Tenant) -> Result<Vec<User>, StoreError> {
    sql.all("SELECT * FROM users WHERE tenant = ?1 ORDER BY name", [tenant.as_str()], read)
}

fn find(sql: &Connection, tenant: &Tenant, name: &UserName) -> Result<Option<User>, StoreError> {
    sql.first("SELECT * FROM users WHERE tenant = ?1 AND name = ?2", [tenant.as_str(), name.as_str()], read)
}

fn save(sql: &Connection, event: &mut Event, name: &UserName, access: &UserAccess) -> Result<User, StoreError> {
    let access = event.detail.insert(to_json(access)?);
    let saved = sql.first(
        "INSERT INTO users VALUES (?1, ?2, ?3, ?4) ON CONFLICT (tenant, name) DO UPDATE SET access = ?3 RETURNING *",
        params![event.tenant.as_str(), name.as_str(), *access, now()],
        read,
    )?;
    saved.ok_or_else(|| StoreError::NoSuchUser(name.clone()))
}

fn read(row: &Row<'_>) -> Result<User, StoreError> {
    Ok(User { name: row.parsed("name")?, access: row.json("access")?, created: row.time("created_at")? })
}
