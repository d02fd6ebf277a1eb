//! The open store, and the three ways into its database: reading, changing access, and staging.

use std::fs::{DirBuilder, File};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use rusqlite::{Connection, Transaction, TransactionBehavior};

use crate::audit::{Chain, Redaction};
use crate::database::{self, Durability};
use crate::secret::Secrets;
use crate::snapshot::{epoch, raise_epoch};
use crate::{Actor, Event, StoreError};

const MAX_IDLE_CONNECTIONS: usize = 8;

#[derive(Clone, Debug, Default)]
pub struct StoreOptions {
    /// The database, if it is not `scopewell.db` in the data folder.
    pub database_file: Option<PathBuf>,
    pub durability: Durability,
    pub redaction: Redaction,
}

pub struct Store {
    database_file: PathBuf,
    durability: Durability,
    idle: Mutex<Vec<Connection>>,
    writer: Mutex<Writer>,
    pub(crate) secrets: Secrets,
    pub(crate) redaction: Redaction,
}

/// This process's hash chain, and the connection that extends it.
struct Writer {
    connection: Connection,
    durability: Durability,
    chain: Option<Chain>,
}

/// A write transaction in which events can be recorded.
pub(crate) struct Recording<'a> {
    pub(crate) sql: &'a Connection,
    chain: &'a mut Chain,
    store: &'a Store,
}

impl Store {
    pub fn open(data_folder: &Path, options: StoreOptions) -> Result<Self, StoreError> {
        let mut folder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(data_folder).map_err(StoreError::file(data_folder))?;

        let database_file = options.database_file.unwrap_or_else(|| data_folder.join("scopewell.db"));
        let _turn = take_turn(&database_file, "open")?;
        let connection = database::open_and_migrate(&database_file)?;
        Ok(Self {
            secrets: Secrets::load_or_create(data_folder)?,
            writer: Mutex::new(Writer { connection, durability: Durability::Normal, chain: None }),
            idle: Mutex::default(),
            durability: options.durability,
            redaction: options.redaction,
            database_file,
        })
    }

    /// The store's other files beside it have names that begin with this one.
    pub fn database_file(&self) -> &Path {
        &self.database_file
    }

    /// What stands in the log for a text that may not, such as a query.
    pub fn keyed_hash(&self, text: &str) -> String {
        self.secrets.current.keyed_hash(text)
    }

    /// Proves that this installation made `text`.
    pub fn seal_of(&self, text: &str) -> String {
        hex::encode(self.secrets.current.derive("seal", text))
    }

    /// Reads one consistent state of the database.
    pub(crate) fn read<T>(&self, work: impl FnOnce(&Connection) -> Result<T, StoreError>) -> Result<T, StoreError> {
        self.pooled(TransactionBehavior::Deferred, work)
    }

    /// Writes what changes nobody's access, such as shards that no deployment uses.
    pub(crate) fn stage<T>(&self, work: impl FnOnce(&Connection) -> Result<T, StoreError>) -> Result<T, StoreError> {
        self.pooled(TransactionBehavior::Immediate, work)
    }

    /// Changes who can read what. The change, its audit events and the tenant's next epoch commit together, and
    /// are on the disk before this returns.
    pub(crate) fn change_access<T>(
        &self,
        actor: &Actor,
        mut event: Event,
        work: impl FnOnce(&mut Recording<'_>, &mut Event) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let changed = self.write(Durability::Full, |recording| {
            let value = work(recording, &mut event)?;
            raise_epoch(recording.sql, actor.tenant.as_str())?;
            event.policy = Some(epoch(recording.sql, &actor.tenant)?.to_string());
            recording.append(event.clone())?;
            Ok(value)
        });
        if let Some(outcome) = changed.as_ref().err().and_then(StoreError::outcome) {
            self.record(Event { outcome, ..event })?;
        }
        changed
    }

    /// Records an event that depends on nobody's access.
    pub fn record(&self, event: Event) -> Result<(), StoreError> {
        self.write_audit(|recording| recording.append(event))
    }

    pub(crate) fn write_audit<T>(
        &self,
        work: impl FnOnce(&mut Recording<'_>) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        self.write(self.durability, work)
    }

    /// The same, or nothing if it would wait for another writer or for the disk.
    pub(crate) fn write_audit_at_once<T>(
        &self,
        work: impl FnOnce(&mut Recording<'_>) -> Result<T, StoreError>,
    ) -> Option<Result<T, StoreError>> {
        let writer = &mut *self.writer.try_lock()?;
        if (self.durability, writer.durability) != (Durability::Normal, Durability::Normal) {
            return None;
        }
        Some(self.record_in(database::begin_writing_at_once(&mut writer.connection)?, &mut writer.chain, work))
    }

    /// Empties the journal, which may still hold what was just erased.
    pub(crate) fn flush_journal(&self) -> Result<(), StoreError> {
        Ok(database::connect(&self.database_file)?.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))?)
    }

    /// Waits until no other process holds the turn of this name. It is given up when the file is dropped.
    pub(crate) fn take_turn(&self, name: &str) -> Result<File, StoreError> {
        take_turn(&self.database_file, name)
    }

    fn write<T>(
        &self,
        durability: Durability,
        work: impl FnOnce(&mut Recording<'_>) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let writer = &mut *self.writer.lock();
        if writer.durability != durability {
            database::set_durability(&writer.connection, durability)?;
            writer.durability = durability;
        }
        self.record_in(database::begin_writing(&mut writer.connection)?, &mut writer.chain, work)
    }

    fn record_in<T>(
        &self,
        transaction: Transaction<'_>,
        head: &mut Option<Chain>,
        work: impl FnOnce(&mut Recording<'_>) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        // After a failure the chain's true head is in doubt, so the next write begins a new chain.
        let mut chain = head.take().map_or_else(Chain::begin, Ok)?;
        let value = work(&mut Recording { sql: &transaction, chain: &mut chain, store: self })?;
        transaction.commit()?;
        *head = Some(chain);
        Ok(value)
    }

    fn pooled<T>(
        &self,
        behavior: TransactionBehavior,
        work: impl FnOnce(&Connection) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let idle = self.idle.lock().pop();
        let mut connection = idle.map_or_else(|| database::connect(&self.database_file), Ok)?;
        let transaction = connection.transaction_with_behavior(behavior)?;
        let value = work(&transaction)?;
        transaction.commit()?;
        let mut idle = self.idle.lock();
        if idle.len() < MAX_IDLE_CONNECTIONS {
            idle.push(connection);
        }
        Ok(value)
    }
}

impl Recording<'_> {
    pub(crate) fn append(&mut self, mut event: Event) -> Result<(), StoreError> {
        self.store.redaction.apply(&mut event, &self.store.secrets.current);
        self.chain.append(self.sql, &event)
    }
}

fn take_turn(database_file: &Path, name: &str) -> Result<File, StoreError> {
    let path = database_file.with_added_extension(format!("{name}.lock"));
    let file = database::open_private(&path)?;
    file.lock().map_err(StoreError::file(path))?;
    Ok(file)
}
