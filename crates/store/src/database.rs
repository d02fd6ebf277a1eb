//! One way to speak SQL, to SQLite and PostgreSQL alike.
//!
//! Statements are literals in the dialect that both have, with `?1` for a parameter. Values reach the database only
//! as parameters.

mod location;
mod pool;
mod postgres;
mod schema;
mod server;
mod sqlite;
mod turn;
mod values;
mod waiting;

use std::fs::{File, OpenOptions};
use std::path::{Path, PathBuf};
use std::time::Instant;

use jiff::Timestamp;
pub(crate) use location::Location;
pub(crate) use pool::{Pool, Transaction};
use rusqlite::types::ValueRef;
pub(crate) use schema::{Rows, TABLES, migrate};
use scopewell_scope::Tenant;
use serde::Serialize;
pub(crate) use server::{SCRATCH_SCHEMA, Server};
pub(crate) use turn::Turn;
pub(crate) use values::{Param, Row, params};
pub(crate) use waiting::{deadline, wait_for};

use crate::StoreError;

/// The row of `epochs` that counts for every tenant. No tenant can have this name.
pub(crate) const EVERY_TENANT: &str = "*";

/// What an audit commit survives on SQLite. PostgreSQL always waits for its disk.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Durability {
    /// A crash of the process.
    #[default]
    Normal,
    /// Loss of power too.
    Full,
}

/// Whose rows a transaction is about. PostgreSQL hides all others from it.
#[derive(Clone, Copy)]
pub(crate) enum Reach<'a> {
    Tenant(&'a Tenant),
    Everyone,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    /// One consistent state.
    Read,
    /// Waits for others that stage with the same reach.
    Stage,
    /// Waits for all others that record events or change access, in any process.
    Record(Durability),
}

pub(crate) enum Connection {
    Sqlite(sqlite::Sqlite),
    Postgres(postgres::Postgres),
}

impl Connection {
    fn begin(&self, mode: Mode, reach: Reach<'_>, deadline: Instant) -> Result<(), StoreError> {
        match self {
            Self::Sqlite(sqlite) => sqlite.begin(mode, deadline),
            Self::Postgres(postgres) => postgres.begin(mode, reach.name(), deadline),
        }
    }

    /// Lets the transaction, which has begun for one tenant, go on to others.
    pub(crate) fn reach_everyone(&self) -> Result<(), StoreError> {
        let Self::Postgres(postgres) = self else { return Ok(()) };
        postgres.reach(EVERY_TENANT)
    }

    /// Lifts the time limits of a request from this transaction.
    pub(crate) fn take_time(&self) -> Result<(), StoreError> {
        let Self::Postgres(postgres) = self else { return Ok(()) };
        postgres.take_time()
    }

    /// Returns how many rows it changed.
    pub(crate) fn run(&self, sql: &'static str, params: &[&dyn Param]) -> Result<usize, StoreError> {
        self.run_each(sql, &[values_of(params)])
    }

