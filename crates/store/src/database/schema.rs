//! The tables, and the migrations that make them.

use rusqlite::types::{Value, ValueRef};

use super::{Connection, Mode, Pool, Reach, now, params};
use crate::StoreError;

/// A released migration is never edited. The database's format is the number of migrations that it has had.
const MIGRATIONS: [&str; 12] = [
    include_str!("../../migrations/0001_first.sql"),
    include_str!("../../migrations/0002_production.sql"),
    include_str!("../../migrations/0003_widening.sql"),
    include_str!("../../migrations/0004_order_and_calls.sql"),
    include_str!("../../migrations/0005_access_changes.sql"),
    include_str!("../../migrations/0006_audit_lookups.sql"),
    include_str!("../../migrations/0007_shard_parts.sql"),
    include_str!("../../migrations/0008_vectors.sql"),
    include_str!("../../migrations/0009_gaps.sql"),
    include_str!("../../migrations/0010_sign_in.sql"),
    include_str!("../../migrations/0011_guard.sql"),
    include_str!("../../migrations/0012_sources.sql"),
];

/// Migrations are written for SQLite, and these make them PostgreSQL's. Text sorts by its bytes in both.
const IN_POSTGRES: [(&str, &str); 6] = [
    (" AUTOINCREMENT", ""),
    (" INTEGER", " BIGINT"),
    (" BLOB", " BYTEA"),
    (" TEXT", " TEXT COLLATE \"C\""),
    (", WITHOUT ROWID", ""),
    (" STRICT", ""),
];

const COPIED_AT_ONCE: usize = 4 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rows {
    /// They go with their tenant.
    OfTenants,
    /// So do these, and no backup has them.
    Passing,
    /// A backup has them, and they outlast any tenant.
    Lasting,
    /// Neither a backup nor a deletion touches them as they are.
    Other,
}

/// Each after those that it refers to.
pub(crate) const TABLES: [(&str, Rows); 40] = [
    ("epochs", Rows::Lasting),
    ("users", Rows::OfTenants),
    ("keys", Rows::OfTenants),
    ("invitations", Rows::OfTenants),
    // A backup would bring back refresh tokens that have been spent since.
    ("connections", Rows::Passing),
    ("access_tokens", Rows::Passing),
    ("revoked_tokens", Rows::Lasting),
    ("token_horizons", Rows::Lasting),
    ("holder_changes", Rows::Passing),
    ("used_once", Rows::Lasting),
    ("sessions", Rows::Passing),
    ("subscriptions", Rows::Other),
    ("call_messages", Rows::Passing),
    ("sign_ins", Rows::Passing),
    ("upstream_tokens", Rows::Passing),
    ("confirmations", Rows::Passing),
    ("exposures", Rows::Passing),
    ("projects", Rows::OfTenants),
    ("pages", Rows::OfTenants),
    ("images", Rows::OfTenants),
    ("page_images", Rows::OfTenants),
    ("shards", Rows::OfTenants),
    ("shard_pages", Rows::OfTenants),
    ("shard_parts", Rows::OfTenants),
    ("vectors", Rows::OfTenants),
    ("embedded_shards", Rows::OfTenants),
    ("readings", Rows::Passing),
    ("deployments", Rows::OfTenants),
    ("editions", Rows::OfTenants),
    ("placements", Rows::OfTenants),
    ("syncs", Rows::OfTenants),
    // A deletion goes backwards, and so waits at the settings for questions that are being written.
    ("gaps", Rows::OfTenants),
    ("gap_settings", Rows::OfTenants),
    ("approvals", Rows::Lasting),
    ("audit_events", Rows::Lasting),
    ("audit_checkpoints", Rows::Lasting),
    ("audit_receivers", Rows::Lasting),
    ("audit_blocks", Rows::Other),
    ("audit_lookups", Rows::Other),
    ("secrets", Rows::Other),
];

/// Brings the database to this release's format. The caller holds the turn to open it.
pub(crate) fn migrate(pool: &Pool) -> Result<(), StoreError> {
    let known = MIGRATIONS.len() as i64;
    let found = pool.begin(Mode::Read, Reach::Everyone)?.complete(format_of)?;
    if found > known {
        return Err(StoreError::NewerFormat { found, known });
    } else if found == known {
        return Ok(());
    }
    pool.begin(Mode::Stage, Reach::Everyone)?.complete(|sql| {
        sql.take_time()?;
        let is_postgres = matches!(sql, Connection::Postgres(_));
        let run = |script: &str| {
            let words = IN_POSTGRES.iter().filter(|_| is_postgres);
            sql.script(&words.fold(script.to_owned(), |script, (word, other)| script.replace(word, other)))
        };
        run("CREATE TABLE IF NOT EXISTS migrations (version INTEGER PRIMARY KEY, applied_at INTEGER NOT NULL) STRICT")?;
        if is_postgres && found == 0 {
            sql.script(include_str!("../../migrations/postgres.sql"))?;
        }
        for (version, migration) in (1_i64..).zip(MIGRATIONS).filter(|&(version, _)| version > found) {
            run(migration)?;
            sql.run("INSERT INTO migrations VALUES (?1, ?2)", params![version, now()])?;
        }
        if is_postgres {
            sql.run(
                "SELECT set_config('scopewell.tables', ?1, true)",
                params![TABLES.map(|(name, _)| name).join(" ")],
            )?;
            sql.script(include_str!("../../migrations/postgres_walls.sql"))?;
        }
        Ok(())
    })
}

fn format_of(sql: &Connection) -> Result<i64, StoreError> {
    let is_begun = match sql {
        Connection::Sqlite(_) => "SELECT 1 FROM sqlite_schema WHERE name = 'migrations'",
        Connection::Postgres(_) => {
            "SELECT 1 FROM pg_tables WHERE tablename = 'migrations' AND schemaname = current_schema()"
        }
    };
    if sql.first(is_begun, params![], |_| Ok(()))?.is_none() {
        return Ok(0);
    }
    Ok(sql.first("SELECT COALESCE(MAX(version), 0) FROM migrations", params![], |row| row.get(0))?.unwrap_or(0))
}

impl Connection {
    /// Both have this release's format, so their columns are in the same order.
    pub(crate) fn copy_table(&self, table: &'static str, target: &Self) -> Result<(), StoreError> {
        let (mut batch, mut bytes) = (Vec::<Vec<Value>>::new(), 0);
        let insert = |batch: Vec<Vec<Value>>| {
            let places: Vec<_> = (1..=batch.first().map_or(0, Vec::len)).map(|place| format!("?{place}")).collect();
            let rows: Vec<Vec<_>> = batch.iter().map(|row| row.iter().map(ValueRef::from).collect()).collect();
            target.execute(&format!("INSERT INTO {table} VALUES ({})", places.join(", ")), &rows).map(drop)
        };
        self.stream(&format!("SELECT * FROM {table}"), &[], &mut |row| {
            let values: Vec<Value> = (0..row.width()).map(|column| row.get(column)).collect::<Result<_, _>>()?;
            bytes +=
                values.iter().map(|value| 32 + ValueRef::from(value).as_bytes().map_or(0, <[u8]>::len)).sum::<usize>();
            batch.push(values);
            if bytes > COPIED_AT_ONCE {
                bytes = 0;
                insert(std::mem::take(&mut batch))?;
            }
            Ok(())
        })?;
        insert(batch)
    }

    pub(crate) fn delete_rows_of(&self, table: &'static str, tenant: &str) -> Result<usize, StoreError> {
        self.execute(&format!("DELETE FROM {table} WHERE tenant = ?1"), &[[ValueRef::from(tenant)]])
    }
}
