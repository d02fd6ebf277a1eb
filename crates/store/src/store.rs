//! The open store, and the three ways into its database: reading, recording, and staging.

mod read_only;
mod reserve;
mod scratch_folder;

use std::fs::DirBuilder;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use parking_lot::Mutex;
pub(crate) use read_only::copy_file;
pub(crate) use reserve::{Need, Reserve};
pub(crate) use scratch_folder::{ScratchFolder, clear_abandoned};

use crate::database::{self, Connection, Durability, Location, Mode, Pool, Reach, Server, Transaction, Turn, params};
use crate::event::{Chain, Redaction};
use crate::secret::{Secrets, Vault, digest};
use crate::{Event, StoreError};

/// Besides the one that records, and one for each publish.
const CONNECTIONS: usize = 12;

#[derive(Clone, Debug, Default)]
pub struct StoreOptions {
    /// The database, if it is not `scopewell.db` in the data folder.
    pub database_file: Option<PathBuf>,
    pub durability: Durability,
    pub redaction: Redaction,
}

pub struct Store {
    durability: Durability,
    pool: Pool,
    /// It has one connection, which requests that only read cannot take from it.
    recorder: Pool,
    /// This process's hash chain.
    chain: Mutex<Option<Chain>>,
    pub(crate) vault: Vault,
    pub(crate) secrets: Secrets,
    pub(crate) redaction: Redaction,
    pub(crate) reserve: Reserve,
    /// Where the database is, if it stands in for one that cannot be written. It goes after the connections.
    working_copy: Option<ScratchFolder>,
}

/// A write transaction in which events can be recorded.
pub(crate) struct Recording<'a> {
    pub(crate) sql: &'a Connection,
    events: Vec<Event>,
    chain: &'a mut Option<Chain>,
    store: &'a Store,
}

impl Store {
    /// On SQLite.
    pub fn open(data_folder: &Path, options: StoreOptions) -> Result<Self, StoreError> {
        let mut folder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        folder.recursive(true).create(data_folder).map_err(StoreError::file(data_folder))?;
        let file = options.database_file.clone().unwrap_or_else(|| data_folder.join("scopewell.db"));
        let reserve = Reserve::beside(&file.canonicalize().unwrap_or_else(|_| file.clone()));
        Self::at(Location::Sqlite(file), Vault::File(data_folder.join("secret.key")), reserve, options)
    }

    /// It keeps no file. Its secrets are in the database, encrypted with `seal` if there is one.
    pub fn open_postgres(url: &str, seal: Option<&str>, options: StoreOptions) -> Result<Self, StoreError> {
        Self::at(Location::Postgres(Box::new(Server::at(url)?)), Vault::table(seal), Reserve::default(), options)
    }

    pub(crate) fn at(
        location: Location,
        vault: Vault,
        reserve: Reserve,
        options: StoreOptions,
    ) -> Result<Self, StoreError> {
        let location = Arc::new(location);
        // SQLite makes files beside a database in order to open it.
        let _loan = reserve.lend(Need::Cutting);
        let _turn = Turn::take(&location, "open")?;
        let pool = Pool::new(&location, CONNECTIONS);
        location.create()?;
        database::migrate(&pool)?;
        reserve.refill();
        Ok(Self {
            secrets: vault.load_or_create(&pool)?,
            recorder: Pool::new(&location, 1),
            chain: Mutex::default(),
            durability: options.durability,
            redaction: options.redaction,
            working_copy: None,
            reserve,
            vault,
            pool,
        })
    }

    /// The store's other files beside it have names that begin with this one. It is empty on PostgreSQL.
    pub fn database_file(&self) -> &Path {
        if let Location::Sqlite(file) = self.location() { file } else { Path::new("") }
    }

    /// Whether it stands in for a database that cannot be written, so that nothing is recorded.
    pub fn is_working_copy(&self) -> bool {
        self.working_copy.is_some()
    }

    /// Does what a commit to the log does, short of changing it. It also refills the reserve.
    pub fn check_writable(&self) -> Result<(), StoreError> {
        if self.reserve.check().is_err() {
            self.reserve.reclaim_journal(|| drop(self.location().try_flush_journal()));
            self.reserve.check()?;
        }
        self.reserve.refill();
        self.write_audit(|recording| {
            recording.sql.run("UPDATE audit_events SET time = time WHERE 1 = 0", params![]).map(drop)
        })
    }

    /// Whether PostgreSQL exempts this connection's role from row-level security.
    pub fn bypasses_row_security(&self) -> Result<bool, StoreError> {
        self.read(Reach::Everyone, Connection::bypasses_walls)
    }

    /// What stands in the log for a text that may not, such as a query.
    pub fn keyed_hash(&self, text: &str) -> String {
        self.secrets.current.keyed_hash(text)
    }

    /// Proves that this installation made `text`.
    pub fn seal_of(&self, text: &str) -> String {
        hex::encode(self.secrets.current.derive("seal", text))
    }

    /// Whether `seal` is that of `text`, by this secret or an earlier one.
    pub fn has_sealed(&self, text: &str, seal: &str) -> bool {
        // Digests are compared, so that the time taken says nothing of the right seal.
        self.secrets.all().any(|secret| digest(hex::encode(secret.derive("seal", text))) == digest(seal))
    }