    /// Runs a statement once for each row of parameters, without waiting for the database in between.
    pub(crate) fn run_each<'v>(
        &self,
        sql: &'static str,
        rows: &[impl AsRef<[ValueRef<'v>]>],
    ) -> Result<usize, StoreError> {
        self.execute(sql, rows)
    }

    fn execute<'v>(&self, sql: &str, rows: &[impl AsRef<[ValueRef<'v>]>]) -> Result<usize, StoreError> {
        match self {
            _ if rows.is_empty() => Ok(0),
            Self::Sqlite(sqlite) => sqlite.run_each(sql, rows),
            Self::Postgres(postgres) => postgres.run_each(sql, rows),
        }
    }

    pub(crate) fn all<T>(
        &self,
        sql: &'static str,
        params: &[&dyn Param],
        mut read: impl FnMut(&Row<'_>) -> Result<T, StoreError>,
    ) -> Result<Vec<T>, StoreError> {
        let mut found = Vec::new();
        let on_row = &mut |row: &Row<'_>| read(row).map(|value| found.push(value));
        match self {
            Self::Sqlite(sqlite) => sqlite.each(sql, &values_of(params), on_row)?,
            Self::Postgres(postgres) => {
                postgres.all(sql, &values_of(params))?.iter().map(Row::Postgres).try_for_each(|row| on_row(&row))?
            }
        }
        Ok(found)
    }

    /// Holds few rows at a time, so `on_row` must not use this connection.
    pub(crate) fn each(
        &self,
        sql: &'static str,
        params: &[&dyn Param],
        mut on_row: impl FnMut(&Row<'_>) -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        self.stream(sql, &values_of(params), &mut on_row)
    }

    fn stream(&self, sql: &str, values: &[ValueRef<'_>], on_row: OnRow<'_>) -> Result<(), StoreError> {
        match self {
            Self::Sqlite(sqlite) => sqlite.each(sql, values, on_row),
            Self::Postgres(postgres) => postgres.each(sql, values, on_row),
        }
    }

    pub(crate) fn first<T>(
        &self,
        sql: &'static str,
        params: &[&dyn Param],
        read: impl FnMut(&Row<'_>) -> Result<T, StoreError>,
    ) -> Result<Option<T>, StoreError> {
        Ok(self.all(sql, params, read)?.into_iter().next())
    }

    /// Looks up one row for each row of parameters, without waiting for the database in between. `read` is given the
    /// place of the parameters that found it.
    pub(crate) fn first_of_each<'v, T>(
        &self,
        sql: &'static str,
        rows: &[impl AsRef<[ValueRef<'v>]>],
        mut read: impl FnMut(usize, &Row<'_>) -> Result<Option<T>, StoreError>,
    ) -> Result<Vec<Option<T>>, StoreError> {
        let mut found = Vec::from_iter(rows.iter().map(|_| None));
        let mut on_row = |place: usize, row: &Row<'_>| {
            if let Some(value @ None) = found.get_mut(place) {
                *value = read(place, row)?;
            }
            Ok(())
        };
        match self {
            Self::Sqlite(sqlite) => {
                for (place, values) in rows.iter().enumerate() {
                    sqlite.each(sql, values.as_ref(), &mut |row| on_row(place, row))?;
                }
            }
            Self::Postgres(postgres) => {
                for (place, answer) in postgres.all_of_each(sql, rows)?.iter().enumerate() {
                    answer.iter().try_for_each(|row| on_row(place, &Row::Postgres(row)))?;
                }
            }
        }
        Ok(found)
    }

    /// The last id that the log has had, even if that row is gone.
    pub(crate) fn last_record(&self) -> Result<i64, StoreError> {
        let statement = match self {
            Self::Sqlite(_) => "SELECT seq FROM sqlite_sequence WHERE name = 'audit_events'",
            Self::Postgres(_) => "SELECT record FROM audit_tip",
        };
        Ok(self.first(statement, params![], |row| row.get(0))?.unwrap_or(0))
    }

    /// Call it after inserting events. SQLite keeps that count itself.
    pub(crate) fn note_inserted_record(&self, record: i64) -> Result<(), StoreError> {
        match self {
            Self::Sqlite(_) => Ok(()),
            Self::Postgres(_) => self.set_last_record(record),
        }
    }

    pub(crate) fn set_last_record(&self, record: i64) -> Result<(), StoreError> {
        let statement = match self {
            Self::Sqlite(_) => "UPDATE sqlite_sequence SET seq = ?1 WHERE name = 'audit_events' AND seq != ?1",
            Self::Postgres(_) => "UPDATE audit_tip SET record = ?1",
        };
        self.run(statement, params![record]).map(drop)
    }

    /// Whether this database's role is exempt from row-level security.
    pub(crate) fn bypasses_walls(&self) -> Result<bool, StoreError> {
        let statement = "SELECT 1 FROM pg_roles WHERE rolname = current_user AND (rolsuper OR rolbypassrls)";
        Ok(matches!(self, Self::Postgres(_)) && self.first(statement, params![], |_| Ok(()))?.is_some())
    }

    pub(crate) fn script(&self, sql: &str) -> Result<(), StoreError> {
        match self {
            Self::Sqlite(sqlite) => sqlite.script(sql),
            Self::Postgres(postgres) => postgres.script(sql),
        }
    }

    fn commit(&self) -> Result<(), StoreError> {
        match self {
            Self::Sqlite(_) => self.run("COMMIT", params![]).map(drop),
            Self::Postgres(postgres) => postgres.commit(),
        }
    }
}

type OnRow<'a> = &'a mut dyn FnMut(&Row<'_>) -> Result<(), StoreError>;

fn values_of<'v>(params: &[&'v dyn Param]) -> Vec<ValueRef<'v>> {
    params.iter().map(|&param| param.value()).collect()
}

impl<'a> Reach<'a> {
    fn name(self) -> &'a str {
        match self {
            Self::Tenant(tenant) => tenant.as_str(),
            Self::Everyone => EVERY_TENANT,
        }
    }
}

impl<'a> From<&'a Tenant> for Reach<'a> {
    fn from(tenant: &'a Tenant) -> Self {
        Self::Tenant(tenant)
    }
}

/// Where SQLite keeps the write-ahead file of this database.
pub(crate) fn journal_of(database: &Path) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push("-wal");
    name.into()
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
