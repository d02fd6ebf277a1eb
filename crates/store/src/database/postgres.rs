//! A PostgreSQL connection that blocks, as SQLite's does, but never for long: a database may vanish without a word.
//!
//! A pooler may lend each transaction another session. Through one, nothing outlasts a transaction: no setting, no
//! lock and no prepared statement.

use std::cell::RefCell;
use std::collections::HashMap;
use std::error::Error;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use futures_util::TryStreamExt;
use futures_util::future::{try_join, try_join_all};
use rusqlite::types::ValueRef;
use sha2::{Digest, Sha256};
use tokio::runtime::Runtime;
use tokio::task::AbortHandle;
use tokio_postgres::{Client, RowStream, SimpleQueryMessage, Statement};

use super::values::{cells, untyped};
use super::waiting::{ANOTHER_WRITER, UNANNOUNCED, announce};
use super::{EVERY_TENANT, Mode, OnRow, Row, Server};
use crate::StoreError;

/// For each answer. It is longer than a silent node may hold a lock, so the other nodes outlast that one.
const PATIENCE: Duration = Duration::from_secs(8);
const LONG_PATIENCE: Duration = Duration::from_hours(1);
/// The database frees what a lost node held.
const SETTINGS: [&str; 3] = ["idle_in_transaction_session_timeout = '5s'", "statement_timeout = '8s'", "jit = off"];
const KEEPALIVES: &str = "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 3; SET tcp_keepalives_count = 3";
/// A turn lasts as long as its work. Not every release of PostgreSQL has all of these.
const NO_IDLE_LIMITS: &str = "FROM pg_settings
    WHERE name IN ('idle_session_timeout', 'idle_in_transaction_session_timeout', 'transaction_timeout')";
const NO_TIME_LIMITS: &str = "SET LOCAL idle_in_transaction_session_timeout = '2min'; SET LOCAL statement_timeout = 0";
const REACH: &str = "SELECT set_config('scopewell.tenant', ?1, true)";

/// Its thread moves bytes and nothing else, so no request's work can hold up an answer.
static RUNTIME: LazyLock<std::io::Result<Runtime>> =
    LazyLock::new(|| tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build());

pub(crate) struct Postgres {
    client: Client,
    socket: AbortHandle,
    /// Through a pooler, what each transaction begins by setting.
    pooled: Option<String>,
    statements: RefCell<HashMap<String, Statement>>,
    patience: std::cell::Cell<Duration>,
}

enum Prepared {
    Named(Statement),
    EachTime(String),
}

impl Postgres {
    #[expect(clippy::disallowed_methods, reason = "this is the database that the operator named")]
    pub(super) fn connect(server: &Server) -> Result<Self, StoreError> {
        let name = format!("scopewell_{:016x}", getrandom::u64().map_err(StoreError::Random)?);
        let (client, socket) = wait(PATIENCE, async {
            let (client, connection) =
                server.config.clone().application_name(&name).connect(server.tls.clone()).await?;
            Ok((client, tokio::spawn(connection).abort_handle()))
        })?;
        let pooled = Some(settings(server, true));
        let mut postgres = Self { client, socket, pooled, statements: RefCell::default(), patience: PATIENCE.into() };
        // `reset_val` is what the session was started with. A pooler's sessions were not started by this connection.
        let statement = "SELECT current_setting('server_encoding') AS encoding, reset_val,
            set_config('application_name', 'scopewell', false) FROM pg_settings WHERE name = 'application_name'";
        let found = postgres.all(statement, &[])?;
        let found = Row::Postgres(found.first().ok_or(StoreError::Silent)?);
        if found.text("encoding")? != "UTF8" {
            return Err(StoreError::Refused {
                cause: format!("the database's encoding is {}, and Scopewell needs UTF8", found.text("encoding")?),
                help: "make one with CREATE DATABASE name ENCODING 'UTF8' TEMPLATE template0",
            });
        }
        if found.text("reset_val")? == name {
            postgres.pooled = None;
            postgres.script(&format!("{} {KEEPALIVES}", settings(server, false)))?;
        }
        Ok(postgres)
    }

