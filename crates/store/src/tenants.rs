//! Tenants. One exists once it has a page or a user.

use scopewell_scope::Tenant;
use serde::Serialize;

use crate::database::{Reach, Rows, TABLES, params};
use crate::{Actor, Store, StoreError};

#[derive(Debug, Serialize)]
pub struct TenantRecord {
    pub name: Tenant,
    pub projects: u32,
    pub users: u32,
}

impl Store {
    pub fn list_tenants(&self, actor: &Actor) -> Result<Vec<TenantRecord>, StoreError> {
        self.record(actor.event("tenant/list", None))?;
        let statement = "SELECT tenant, (SELECT COUNT(*) FROM projects p WHERE p.tenant = t.tenant) AS projects,
            (SELECT COUNT(*) FROM users u WHERE u.tenant = t.tenant) AS users
            FROM (SELECT tenant FROM projects UNION SELECT tenant FROM users) t ORDER BY tenant";
        self.read(Reach::Everyone, |sql| {
            sql.all(statement, params![], |row| {
                Ok(TenantRecord {
                    name: row.parsed("tenant")?,
                    projects: row.get("projects")?,
                    users: row.get("users")?,
                })
            })
        })
    }

    /// Deletes the actor's tenant's pages, users and keys. Its log stays. So does a lockdown, or an identity
    /// provider's token would bring the tenant back.
    pub fn delete_tenant(&self, actor: &Actor) -> Result<(), StoreError> {
        let tenant = actor.tenant.as_str();
        let _turn = self.take_turn(&format!("publish-{tenant}"))?;
        self.change_access(actor, actor.event("tenant/delete", Some(tenant)), |recording, event| {
            recording.sql.take_time()?;
            let own = TABLES.iter().rev().filter(|(_, rows)| matches!(rows, Rows::OfTenants | Rows::Passing));
            let rows = own.map(|(table, _)| recording.sql.delete_rows_of(table, tenant)).sum::<Result<usize, _>>()?;
            if rows == 0 {
                return Err(StoreError::Refused {
                    cause: format!("the tenant {tenant} has no pages, users or keys"),
                    help: "`scopewell tenant list` names the tenants",
                });
            }
            event.detail = Some(format!("{rows} rows"));
            recording.sql.run("UPDATE epochs SET locked_down = 1 WHERE tenant = ?1", params![tenant]).map(drop)
        })?;
        self.location().flush_journal()
    }
}
