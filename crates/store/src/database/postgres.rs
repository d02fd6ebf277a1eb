//! A PostgreSQL connection that blocks, as SQLite's does, but never for long: a database may vanish without a word.

use std::cell::RefCell;
use std::collections::HashMap;
use std::error::Error;
use std::sync::LazyLock;
use std::time::Duration;

use futures_util::TryStreamExt;
use futures_util::future::{try_join, try_join_all};
use rusqlite::types::ValueRef;
use sha2::{Digest, Sha256};
use tokio::runtime::Runtime;
use tokio::task::AbortHandle;
use tokio_postgres::{Client, Config, Statement};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::values::cells;
use super::{EVERY_TENANT, Mode, OnRow, Row};
use crate::StoreError;

/// For each answer. It is longer than a silent node may hold a lock, so the other nodes outlast that one.
const PATIENCE: Duration = Duration::from_secs(8);
const LONG_PATIENCE: Duration = Duration::from_hours(1);
/// The database frees what a lost node held. A reply rests on its commit, so no commit may be acknowledged early.
const SETTINGS: &str = "SET idle_in_transaction_session_timeout = '5s'; SET statement_timeout = '8s';
    SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 3; SET tcp_keepalives_count = 3; SET jit = off;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";
const NO_TIME_LIMITS: &str = "SET LOCAL idle_in_transaction_session_timeout = '2min'; SET LOCAL statement_timeout = 0";
const REACH: &str = "SELECT set_config('scopewell.tenant', ?1, true)";

/// Its thread moves bytes and nothing else, so no request's work can hold up an answer.
static RUNTIME: LazyLock<std::io::Result<Runtime>> =
    LazyLock::new(|| tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build());

pub(crate) struct Postgres {
    client: Client,
    socket: AbortHandle,
    statements: RefCell<HashMap<String, Statement>>,
    patience: std::cell::Cell<Duration>,
}

impl Postgres {
    #[expect(clippy::disallowed_methods, reason = "this is the database that the operator named")]
    pub(super) fn connect(config: &Config, tls: MakeRustlsConnect) -> Result<Self, StoreError> {
        let (client, socket) = wait(PATIENCE, async {
            let (client, connection) = config.connect(tls).await?;
            Ok((client, tokio::spawn(connection).abort_handle()))
        })?;
        let postgres = Self { client, socket, statements: RefCell::default(), patience: PATIENCE.into() };
        postgres.script(SETTINGS).map(|()| postgres)
    }

    /// A writer's later statements must see what the holder before it committed, so it takes no snapshot.
    pub(super) fn begin(&self, mode: Mode, tenant: &str) -> Result<(), StoreError> {
        self.patience.set(PATIENCE);
        let locking =
            |name| format!("BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock({})", lock(name));
        let begin = match mode {
            Mode::Read => "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY".to_owned(),
            Mode::Stage => locking(tenant),
            Mode::Record(_) => locking(EVERY_TENANT),
        };
        let reach = self.prepared(REACH)?;
        self.wait(try_join(self.client.batch_execute(&begin), self.client.execute(&reach, &[&tenant]))).map(drop)
    }

    pub(super) fn reach(&self, tenant: &str) -> Result<(), StoreError> {
        self.run_each(REACH, &[[ValueRef::from(tenant)]]).map(drop)
    }

    pub(super) fn take_time(&self) -> Result<(), StoreError> {
        self.script(NO_TIME_LIMITS).map(|()| self.patience.set(LONG_PATIENCE))
    }

    /// In a transaction that has failed, a bare `COMMIT` would roll back and report success.
    pub(super) fn commit(&self) -> Result<(), StoreError> {
        self.script("SELECT 1; COMMIT")
    }

    /// Waits for a lock that lasts as long as this connection.
    pub(super) fn hold(&self, name: &str) -> Result<(), StoreError> {
        self.script("SET statement_timeout = 0; SET idle_session_timeout = 0")?;
        self.patience.set(LONG_PATIENCE);
        self.script(&format!("SELECT pg_advisory_lock({})", lock(&format!("turn {name}"))))
    }

    pub(super) fn script(&self, sql: &str) -> Result<(), StoreError> {
        self.wait(self.client.batch_execute(sql))
    }

    pub(super) fn run_each<'v>(&self, sql: &str, rows: &[impl AsRef<[ValueRef<'v>]>]) -> Result<usize, StoreError> {
        let statement = self.prepared(sql)?;
        let run = |rows: &[_]| {
            let runs = rows.iter().map(|row| self.client.execute_raw(&statement, cells(AsRef::as_ref(row))));
            Ok(self.wait(try_join_all(runs))?.into_iter().sum::<u64>() as usize)
        };
        rows.chunks(512).map(run).sum()
    }

    pub(super) fn all(&self, sql: &str, values: &[ValueRef<'_>]) -> Result<Vec<tokio_postgres::Row>, StoreError> {
        let statement = self.prepared(sql)?;
        self.wait(async { self.client.query_raw(&statement, cells(values)).await?.try_collect().await })
    }

    pub(super) fn each(&self, sql: &str, values: &[ValueRef<'_>], on_row: OnRow<'_>) -> Result<(), StoreError> {
        let statement = self.prepared(sql)?;
        let mut rows = std::pin::pin!(self.wait(self.client.query_raw(&statement, cells(values)))?);
        while let Some(row) = self.wait(rows.try_next())? {
            on_row(&Row::Postgres(&row))?;
        }
        Ok(())
    }

    fn prepared(&self, sql: &str) -> Result<Statement, StoreError> {
        if let Some(statement) = self.statements.borrow().get(sql) {
            return Ok(statement.clone());
        }
        let statement = self.wait(self.client.prepare(&sql.replace('?', "$")))?;
        self.statements.borrow_mut().insert(sql.to_owned(), statement.clone());
        Ok(statement)
    }

    fn wait<T>(&self, work: impl Future<Output = Result<T, tokio_postgres::Error>>) -> Result<T, StoreError> {
        wait(self.patience.get(), work).inspect_err(|error| {
            if matches!(error, StoreError::Silent) {
                self.socket.abort();
            }
        })
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.socket.abort();
    }
}

/// It may be called from a task of another runtime, whose budget must not make it yield.
fn wait<T>(patience: Duration, work: impl Future<Output = Result<T, tokio_postgres::Error>>) -> Result<T, StoreError> {
    let runtime = RUNTIME.as_ref().map_err(|error| StoreError::Postgres(format!("no thread for it: {error}")))?;
    let _inside = runtime.enter();
    let answer = pollster::block_on(tokio::task::coop::unconstrained(tokio::time::timeout(patience, work)));
    Ok(answer.map_err(|_| StoreError::Silent)??)
}

/// An advisory lock's key.
fn lock(name: &str) -> i64 {
    Sha256::digest(format!("scopewell {name}")).first_chunk().map_or(0, |bytes| i64::from_be_bytes(*bytes) >> 1)
}

impl From<tokio_postgres::Error> for StoreError {
    /// The server's detail is left out, since it may quote a row.
    fn from(error: tokio_postgres::Error) -> Self {
        Self::Postgres(match (error.as_db_error(), error.source()) {
            (Some(refusal), _) => refusal.message().to_owned(),
            (None, Some(cause)) => format!("{error}: {cause}"),
            (None, None) => error.to_string(),
        })
    }
}
