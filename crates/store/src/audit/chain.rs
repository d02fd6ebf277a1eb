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
    pub(super) fn extend(&mut self, body_digest: [u8; 32]) {
        self.head = digest([self.head, body_digest].as_flattened());
        self.length += 1;
    }

    pub(crate) fn append(&mut self, sql: &Connection, event: &Event) -> Result<(), StoreError> {
        let body = to_json(event)?;
        let body_digest = digest(&body);
        self.extend(body_digest);
        let Event { tenant, time, user, outcome, .. } = event;
        sql.run(
            "INSERT INTO audit_events (tenant, time, user_name, outcome, chain, sequence, digest, link, body)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)",
            params![
                tenant.as_str(),
                time.as_microsecond(),
                user,
                outcome.as_str(),
                self.id,
                self.length,
                body_digest,
                self.head,
                body
            ],
        )?;
        Ok(())
    }
}
