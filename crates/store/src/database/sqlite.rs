use std::cell::Cell;
use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::types::ValueRef;
use rusqlite::{ErrorCode, OpenFlags, params_from_iter};

use super::waiting::{ANOTHER_WRITER, LONGEST_WAIT, UNANNOUNCED, announce};
use super::{Durability, Mode, OnRow, Row, open_private};
use crate::StoreError;

/// Short, so that a revocation finds the gap between two of a busy server's commits.
const BUSY_PAUSE: Duration = Duration::from_micros(400);

// A busy handler is a plain function, so it has no other way to know these.
thread_local! {
    /// Of the transaction that is beginning.
    static DEADLINE: Cell<Option<Instant>> = const { Cell::new(None) };
    /// When the present wait began, and whether it has been announced.
    static WAIT: Cell<(Instant, bool)> = Cell::new((Instant::now(), false));
}

pub(crate) struct Sqlite {
    connection: rusqlite::Connection,
    durability: Cell<Durability>,
}

impl Sqlite {
    /// Creates the file if it is missing.
    pub(super) fn prepare(file: &Path) -> Result<(), StoreError> {
        // Closing any handle to an open database would drop SQLite's locks on it, so only a new file is opened here.
        if !file.exists() {
            open_private(file)?;
        }
        Ok(Self::connect(file)?.connection.pragma_update(None, "journal_mode", "WAL")?)
    }

    pub(super) fn connect(file: &Path) -> Result<Self, StoreError> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let mut connection = rusqlite::Connection::open_with_flags(file, flags)?;
        connection.busy_handler(Some(pause))?;
        connection.set_prepared_statement_cache_capacity(96);
        connection.execute_batch(
            "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 16777216;
             PRAGMA synchronous = NORMAL",
        )?;
        Ok(Self { connection, durability: Cell::default() })
    }

    pub(super) fn begin(&self, mode: Mode, deadline: Instant) -> Result<(), StoreError> {
        if let Mode::Record(durability) = mode
            && durability != self.durability.get()
        {
            let level = if durability == Durability::Full { "FULL" } else { "NORMAL" };
            self.connection.pragma_update(None, "synchronous", level)?;
            self.durability.set(durability);
        }
        DEADLINE.set(Some(deadline));
        let begun = self.run_each(if mode == Mode::Read { "BEGIN" } else { "BEGIN IMMEDIATE" }, &[[]]);
        DEADLINE.set(None);
        begun.map(drop)
    }

    /// False if another process is writing.
    pub(super) fn begin_recording_at_once(&self) -> bool {
        self.begin(Mode::Record(Durability::Normal), Instant::now()).is_ok()
    }

    /// Without patience, it does nothing while another connection is using the journal.
    pub(super) fn flush_journal(&self, is_patient: bool) -> Result<(), StoreError> {
        DEADLINE.set((!is_patient).then(Instant::now));
        let flushed = self.each("PRAGMA wal_checkpoint(TRUNCATE)", &[], &mut |_| Ok(()));
        DEADLINE.set(None);
        flushed
    }

    pub(super) fn script(&self, sql: &str) -> Result<(), StoreError> {
        Ok(self.connection.execute_batch(sql)?)
    }

    pub(super) fn run_each<'v>(&self, sql: &str, rows: &[impl AsRef<[ValueRef<'v>]>]) -> Result<usize, StoreError> {
        let mut statement = self.connection.prepare_cached(sql)?;
        rows.iter().map(|row| Ok(statement.execute(params_from_iter(row.as_ref()))?)).sum()
    }

    pub(super) fn each(&self, sql: &str, values: &[ValueRef<'_>], on_row: OnRow<'_>) -> Result<(), StoreError> {
        let mut statement = self.connection.prepare_cached(sql)?;
        statement.query_and_then(params_from_iter(values), |row| on_row(&Row::Sqlite(row)))?.collect()
    }
}

fn pause(pauses: i32) -> bool {
    let now = Instant::now();
    if pauses == 0 {
        WAIT.set((now, false));
    }
    let (began, is_announced) = WAIT.get();
    if now >= DEADLINE.get().unwrap_or(began + LONGEST_WAIT) {
        return false;
    }
    if !is_announced && now >= began + UNANNOUNCED {
        announce(ANOTHER_WRITER);
        WAIT.set((began, true));
    }
    std::thread::sleep(BUSY_PAUSE);
    true
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy) => Self::Locked(ANOTHER_WRITER.to_owned()),
            _ => Self::Database(error),
        }
    }
}
