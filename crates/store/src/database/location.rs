//! Where the database is.

use std::path::PathBuf;

use super::postgres::Postgres;
use super::sqlite::Sqlite;
use super::{Connection, Server};
use crate::StoreError;

pub(crate) enum Location {
    Sqlite(PathBuf),
    Postgres(Box<Server>),
}

impl Location {
    pub(crate) fn create(&self) -> Result<(), StoreError> {
        if let Self::Sqlite(file) = self { Sqlite::prepare(file) } else { Ok(()) }
    }

    pub(super) fn connect(&self) -> Result<Connection, StoreError> {
        match self {
            Self::Sqlite(file) => Sqlite::connect(file).map(Connection::Sqlite),
            Self::Postgres(server) => Postgres::connect(server).map(Connection::Postgres),
        }
    }

    /// Empties SQLite's journal, which may still hold what was just erased.
    pub(crate) fn flush_journal(&self) -> Result<(), StoreError> {
        let Self::Sqlite(file) = self else { return Ok(()) };
        Sqlite::connect(file)?.flush_journal(true)
    }

    /// The same, if that needs no waiting.
    pub(crate) fn try_flush_journal(&self) -> Result<(), StoreError> {
        let Self::Sqlite(file) = self else { return Ok(()) };
        Sqlite::connect(file)?.flush_journal(false)
    }
}
