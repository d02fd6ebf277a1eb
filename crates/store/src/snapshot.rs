//! All that decides one tenant's requests, as of one epoch.

use std::fmt;

use scopewell_scope::{AccessState, Library, Lockdown, Tenant};

use crate::database::{Connection, EVERY_TENANT, Reach, params};
use crate::{Actor, Store, StoreError, deployments, keys, tokens, users};

/// A value of `locked_down`. The operator's lockdown is 1.
const OWN_LOCKDOWN: i64 = 2;

/// Counts the changes to a tenant's access, and those to the whole server's.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Epoch {
    pub(crate) tenant: Tenant,
    own: i64,
    shared: i64,
}

/// A tenant's access, and the epoch that the ledger checks decisions on it against.
pub struct Snapshot {
    pub epoch: Epoch,
    pub state: AccessState,
}

impl Store {
    /// The tenant's access as it is now.
    pub fn snapshot(&self, tenant: &Tenant) -> Result<Snapshot, StoreError> {
        self.read(tenant, |sql| {
            let library = Library::new(deployments::shelves(sql, tenant)?);
            Ok(Snapshot { epoch: epoch(sql, tenant)?, state: access_state(sql, tenant, library)? })
        })
    }

    pub fn epoch(&self, tenant: &Tenant) -> Result<Epoch, StoreError> {
        self.read(tenant, |sql| epoch(sql, tenant))
    }

    /// For each tenant, a number that grows whenever one of its open streams may have something to do.
    pub fn change_counts(&self, tenants: &[Tenant]) -> Result<Vec<i64>, StoreError> {
        let statement =
            "SELECT CAST(COALESCE(SUM(epoch + ended_sessions), 0) AS BIGINT) FROM epochs WHERE tenant IN (?1, ?2)";
        self.read(Reach::Everyone, |sql| {
            tenants
                .iter()
                .map(|tenant| {
                    Ok(sql.first(statement, params![tenant.as_str(), EVERY_TENANT], |row| row.get(0))?.unwrap_or(0))
                })
                .collect()
        })
    }

    /// Stops or resumes all serving, for the actor's tenant or for every tenant. Returns whether the actor's tenant
    /// is then stopped, which it still is after one of two lockdowns ends.
    pub fn set_lockdown(&self, actor: &Actor, is_for_all: bool, is_on: bool) -> Result<bool, StoreError> {
        let name = if is_for_all { EVERY_TENANT } else { actor.tenant.as_str() };
        self.change_access(
            actor,
            actor.event(if is_on { "lockdown/on" } else { "lockdown/off" }, Some(name)),
            |recording, _| {
                recording.sql.reach_everyone()?;
                raise_epoch(recording.sql, name)?;
                recording.sql.run("UPDATE epochs SET locked_down = ?2 WHERE tenant = ?1", params![name, is_on])?;
                Ok(!lockdowns(recording.sql, &actor.tenant)?.is_empty())
            },
        )
    }

    /// The same for an admin who does not hold the database. It leaves the operator's lockdown as it is.
    pub fn set_own_lockdown(&self, actor: &Actor, is_on: bool) -> Result<bool, StoreError> {
        let name = actor.tenant.as_str();
        self.change_access(
            actor,
            actor.event(if is_on { "lockdown/on" } else { "lockdown/off" }, Some(name)),
            |recording, _| {
                let statement = "UPDATE epochs SET locked_down = ?2 WHERE tenant = ?1 AND locked_down != 1";
                recording.sql.run(statement, params![name, if is_on { OWN_LOCKDOWN } else { 0 }])?;
                Ok(!lockdowns(recording.sql, &actor.tenant)?.is_empty())
            },
        )
    }
}

#[expect(clippy::disallowed_methods, reason = "this is where stored access is read")]
pub(crate) fn access_state(sql: &Connection, tenant: &Tenant, library: Library) -> Result<AccessState, StoreError> {
    let lockdown = match lockdowns(sql, tenant)?.as_slice() {
        [] => None,
        [OWN_LOCKDOWN] => Some(Lockdown::ByAdmins),
        _ => Some(Lockdown::ByOperator),
    };
    let users = users::all(sql, tenant)?;
    let keys = keys::all(sql, tenant)?;
    Ok(AccessState::new(tenant.clone(), lockdown, library, users, keys, tokens::revoked(sql, tenant)?))
}

fn lockdowns(sql: &Connection, tenant: &Tenant) -> Result<Vec<i64>, StoreError> {
    let statement = "SELECT locked_down FROM epochs WHERE tenant IN (?1, ?2) AND locked_down != 0";
    sql.all(statement, params![tenant.as_str(), EVERY_TENANT], |row| row.get(0))
}

pub(crate) fn epoch(sql: &Connection, tenant: &Tenant) -> Result<Epoch, StoreError> {
    let mut epoch = Epoch { tenant: tenant.clone(), own: 0, shared: 0 };
    sql.each(
        "SELECT tenant, epoch FROM epochs WHERE tenant IN (?1, ?2)",
        params![tenant.as_str(), EVERY_TENANT],
        |row| {
            *if row.text("tenant")? == EVERY_TENANT { &mut epoch.shared } else { &mut epoch.own } = row.get(1)?;
            Ok(())
        },
    )?;
    Ok(epoch)
}

pub(crate) fn raise_epoch(sql: &Connection, tenant: &str) -> Result<(), StoreError> {
    sql.run(
        "INSERT INTO epochs VALUES (?1, 1, 0, 0) ON CONFLICT (tenant) DO UPDATE SET epoch = epochs.epoch + 1",
        params![tenant],
    )
    .map(drop)
}

impl Epoch {
    pub fn is_before(&self, other: &Self) -> bool {
        self.own + self.shared < other.own + other.shared
    }

    /// Whether the tenant has never had a page, a user or a key.
    pub fn is_first(&self) -> bool {
        self.own == 0
    }
}

impl fmt::Display for Epoch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "epoch:{}", self.own + self.shared)
    }
}