    /// Encrypts `text` so that it opens only here, and only for this `purpose`.
    pub fn encrypt(&self, purpose: &str, text: &str) -> Result<String, StoreError> {
        self.secrets.current.cipher(purpose).seal(text)
    }

    /// What [`Self::encrypt`] was given, by this secret or an earlier one.
    pub fn decrypt(&self, purpose: &str, encrypted: &str) -> Option<String> {
        self.secrets.all().find_map(|secret| secret.cipher(purpose).open(encrypted))
    }

    /// It signs the evidence of `verify`, and nothing else.
    pub fn evidence_key(&self) -> Result<Ed25519KeyPair, StoreError> {
        self.secrets.current.evidence_key()
    }

    /// The public halves of that key and the ones before it.
    pub fn evidence_signers(&self) -> Result<Vec<String>, StoreError> {
        self.secrets.all().map(|secret| Ok(hex::encode(secret.evidence_key()?.public_key()))).collect()
    }

    pub(crate) fn location(&self) -> &Location {
        &self.pool.location
    }

    /// Reads one consistent state of the database.
    pub(crate) fn read<'r, T>(
        &self,
        reach: impl Into<Reach<'r>>,
        work: impl FnOnce(&Connection) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        self.pool.begin(Mode::Read, reach.into())?.complete(work)
    }

    /// The same, for work that may take long, such as a pass over the log.
    pub(crate) fn scan<'r, T>(
        &self,
        reach: impl Into<Reach<'r>>,
        work: impl FnOnce(&Connection) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        self.read(reach, |sql| sql.take_time().and_then(|()| work(sql)))
    }

    /// Writes what changes nobody's access, such as shards that no deployment uses.
    pub(crate) fn stage<'r, T>(
        &self,
        reach: impl Into<Reach<'r>>,
        work: impl FnOnce(&Connection) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let transaction = self.pool.begin(Mode::Stage, reach.into())?;
        self.reserve.check()?;
        transaction.complete(work)
    }

    /// The same for work on the log that may draw on the reserve.
    pub(crate) fn stage_drawing<T>(
        &self,
        need: Need,
        work: impl FnOnce(&Connection) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let transaction = self.pool.begin(Mode::Stage, Reach::Everyone)?;
        let _loan = self.reserve.lend(need);
        transaction.complete(work)
    }

    /// Records an event that depends on nobody's access.
    pub fn record(&self, event: Event) -> Result<(), StoreError> {
        if self.is_working_copy() {
            return Ok(());
        }
        self.write_audit(|recording| {
            recording.append(event);
            Ok(())
        })
    }

    pub(crate) fn write_audit<T>(
        &self,
        work: impl FnOnce(&mut Recording<'_>) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        self.write(self.durability, Reach::Everyone, work)
    }

    /// The same, or nothing if it would wait for another writer, a network or the disk.
    pub(crate) fn write_audit_at_once<T>(
        &self,
        work: impl FnOnce(&mut Recording<'_>) -> Result<T, StoreError>,
    ) -> Option<Result<T, StoreError>> {
        let mut chain = self.chain.try_lock().filter(|_| self.durability == Durability::Normal)?;
        Some(self.record_in(self.recorder.begin_recording_at_once()?, &mut chain, work))
    }

    /// Waits until no other process holds the turn of this name.
    pub(crate) fn take_turn(&self, name: &str) -> Result<Turn, StoreError> {
        Turn::take(self.location(), name)
    }

    /// As they are stored now, with any that another process has added.
    pub(crate) fn newest_secrets(&self) -> Result<Secrets, StoreError> {
        self.vault.load_or_create(&self.pool)
    }

    pub(crate) fn write<T>(
        &self,
        durability: Durability,
        reach: Reach<'_>,
        work: impl FnOnce(&mut Recording<'_>) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let deadline = database::deadline();
        let mut chain = database::wait_for("this process's earlier write to the log", deadline, |until| {
            Ok(self.chain.try_lock_until(until))
        })?;
        self.record_in(self.recorder.begin_by(deadline, Mode::Record(durability), reach)?, &mut chain, work)
    }

    fn record_in<T>(
        &self,
        transaction: Transaction<'_>,
        head: &mut Option<Chain>,
        work: impl FnOnce(&mut Recording<'_>) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let committed = transaction.complete(|sql| {
            let mut recording = Recording { sql, events: Vec::new(), chain: head, store: self };
            let value = work(&mut recording)?;
            // SQLite needs the room only as it commits, and by then the events say how urgent this is.
            let loan = self.reserve.admit(&recording.events)?;
            // After a failure the chain's true head is in doubt, so the next write begins a new chain.
            let mut chain = recording.chain.take().map_or_else(Chain::begin, Ok)?;
            chain.append(sql, &recording.events)?;
            Ok((value, chain, loan))
        });
        let (value, chain, _loan) = match committed {
            Err(StoreError::Database(_)) if self.reserve.check().is_err() => return Err(StoreError::DiskFull),
            committed => committed?,
        };
        *head = Some(chain);
        Ok(value)
    }
}

impl Recording<'_> {
    pub(crate) fn begin_new_chain(&mut self) {
        *self.chain = None;
    }

    pub(crate) fn append(&mut self, mut event: Event) {
        self.store.redaction.apply(&mut event, &self.store.secrets.current);
        self.events.push(event);
    }
}
