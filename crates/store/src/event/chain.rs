//! Each writing process links its events by hash, so that an edit, a gap or a reordering shows.

use crate::database::{Connection, Param, to_json};
use crate::secret::{digest, random_id};
use crate::{Event, StoreError};

pub(crate) struct Chain {
    id: String,
    pub(crate) length: i64,
    pub(crate) head: [u8; 32],
}

impl Chain {
    pub(crate) fn begin() -> Result<Self, StoreError> {
        random_id("chain").map(Self::named)
    }

    pub(crate) fn named(id: String) -> Self {
        Self { head: digest(&id), length: 0, id }
    }

    /// A link covers the body's digest, not the body, so a body can be erased and its chain still verify.
    pub(crate) fn extend(&mut self, record: i64, body_digest: [u8; 32]) {
        self.head = digest([&self.head[..], &body_digest, &record.to_be_bytes()].concat());
        self.length += 1;
    }

    pub(crate) fn append(&mut self, sql: &Connection, events: &[Event]) -> Result<(), StoreError> {
        if events.is_empty() {
            return Ok(());
        }
        let (mut record, mut links) = (sql.last_record()?, Vec::new());
        for event in events {
            let body = to_json(event)?;
            let body_digest = digest(&body);
            record += 1;
            self.extend(record, body_digest);
            links.push((event, [record, event.time.as_microsecond(), self.length], body_digest, self.head, body));
        }
        let rows = links.iter().map(|(event, [record, time, length], digest, link, body)| {
            let (tenant, outcome) = (event.tenant.as_str().value(), event.outcome.as_str().value());
            [
                record.value(),
                tenant,
                time.value(),
                event.user.value(),
                outcome,
                self.id.value(),
                length.value(),
                digest.value(),
                link.value(),
                body.value(),
            ]
        });
        sql.run_each(
            "INSERT INTO audit_events VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)",
            &rows.collect::<Vec<_>>(),
        )?;
        sql.note_inserted_record(record)
    }
}