    /// A writer's later statements must see what the holder before it committed, so it takes no snapshot.
    pub(super) fn begin(&self, mode: Mode, tenant: &str, deadline: Instant) -> Result<(), StoreError> {
        self.patience.set(deadline.saturating_duration_since(Instant::now()).clamp(UNANNOUNCED, PATIENCE));
        let settings = self.pooled.as_deref().unwrap_or_default();
        let locking = |name| {
            format!("BEGIN ISOLATION LEVEL READ COMMITTED; {settings} SELECT pg_advisory_xact_lock({})", lock(name))
        };
        let begin = match mode {
            Mode::Read => format!("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {settings}"),
            Mode::Stage => locking(tenant),
            Mode::Record(_) => locking(EVERY_TENANT),
        };
        let reach = self.prepared(REACH)?;
        let tenant = [ValueRef::from(tenant)];
        let begun = self.wait(async {
            let mut begun = std::pin::pin!(try_join(self.client.batch_execute(&begin), self.execute(&reach, &tenant)));
            if let Ok(begun) = tokio::time::timeout(UNANNOUNCED, &mut begun).await {
                return begun;
            }
            announce(if mode == Mode::Read { "the database to answer" } else { ANOTHER_WRITER });
            begun.await
        });
        self.patience.set(PATIENCE);
        begun.map(drop)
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

    /// Takes a lock that lasts as long as this connection. Through a pooler, an open transaction keeps its session.
    pub(super) fn try_hold(&self, name: &str) -> Result<bool, StoreError> {
        let is_pooled = self.pooled.is_some();
        let function = if is_pooled { "pg_try_advisory_xact_lock" } else { "pg_try_advisory_lock" };
        let begin = if is_pooled { "BEGIN ISOLATION LEVEL READ COMMITTED;" } else { "" };
        // As a script it leaves no portal open, whose snapshot would hold back vacuuming.
        let script = format!(
            "{begin} SELECT set_config(name, '0', {is_pooled}) {NO_IDLE_LIMITS};
             SELECT 'held' WHERE {function}({})",
            lock(&format!("turn {name}"))
        );
        let answers = self.wait(self.client.simple_query(&script))?;
        let is_held =
            answers.iter().any(|answer| matches!(answer, SimpleQueryMessage::Row(row) if row.get(0) == Some("held")));
        if is_pooled && !is_held {
            self.script("ROLLBACK")?;
        }
        Ok(is_held)
    }

    /// Hanging up frees the lock too, but a pooler would then have to close its session.
    pub(super) fn let_go(&self) {
        if self.pooled.is_some() {
            let _ = self.script("ROLLBACK");
        }
    }

    pub(super) fn script(&self, sql: &str) -> Result<(), StoreError> {
        self.wait(self.client.batch_execute(sql))
    }

    pub(super) fn run_each<'v>(&self, sql: &str, rows: &[impl AsRef<[ValueRef<'v>]>]) -> Result<usize, StoreError> {
        let statement = self.prepared(sql)?;
        let run = |rows: &[_]| {
            let runs = rows.iter().map(|row| self.execute(&statement, AsRef::as_ref(row)));
            Ok(self.wait(try_join_all(runs))?.into_iter().sum::<u64>() as usize)
        };
        rows.chunks(512).map(run).sum()
    }

    pub(super) fn all(&self, sql: &str, values: &[ValueRef<'_>]) -> Result<Vec<tokio_postgres::Row>, StoreError> {
        let statement = self.prepared(sql)?;
        self.wait(async { self.query(&statement, values).await?.try_collect().await })
    }

    pub(super) fn all_of_each<'v>(
        &self,
        sql: &str,
        rows: &[impl AsRef<[ValueRef<'v>]>],
    ) -> Result<Vec<Vec<tokio_postgres::Row>>, StoreError> {
        let statement = self.prepared(sql)?;
        let mut answers = Vec::with_capacity(rows.len());
        for rows in rows.chunks(512) {
            let queries =
                rows.iter().map(|row| async { self.query(&statement, row.as_ref()).await?.try_collect().await });
            answers.extend(self.wait(try_join_all(queries))?);
        }
        Ok(answers)
    }

    pub(super) fn each(&self, sql: &str, values: &[ValueRef<'_>], on_row: OnRow<'_>) -> Result<(), StoreError> {
        let statement = self.prepared(sql)?;
        let mut rows = std::pin::pin!(self.wait(self.query(&statement, values))?);
        while let Some(row) = self.wait(rows.try_next())? {
            on_row(&Row::Postgres(&row))?;
        }
        Ok(())
    }

    fn prepared(&self, sql: &str) -> Result<Prepared, StoreError> {
        if self.pooled.is_some() {
            return Ok(Prepared::EachTime(translated(sql)));
        }
        if let Some(statement) = self.statements.borrow().get(sql) {
            return Ok(Prepared::Named(statement.clone()));
        }
        let statement = self.wait(self.client.prepare(&translated(sql)))?;
        self.statements.borrow_mut().insert(sql.to_owned(), statement.clone());
        Ok(Prepared::Named(statement))
    }

    async fn query(&self, statement: &Prepared, values: &[ValueRef<'_>]) -> Result<RowStream, tokio_postgres::Error> {
        match statement {
            Prepared::Named(statement) => self.client.query_raw(statement, cells(values)).await,
            Prepared::EachTime(sql) => self.client.query_typed_raw(sql, untyped(values)).await,
        }
    }

    async fn execute(&self, statement: &Prepared, values: &[ValueRef<'_>]) -> Result<u64, tokio_postgres::Error> {
        let mut rows = std::pin::pin!(self.query(statement, values).await?);
        while rows.try_next().await?.is_some() {}
        Ok(rows.rows_affected().unwrap_or(0))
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

/// A list of ids becomes an array, which is looked up in an index. As a subquery it is joined to the whole table.
fn translated(sql: &str) -> String {
    const NUMBERS: &str = "SELECT CAST(value AS BIGINT) FROM json_each(";
    let sql = sql.replace('?', "$");
    match sql.split_once(&format!("IN ({NUMBERS}")) {
        Some((before, after)) => format!("{before}= ANY (ARRAY({NUMBERS}{}", after.replacen(')', "))", 1)),
        None => sql,
    }
}

/// For one transaction, or for the session.
fn settings(server: &Server, is_local: bool) -> String {
    let set = if is_local { "SET LOCAL" } else { "SET" };
    let mut script = String::from_iter(SETTINGS.map(|setting| format!("{set} {setting}; ")));
    if let Some(schema) = &server.schema {
        script += &format!("{set} search_path = '{schema}'; ");
    }
    // A reply rests on its commit, so no commit may be acknowledged early.
    format!(
        "{script} SELECT set_config('synchronous_commit', 'on', {is_local})
         WHERE current_setting('synchronous_commit') = 'off';"
    )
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
