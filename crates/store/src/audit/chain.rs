//! Each writing process links its events by hash, so that an edit, a gap or a reordering shows.

use rusqlite::{Connection, params};

use crate::database::{Sql, to_json};
use crate::secret::{digest, random_id};
use crate::{Event, StoreError};

pub(crate) struct Chain {
    id: String,
    pub(super) length: i64,
    pub(super) head: [u8; 32],
}

impl Chain {
    pub(crate) fn begin() -> Result<Self, StoreError> {
        random_id("chain").map(Self::named)
    }

    pub(super) fn named(id: String) -> Self {
        Self { head: digest(&id), length: 0, id }
    }

    /// A link covers the body's digest, not the body, so a body can be erased and its chain still verify.
    pub(super) fn extend(&mut self, record: i64, body_digest: [u8; 32]) {
        self.head = digest([&self.head[..], &body_digest, &record.to_be_bytes()].concat());
        self.length += 1;
    }

    pub(crate) fn append(&mut self, sql: &Connection, event: &Event) -> Result<(), StoreError> {
        let body = to_json(event)?;
        let body_digest = digest(&body);
        let last = sql.first("SELECT seq FROM sqlite_sequence WHERE name = 'audit_events'", [], |row| {
            Ok(row.get::<_, i64>(0)?)
        })?;
        let record = last.unwrap_or(0) + 1;
        self.extend(record, body_digest);
        let Event { tenant, time, user, outcome, .. } = event;
        sql.run(
            "INSERT INTO audit_events (tenant, time, user_name, outcome, chain, sequence, digest, link, body, id)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)",
            params![
                tenant.as_str(),
                time.as_microsecond(),
                user,
                outcome.as_str(),
                self.id,
                self.length,
                body_digest,
                self.head,
                body,
                record
            ],
        )?;
        Ok(())
    }
}
