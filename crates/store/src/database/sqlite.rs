use std::cell::Cell;
use std::path::Path;
use std::time::Duration;

use rusqlite::types::ValueRef;
use rusqlite::{OpenFlags, params_from_iter};

use super::{Durability, Mode, OnRow, Row, open_private};
use crate::StoreError;

/// Short, so that a revocation finds the gap between two of a busy server's commits.
const BUSY_PAUSE: Duration = Duration::from_micros(400);
/// About ten seconds of them.
const BUSY_PAUSES: i32 = 20_000;

thread_local! {
    /// A busy handler is a plain function, so it has no other way to know.
    static IS_HURRIED: Cell<bool> = const { Cell::new(false) };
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

    pub(super) fn begin(&self, mode: Mode) -> Result<(), StoreError> {
        if let Mode::Record(durability) = mode
            && durability != self.durability.get()
        {
            let level = if durability == Durability::Full { "FULL" } else { "NORMAL" };
            self.connection.pragma_update(None, "synchronous", level)?;
            self.durability.set(durability);
        }
        self.run_each(if mode == Mode::Read { "BEGIN" } else { "BEGIN IMMEDIATE" }, &[[]]).map(drop)
    }

    /// False if another process is writing.
    pub(super) fn begin_recording_at_once(&self) -> bool {
        IS_HURRIED.set(true);
        let has_begun = self.begin(Mode::Record(Durability::Normal)).is_ok();
        IS_HURRIED.set(false);
        has_begun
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
    let waits = pauses < BUSY_PAUSES && !IS_HURRIED.get();
    if waits {
        std::thread::sleep(BUSY_PAUSE);
    }
    waits
}
