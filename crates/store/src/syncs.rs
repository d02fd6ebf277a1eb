//! Where the syncing of each source stands. These rows are all that nodes share of it.

use scopewell_scope::{Project, SourceName, Tenant};

use crate::access::lockdowns;
use crate::database::{Connection, Durability, Reach, Row, Turn, params};
use crate::secret::digest;
use crate::{Actor, Event, Store, StoreError};

/// Names one source among all tenants'.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SyncKey {
    pub tenant: Tenant,
    pub project: Project,
    pub source: SourceName,
}

#[derive(Clone, Debug, Default)]
pub struct SyncRow {
    /// How often its webhook has been called.
    pub pushes: i64,
    /// How often an admin has asked for a sync.
    pub demands: i64,
    /// Its pages were deleted or moved away, and only an admin may bring them back.
    pub is_held: bool,
    /// What the last sync left. The store does not look inside, and it is empty at first.
    pub status: String,
}

/// While this is held, no other process syncs its source.
pub struct SyncTurn {
    _turn: Turn,
}

impl SyncKey {
    /// It names a lock file, which the three names together would be too long for.
    fn turn_name(&self) -> String {
        let Self { tenant, project, source } = self;
        format!("sync-{:.16}", hex::encode(digest(format!("{tenant}/{project}/{source}"))))
    }
}

impl Store {
    /// Of one tenant, or of all.
    pub fn syncs(&self, tenant: Option<&Tenant>) -> Result<Vec<(SyncKey, SyncRow)>, StoreError> {
        self.read(tenant.map_or(Reach::Everyone, Reach::Tenant), |sql| {
            let statement = "SELECT * FROM syncs WHERE tenant = ?1 OR ?1 IS NULL ORDER BY tenant, project, source";
            sql.all(statement, params![tenant.map(Tenant::as_str)], |row| {
                let key = SyncKey {
                    tenant: row.parsed("tenant")?,
                    project: row.parsed("project")?,
                    source: row.parsed("source")?,
                };
                Ok((key, read(row)?))
            })
        })
    }

    pub fn sync_row(&self, key: &SyncKey) -> Result<SyncRow, StoreError> {
        Ok(self.read(&key.tenant, |sql| find(sql, key))?.unwrap_or_default())
    }

    pub fn save_sync_status(
        &self,
        SyncKey { tenant, project, source }: &SyncKey,
        status: &str,
    ) -> Result<(), StoreError> {
        let statement = "INSERT INTO syncs VALUES (?1, ?2, ?3, 0, 0, 0, ?4)
            ON CONFLICT (tenant, project, source) DO UPDATE SET status = ?4";
        let values = params![tenant.as_str(), project.as_str(), source.as_str(), status];
        self.stage(tenant, |sql| sql.run(statement, values).map(drop))
    }

    /// Notes a call of the source's webhook, together with its event.
    pub fn note_push(&self, SyncKey { tenant, project, source }: &SyncKey, event: Event) -> Result<(), StoreError> {
        let statement = "INSERT INTO syncs VALUES (?1, ?2, ?3, 1, 0, 0, '')
            ON CONFLICT (tenant, project, source) DO UPDATE SET pushes = syncs.pushes + 1";
        self.write(Durability::Normal, Reach::Tenant(tenant), |recording| {
            recording.sql.run(statement, params![tenant.as_str(), project.as_str(), source.as_str()])?;
            recording.append(event);
            Ok(())
        })
    }

    /// Asks for a sync that publishes the source whether or not it has changed, and even if it was held.
    pub fn demand_sync(&self, actor: &Actor, project: &Project, source: &SourceName) -> Result<(), StoreError> {
        let event = Event { project: Some(project.to_string()), ..actor.event("source/sync", Some(source.as_str())) };
        let statement =
            "UPDATE syncs SET demands = demands + 1, is_held = 0 WHERE tenant = ?1 AND project = ?2 AND source = ?3";
        self.change_access(actor, event, |recording, _| {
            if recording.sql.run(statement, params![actor.tenant.as_str(), project.as_str(), source.as_str()])? == 0 {
                return Err(StoreError::Refused {
                    cause: format!("no server syncs a source {source} of {project}"),
                    help: "add it to the server's configuration as a [[source]]; `scopewell source list` shows them",
                });
            }
            Ok(())
        })
    }

    /// Waits until no other process is syncing it.
    pub fn take_sync_turn(&self, key: &SyncKey) -> Result<SyncTurn, StoreError> {
        Ok(SyncTurn { _turn: self.take_turn(&key.turn_name())? })
    }

    /// Nothing if another process is syncing it.
    pub fn take_sync_turn_if_free(&self, key: &SyncKey) -> Result<Option<SyncTurn>, StoreError> {
        Ok(Turn::take_if_free(self.location(), &key.turn_name())?.map(|turn| SyncTurn { _turn: turn }))
    }

    /// Whether the tenant, or every tenant, is stopped.
    pub fn is_locked_down(&self, tenant: &Tenant) -> Result<bool, StoreError> {
        self.read(tenant, |sql| Ok(!lockdowns(sql, tenant)?.is_empty()))
    }
}

/// Keeps a sync from bringing back what is being deleted or moved: one source, or all of a project's. Says how many.
pub(crate) fn hold(
    sql: &Connection,
    tenant: &Tenant,
    project: &Project,
    source: Option<&SourceName>,
) -> Result<usize, StoreError> {
    let statement =
        "UPDATE syncs SET is_held = 1, status = '' WHERE tenant = ?1 AND project = ?2 AND (source = ?3 OR ?3 IS NULL)";
    sql.run(statement, params![tenant.as_str(), project.as_str(), source.map(SourceName::as_str)])
}

/// For a sync that began before its source was held, or its tenant deleted.
pub(crate) fn check_not_held(sql: &Connection, key: &SyncKey) -> Result<(), StoreError> {
    match find(sql, key)? {
        Some(row) if !row.is_held => Ok(()),
        _ => Err(StoreError::SyncHeld),
    }
}

fn find(sql: &Connection, SyncKey { tenant, project, source }: &SyncKey) -> Result<Option<SyncRow>, StoreError> {
    let statement = "SELECT * FROM syncs WHERE tenant = ?1 AND project = ?2 AND source = ?3";
    sql.first(statement, params![tenant.as_str(), project.as_str(), source.as_str()], read)
}

fn read(row: &Row<'_>) -> Result<SyncRow, StoreError> {
    Ok(SyncRow {
        pushes: row.get("pushes")?,
        demands: row.get("demands")?,
        is_held: row.get("is_held")?,
        status: row.get("status")?,
    })
}
