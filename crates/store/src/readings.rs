//! What the last reading of each source left for the next. The store does not look inside, and any may be lost.

use scopewell_scope::Project;

use crate::database::{now, params};
use crate::secret::digest;
use crate::{Actor, Store, StoreError};

/// For each project. A web site takes two, since its copies are kept here too.
const SOURCES_KEPT: i64 = 100;

impl Store {
    /// Empty if there is none. It names hidden pages, so it is for a publisher who holds the database.
    pub fn last_reading(&self, actor: &Actor, project: &Project, source: &[u8]) -> Result<Vec<u8>, StoreError> {
        let statement = "SELECT bytes FROM readings WHERE tenant = ?1 AND project = ?2 AND source = ?3";
        let names = params![actor.tenant.as_str(), project.as_str(), digest(source)];
        Ok(self.read(&actor.tenant, |sql| sql.first(statement, names, |row| row.get(0)))?.unwrap_or_default())
    }

    pub fn save_reading(
        &self,
        actor: &Actor,
        project: &Project,
        source: &[u8],
        bytes: &[u8],
    ) -> Result<(), StoreError> {
        let (tenant, project) = (actor.tenant.as_str(), project.as_str());
        self.stage(&actor.tenant, |sql| {
            sql.run(
                "INSERT INTO readings VALUES (?1, ?2, ?3, ?4, ?5)
                 ON CONFLICT (tenant, project, source) DO UPDATE SET saved_at = ?4, bytes = ?5",
                params![tenant, project, digest(source), now(), bytes],
            )?;
            let statement = "DELETE FROM readings WHERE tenant = ?1 AND project = ?2 AND source NOT IN (
                SELECT source FROM readings WHERE tenant = ?1 AND project = ?2 ORDER BY saved_at DESC LIMIT ?3)";
            sql.run(statement, params![tenant, project, SOURCES_KEPT]).map(drop)
        })
    }
}
