//! SQLite connections, migrations, and reading typed values from rows.

use std::cell::Cell;
use std::fs::{File, OpenOptions};
use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::{Connection, OpenFlags, Params, Row, Transaction, TransactionBehavior, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::StoreError;

/// A released migration is never edited. The database's format is the number of migrations that it has had.
const MIGRATIONS: [&str; 1] = [include_str!("../migrations/0001_first.sql")];

/// Short, so that a revocation finds the gap between two of a busy server's commits.
const BUSY_PAUSE: Duration = Duration::from_micros(400);
/// About ten seconds of them.
const BUSY_PAUSES: i32 = 20_000;

thread_local! {
    /// A connection's busy handler cannot be changed while a transaction borrows it.
    static IS_HURRIED: Cell<bool> = const { Cell::new(false) };
}

/// What an audit commit survives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Durability {
    /// A crash of the process.
    #[default]
    Normal,
    /// Loss of power too.
    Full,
}

pub(crate) fn connect(file: &Path) -> Result<Connection, StoreError> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut connection = Connection::open_with_flags(file, flags)?;
    connection.busy_handler(Some(pause))?;
    connection.set_prepared_statement_cache_capacity(64);
    connection
        .execute_batch("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 16777216")?;
    set_durability(&connection, Durability::Normal)?;
    Ok(connection)
}

fn pause(pauses: i32) -> bool {
    let waits = pauses < BUSY_PAUSES && !IS_HURRIED.get();
    if waits {
        std::thread::sleep(BUSY_PAUSE);
    }
    waits
}

pub(crate) fn begin_writing(connection: &mut Connection) -> Result<Transaction<'_>, StoreError> {
    Ok(connection.transaction_with_behavior(TransactionBehavior::Immediate)?)
}

/// Nothing if another process is writing.
pub(crate) fn begin_writing_at_once(connection: &mut Connection) -> Option<Transaction<'_>> {
    IS_HURRIED.set(true);
    let transaction = begin_writing(connection);
    IS_HURRIED.set(false);
    transaction.ok()
}

pub(crate) fn set_durability(connection: &Connection, durability: Durability) -> Result<(), StoreError> {
    let level = if durability == Durability::Full { "FULL" } else { "NORMAL" };
    Ok(connection.pragma_update(None, "synchronous", level)?)
}

/// Creates the database if it is missing, and brings it to this release's format.
pub(crate) fn open_and_migrate(file: &Path) -> Result<Connection, StoreError> {
    // Closing any handle to an open database would drop SQLite's locks on it, so only a new file is opened here.
    if !file.exists() {
        open_private(file)?;
    }
    let mut connection = connect(file)?;
    connection.pragma_update(None, "journal_mode", "WAL")?;
    connection.execute_batch(
        "CREATE TABLE IF NOT EXISTS migrations (version INTEGER PRIMARY KEY, applied_at INTEGER NOT NULL) STRICT",
    )?;
    let found: i64 = connection.query_row("SELECT COALESCE(MAX(version), 0) FROM migrations", [], |row| row.get(0))?;
    let known = MIGRATIONS.len() as i64;
    if found > known {
        return Err(StoreError::NewerFormat { found, known });
    }
    for (version, migration) in (1..).zip(MIGRATIONS).filter(|&(version, _)| version > found) {
        let transaction = begin_writing(&mut connection)?;
        transaction.execute_batch(migration)?;
        transaction.run("INSERT INTO migrations VALUES (?1, ?2)", params![version, now()])?;
        transaction.commit()?;
    }
    Ok(connection)
}

/// Opens a file, creating it for its owner alone.
pub(crate) fn open_private(path: &Path) -> Result<File, StoreError> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).append(true).read(true).open(path).map_err(StoreError::file(path))
}

pub(crate) fn now() -> i64 {
    Timestamp::now().as_microsecond()
}

pub(crate) fn to_json(value: &impl Serialize) -> Result<String, StoreError> {
    serde_json::to_string(value).map_err(StoreError::damaged)
}

/// Statements are always literals; values reach the database only as parameters.
pub(crate) trait Sql {
    fn run(&self, sql: &'static str, params: impl Params) -> Result<usize, StoreError>;

    fn all<T>(
        &self,
        sql: &'static str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> Result<T, StoreError>,
    ) -> Result<Vec<T>, StoreError>;

    fn each(
        &self,
        sql: &'static str,
        params: impl Params,
        visit: impl FnMut(&Row<'_>) -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        self.all(sql, params, visit).map(drop)
    }

    fn first<T>(
        &self,
        sql: &'static str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> Result<T, StoreError>,
    ) -> Result<Option<T>, StoreError> {
        Ok(self.all(sql, params, read)?.into_iter().next())
    }
}

impl Sql for Connection {
    fn run(&self, sql: &'static str, params: impl Params) -> Result<usize, StoreError> {
        Ok(self.prepare_cached(sql)?.execute(params)?)
    }

    fn all<T>(
        &self,
        sql: &'static str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> Result<T, StoreError>,
    ) -> Result<Vec<T>, StoreError> {
        self.prepare_cached(sql)?.query_and_then(params, read)?.collect()
    }
}

pub(crate) trait Columns {
    fn text(&self, column: &str) -> Result<&str, StoreError>;

    fn parsed<T: FromStr<Err: ToString>>(&self, column: &str) -> Result<T, StoreError> {
        self.text(column)?.parse().map_err(StoreError::damaged)
    }

    fn json<T: DeserializeOwned>(&self, column: &str) -> Result<T, StoreError> {
        // The parser's message could quote a page.
        serde_json::from_str(self.text(column)?).map_err(|_| StoreError::damaged(format!("a value of `{column}`")))
    }

    fn time(&self, column: &str) -> Result<Timestamp, StoreError>;

    fn nullable<T>(
        &self,
        column: &str,
        read: impl FnOnce(&Self, &str) -> Result<T, StoreError>,
    ) -> Result<Option<T>, StoreError>;
}

impl Columns for Row<'_> {
    fn text(&self, column: &str) -> Result<&str, StoreError> {
        self.get_ref(column)?.as_str().map_err(StoreError::damaged)
    }

    fn time(&self, column: &str) -> Result<Timestamp, StoreError> {
        Timestamp::from_microsecond(self.get(column)?).map_err(StoreError::damaged)
    }

    fn nullable<T>(
        &self,
        column: &str,
        read: impl FnOnce(&Self, &str) -> Result<T, StoreError>,
    ) -> Result<Option<T>, StoreError> {
        (self.get_ref(column)? != rusqlite::types::ValueRef::Null).then(|| read(self, column)).transpose()
    }
}
