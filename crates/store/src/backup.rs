//! A backup is an SQLite database that also holds the secrets. It restores to either kind of database.

use std::fs::File;
use std::path::Path;

use jiff::Timestamp;
use serde::Serialize;

use crate::audit::forget_lookups;
use crate::database::{Connection, EVERY_TENANT, Location, Reach, Rows, TABLES, params};
use crate::secret::{Cipher, Vault};
use crate::store::{Reserve, ScratchFolder, clear_abandoned, copy_file};
use crate::{Actor, ChainReport, Event, Store, StoreError, StoreOptions};

#[derive(Debug, Serialize)]
pub struct Backup {
    /// It has every change that was made before this.
    pub taken: Timestamp,
    pub tenants: u32,
    pub keys: u32,
    pub pages: u32,
    /// Whether its secrets are encrypted.
    pub sealed: bool,
    pub log: ChainReport,
}

/// A backup that has been checked, before any database is touched.
pub struct OpenBackup {
    pub summary: Backup,
    store: Store,
    _folder: ScratchFolder,
}

impl OpenBackup {
    pub fn read(file: &Path, seal: Option<&str>) -> Result<Self, StoreError> {
        // An older format is migrated, and the backup itself must stay as it is.
        let folder = ScratchFolder::new_in(&std::env::temp_dir())?;
        let copy = folder.path().join("backup");
        copy_file(file, &copy)?;
        let is_sealed = is_sealed(&copy).map_err(|cause| StoreError::Refused {
            cause: format!("{} is not a whole backup: {cause}", file.display()),
            help: "name a file that `scopewell backup` wrote",
        })?;
        let source = open_backup(&copy, seal.filter(|_| is_sealed))?;
        Ok(Self { summary: source.describe(is_sealed)?, store: source, _folder: folder })
    }
}

impl Store {
    /// Writes one consistent state to a new file, while others go on writing. The file appears whole or not at all.
    pub fn back_up(&self, actor: &Actor, file: &Path, seal: Option<&str>) -> Result<Backup, StoreError> {
        let beside = std::path::absolute(file).map_err(StoreError::file(file))?.with_file_name("");
        clear_abandoned(&std::env::temp_dir());
        if file.exists() {
            return Err(StoreError::Refused {
                cause: format!("{} already exists", file.display()),
                help: "name a new file",
            });
        }
        let folder = ScratchFolder::new_in(&beside)?;
        let draft = folder.path().join("backup");
        self.record(actor.event("backup", None))?;
        // The newest checkpoint says when a backup was taken, and a copy's data is as old as its own.
        if !self.is_working_copy() {
            self.checkpoint()?;
        }
        let copy = open_backup(&draft, seal)?;
        self.scan(Reach::Everyone, |source| copy.stage(Reach::Everyone, |target| copy_tables(source, target)))?;
        copy.tend_gaps()?;
        // Read last, so that they include whichever signed the newest checkpoint.
        let secrets = self.newest_secrets()?.lines();
        copy.stage(Reach::Everyone, |sql| copy.vault.replace(sql, &secrets))?;
        let backup = copy.describe(seal.is_some())?;
        copy.location().flush_journal()?;
        drop(copy);
        let keep = || File::open(&draft)?.sync_all().and_then(|()| std::fs::rename(&draft, file));
        keep().and_then(|()| File::open(&beside)?.sync_all()).map_err(StoreError::file(file))?;
        Ok(backup)
    }

    /// Fills an empty store, in one transaction that also stops every tenant: what was revoked since works again.
    pub fn restore(&self, actor: &Actor, opened: &OpenBackup) -> Result<(), StoreError> {
        let OpenBackup { store: source, summary: backup, .. } = opened;
        let event = Event { detail: Some(format!("as of {:.0}", backup.taken)), ..actor.event("restore", None) };
        let _turn = self.take_turn("open")?;
        self.change_access(actor, event, |recording, _| {
            let sql = recording.sql;
            sql.reach_everyone().and_then(|()| sql.take_time())?;
            let is_used = r#"SELECT 1 FROM epochs
                UNION ALL SELECT 1 FROM audit_events WHERE instr(body, '"client":"command line"') = 0 LIMIT 1"#;
            if sql.first(is_used, params![], |_| Ok(()))?.is_some() {
                return Err(StoreError::Refused {
                    cause: "this database is not empty".to_owned(),
                    help: "name a new data folder with --data, or a new database with --database-url",
                });
            }
            // All that its log can hold is commands that found nothing.
            sql.run("DELETE FROM audit_events", params![])?;
            sql.run("DELETE FROM audit_checkpoints", params![])?;
            sql.run("DELETE FROM audit_receivers", params![])?;
            forget_lookups(sql)?;
            recording.begin_new_chain();
            source.scan(Reach::Everyone, |source| copy_tables(source, sql))?;
            // Far ahead, so that no node that was left running takes its old snapshot for a current one.
            sql.run(
                "INSERT INTO epochs VALUES (?1, ?2, 1, 0)
                 ON CONFLICT (tenant) DO UPDATE SET epoch = epochs.epoch + ?2, locked_down = 1",
                params![EVERY_TENANT, Timestamp::now().as_second()],
            )?;
            self.vault.add(sql, &source.secrets.lines())
        })
    }

    fn describe(&self, sealed: bool) -> Result<Backup, StoreError> {
        let statement = "SELECT (SELECT COALESCE(MAX(time), 0) FROM audit_checkpoints) AS taken,
            (SELECT COUNT(*) FROM keys) AS keys,
            (SELECT COUNT(*) FROM (SELECT tenant FROM users UNION SELECT tenant FROM projects)) AS tenants,
            (SELECT COUNT(*) FROM pages) AS pages";
        let found = self.read(Reach::Everyone, |sql| {
            sql.first(statement, params![], |row| {
                Ok((row.time("taken")?, row.get("tenants")?, row.get("keys")?, row.get("pages")?))
            })
        })?;
        let (taken, tenants, keys, pages) = found.unwrap_or_default();
        Ok(Backup { taken, tenants, keys, pages, sealed, log: self.check_log(None)? })
    }
}

fn open_backup(file: &Path, seal: Option<&str>) -> Result<Store, StoreError> {
    Store::at(Location::Sqlite(file.to_owned()), Vault::table(seal), Reserve::default(), StoreOptions::default())
}

/// Fails for a file that is cut short or damaged, and for a database that is no backup.
fn is_sealed(file: &Path) -> Result<bool, String> {
    let database = rusqlite::Connection::open(file).map_err(|error| error.to_string())?;
    let first = |sql| database.query_row(sql, [], |row| row.get::<_, String>(0));
    if first("PRAGMA quick_check").map_err(|error| error.to_string())? != "ok" {
        return Err("it is damaged".to_owned());
    }
    first("SELECT line FROM secrets").map(|line| Cipher::is_sealed(&line)).map_err(|_| "it has no secrets".to_owned())
}

fn copy_tables(source: &Connection, target: &Connection) -> Result<(), StoreError> {
    let kept = TABLES.iter().filter(|(_, rows)| matches!(rows, Rows::OfTenants | Rows::Lasting));
    kept.into_iter().try_for_each(|(table, _)| source.copy_table(table, target))?;
    target.set_last_record(source.last_record()?)
}
