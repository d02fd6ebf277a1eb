//! Forgetting old questions, and the order in which recent ones came.

use scopewell_scope::Tenant;

use super::keeping::{Subject, add_rows};
use super::{hold_settings, settings_of, today};
use crate::database::{Reach, params};
use crate::{Store, StoreError};

impl Store {
    /// For every tenant, whether or not it still keeps new questions.
    pub fn tend_gaps(&self) -> Result<(), StoreError> {
        let statement = "SELECT tenant FROM gap_settings s WHERE EXISTS (SELECT 1 FROM gaps WHERE tenant = s.tenant)";
        let tenants: Vec<Tenant> =
            self.scan(Reach::Everyone, |sql| sql.all(statement, params![], |row| row.parsed("tenant")))?;
        // One tenant's failure must not keep another's questions past their time.
        let mut outcome = Ok(());
        for tenant in &tenants {
            if let Err(error) = self.tend_gaps_of(tenant) {
                outcome = Err(error);
            }
        }
        outcome
    }

    fn tend_gaps_of(&self, tenant: &Tenant) -> Result<(), StoreError> {
        self.forget_old_gaps(tenant)?;
        self.forget_order(tenant, today() - 1)?;
        self.forget_order(tenant, today())
    }

    /// A day's questions go together, when the first of them could be as old as the retention.
    pub(super) fn forget_old_gaps(&self, tenant: &Tenant) -> Result<(), StoreError> {
        let old_days: Vec<i64> = self.read(tenant, |sql| {
            let last = today() - i64::from(settings_of(sql, tenant)?.retention_days);
            let statement = "SELECT DISTINCT day FROM gaps WHERE tenant = ?1 AND day <= ?2";
            sql.all(statement, params![tenant.as_str(), last], |row| row.get(0))
        })?;
        // One at a time, since on SQLite every reply waits for a write.
        for day in &old_days {
            self.stage(tenant, |sql| {
                hold_settings(sql, tenant)?;
                sql.run("DELETE FROM gaps WHERE tenant = ?1 AND day = ?2", params![tenant.as_str(), day])
            })?;
        }
        if old_days.is_empty() { Ok(()) } else { self.location().try_flush_journal() }
    }

    /// A database lays rows down as they come, and PostgreSQL numbers their transactions along with the log's.
    fn forget_order(&self, tenant: &Tenant, day: i64) -> Result<(), StoreError> {
        self.stage(tenant, |sql| {
            hold_settings(sql, tenant)?;
            let statement =
                "DELETE FROM gaps WHERE tenant = ?1 AND day = ?2 RETURNING project, language, question, asked";
            let mut rows: Vec<(Subject, i64)> =
                sql.all(statement, params![tenant.as_str(), day], |row| Ok((Subject::of(row)?, row.get("asked")?)))?;
            rows.sort();
            add_rows(sql, tenant, day, &rows)
        })
    }
}
