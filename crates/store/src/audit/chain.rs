//! Each writing process links its events by hash, so that an edit, a gap or a reordering shows.

use std::collections::HashMap;

use rusqlite::{Connection, Row, params};
use serde::Serialize;

use crate::database::{Columns, Sql, to_json};
use crate::secret::{digest, random_id};
use crate::{Actor, Event, Store, StoreError};

pub(crate) struct Chain {
    id: String,
    length: i64,
    head: [u8; 32],
}

#[derive(Debug, Serialize)]
pub struct ChainReport {
    /// Those found sound, before any fault.
    pub events: u64,
    pub chains: usize,
    pub fault: Option<Fault>,
}

#[derive(Debug, Serialize)]
pub struct Fault {
    /// The `id` of the first bad row of `audit_events`.
    pub record: i64,
    pub problem: &'static str,
}

impl Chain {
    pub(crate) fn begin() -> Result<Self, StoreError> {
        random_id("chain").map(Self::named)
    }

    fn named(id: String) -> Self {
        Self { head: digest(&id), length: 0, id }
    }

    /// A link covers the body's digest, not the body, so a body can be erased and its chain still verify.
    fn extend(&mut self, body_digest: [u8; 32]) {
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

    /// Follows the chain through a stored row, and tells what is wrong with that row.
    fn follow(&mut self, row: &Row<'_>) -> Result<Option<&'static str>, StoreError> {
        let body_digest = digest(row.text("body")?);
        self.extend(body_digest);
        let event: Event = row.json("body")?;
        let columns = (row.parsed("tenant")?, row.time("time")?, row.get("user_name")?, row.text("outcome")?);
        Ok(
            if row.get::<_, [u8; 32]>("digest")? != body_digest
                || columns != (event.tenant, event.time, event.user, event.outcome.as_str())
            {
                Some("it was edited")
            } else if row.get::<_, i64>("sequence")? != self.length {
                Some("an event before it is missing or out of order")
            } else if row.get::<_, [u8; 32]>("link")? != self.head {
                Some("it does not link to the event before it")
            } else {
                None
            },
        )
    }
}

impl Store {
    /// Checks every chain in the database, since a chain runs through all tenants' events.
    pub fn verify_audit(&self, actor: &Actor) -> Result<ChainReport, StoreError> {
        self.record(actor.event("audit/verify", None))?;
        self.read(|sql| {
            let mut chains = HashMap::new();
            let (mut events, mut fault) = (0, None);
            sql.each("SELECT * FROM audit_events ORDER BY id", [], |row| {
                if fault.is_none() {
                    let chain =
                        chains.entry(row.get("chain")?).or_insert_with_key(|id: &String| Chain::named(id.clone()));
                    match chain.follow(row).unwrap_or(Some("it cannot be read")) {
                        None => events += 1,
                        Some(problem) => fault = Some(Fault { record: row.get("id")?, problem }),
                    }
                }
                Ok(())
            })?;
            Ok(ChainReport { events, chains: chains.len(), fault })
        })
    }
}
