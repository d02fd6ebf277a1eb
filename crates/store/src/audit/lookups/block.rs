//! The lookups of one block of the log.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;

use super::Term;
use crate::StoreError;
use crate::database::{Connection, Param, Row, params};

/// Ids in a block. Stored lookups depend on it.
pub(super) const BLOCK: i64 = 2048;

pub(super) struct Block {
    number: i64,
    events: i64,
    first_time: i64,
    last_time: i64,
    buckets: BTreeMap<i64, Vec<u8>>,
}

/// The fields of an event that have no column.
#[derive(Default, Deserialize)]
struct Pages<'a> {
    target: Option<String>,
    #[serde(borrow)]
    results: Vec<Uri<'a>>,
}

#[derive(Deserialize)]
struct Uri<'a>(#[serde(borrow)] Cow<'a, str>);

impl Block {
    /// From the events that the block has now, less the ids in `without`, which are in order.
    pub(super) fn derive(sql: &Connection, number: i64, without: &[i64]) -> Result<Self, StoreError> {
        let mut block = Self { number, events: 0, first_time: i64::MAX, last_time: i64::MIN, buckets: BTreeMap::new() };
        let statement = "SELECT id, time, tenant, user_name, outcome, body FROM audit_events
            WHERE id >= ?1 AND id < ?2 AND outcome != 'erased' ORDER BY id";
        sql.each(statement, params![number * BLOCK, (number + 1) * BLOCK], |row| {
            let id = row.get(0)?;
            if without.binary_search(&id).is_ok() { Ok(()) } else { block.add(id, row) }
        })?;
        Ok(block)
    }

    fn add(&mut self, id: i64, row: &Row<'_>) -> Result<(), StoreError> {
        let time = row.get(1)?;
        self.events += 1;
        self.first_time = self.first_time.min(time);
        self.last_time = self.last_time.max(time);

        // By number, since finding a column by its name would be much of this work.
        let text = |column: usize| row.value(column).map(|value| value.as_str().ok());
        let tenant = text(2)?.unwrap_or_default();
        let outcome = text(4)?.unwrap_or_default();
        // A damaged event must not stop the lookups of all that follow it. Verification names it.
        let pages: Pages<'_> = serde_json::from_str(text(5)?.unwrap_or_default()).unwrap_or_default();
        let mut terms = Vec::from_iter(pages.results.iter().map(|uri| Term::page(tenant, &uri.0)));
        terms.extend(pages.target.map(|target| Term::page(tenant, &target)));
        terms.extend(text(3)?.map(|user| Term::user(tenant, user)));
        terms.extend(Term::outcome(tenant, outcome));
        if outcome == "allowed" && !pages.results.is_empty() {
            terms.push(Term::read(tenant));
        }
        terms.sort_unstable();
        terms.dedup();
        for term in terms {
            self.buckets.entry(term.bucket()).or_default().extend(term.entry(id % BLOCK));
        }
        Ok(())
    }

    /// It was derived before this transaction, so that requests did not wait for that. If events have come or been
    /// erased since, it is derived again.
    pub(super) fn save(&self, sql: &Connection) -> Result<(), StoreError> {
        let statement = "SELECT COUNT(*) FROM audit_events WHERE id >= ?1 AND id < ?2 AND outcome != 'erased'";
        let events = sql.first(statement, params![self.number * BLOCK, (self.number + 1) * BLOCK], |row| row.get(0))?;
        if events == Some(self.events) { self.write(sql) } else { Self::derive(sql, self.number, &[])?.write(sql) }
    }

    fn write(&self, sql: &Connection) -> Result<(), StoreError> {
        sql.run(
            "INSERT INTO audit_blocks VALUES (?1, ?2, ?3)
             ON CONFLICT (block) DO UPDATE SET first_time = ?2, last_time = ?3",
            params![self.number, self.first_time, self.last_time],
        )?;
        sql.run("DELETE FROM audit_lookups WHERE block = ?1", params![self.number])?;
        let rows = self.buckets.iter().map(|(bucket, entries)| [self.number.value(), bucket.value(), entries.value()]);
        sql.run_each("INSERT INTO audit_lookups VALUES (?1, ?2, ?3)", &Vec::from_iter(rows)).map(drop)
    }

    pub(super) fn is_as_stored(&self, sql: &Connection) -> Result<bool, StoreError> {
        let statement = "SELECT first_time, last_time FROM audit_blocks WHERE block = ?1";
        let times = sql.first(statement, params![self.number], |row| Ok((row.get(0)?, row.get(1)?)))?;
        let statement = "SELECT bucket, entries FROM audit_lookups WHERE block = ?1";
        let buckets = sql.all(statement, params![self.number], |row| Ok((row.get(0)?, row.get(1)?)))?;
        Ok(times == Some((self.first_time, self.last_time)) && BTreeMap::from_iter(buckets) == self.buckets)
    }
}
