//! All that decides one tenant's requests, as of one epoch.

use scopewell_scope::{AccessState, Library, Tenant};

use crate::access::{OWN_LOCKDOWN, access_state, epoch, lockdowns, raise_epoch};
use crate::database::{EVERY_TENANT, Reach, params};
use crate::{Actor, Epoch, Store, StoreError, deployments};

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
