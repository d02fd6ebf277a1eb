//! Finding events by user, page and outcome, without an index that each request's commit would have to write.
//!
//! The log is cut into blocks of ids. Once a block is whole, its lookups are derived from it and stored in a few
//! rows. A reader asks those, and scans the short tail that has none yet.

mod block;
mod term;

use std::ops::Range;

use block::{BLOCK, Block};
pub(super) use term::Term;

use crate::database::{Connection, Reach, params, to_json};
use crate::{Actor, Store, StoreError};

/// Blocks whose lookups are read at a time.
pub(super) const RUN: usize = 32;
/// Past this, scanning the tail for each part of an answer would cost more than one pass in order of time.
const LONGEST_TAIL: i64 = 4 * BLOCK;

/// A block that has lookups, and the times that its events lie between.
pub(super) struct Span {
    block: i64,
    pub(super) first_time: i64,
    pub(super) last_time: i64,
}

impl Store {
    /// Derives the lookups of each whole block that has none.
    pub fn index_log(&self) -> Result<(), StoreError> {
        while let Some(block) = self.read(Reach::Everyone, next_block)? {
            self.stage(Reach::Everyone, |sql| block.save(sql))?;
        }
        Ok(())
    }

    /// Derives them all anew.
    pub fn reindex_log(&self, actor: &Actor) -> Result<(), StoreError> {
        self.record(actor.event("audit/reindex", None))?;
        self.stage(Reach::Everyone, |sql| sql.take_time().and_then(|()| forget_lookups(sql)))?;
        self.index_log()
    }

    /// Without lookups an answer is slower and the same, so a failure here, as on a full disk, stops no reader.
    pub(super) fn index_before_reading(&self) {
        if !self.is_working_copy() {
            let _ = self.index_log();
        }
    }

    /// Erases events, whose ids are in order, and takes them out of the lookups in the same transaction.
    pub(super) fn erase_with_lookups<T>(
        &self,
        events: &[(i64, T)],
        erase: impl Fn(&Connection, &[(i64, T)]) -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        for events in events.chunk_by(|(one, _), (other, _)| one / BLOCK == other / BLOCK) {
            let ids = Vec::from_iter(events.iter().map(|(id, _)| *id));
            let number = ids.first().map_or(0, |id| id / BLOCK);
            let block = self.read(Reach::Everyone, |sql| Block::derive(sql, number, &ids))?;
            self.stage_pruning(|sql| {
                erase(sql, events)?;
                if number * BLOCK < tail_start(sql)? { block.save(sql) } else { Ok(()) }
            })?;
        }
        Ok(())
    }
}

pub(crate) fn forget_lookups(sql: &Connection) -> Result<(), StoreError> {
    sql.run("DELETE FROM audit_blocks", params![])?;
    sql.run("DELETE FROM audit_lookups", params![]).map(drop)
}

/// Whoever could change the lookups unseen could hide events from a query, so they are derived again and compared.
/// Returns the first record whose lookups are in doubt.
pub(super) fn check_lookups(sql: &Connection) -> Result<Option<i64>, StoreError> {
    let mut checked = 0;
    let last_record = sql.last_record()?;
    for number in sql.all("SELECT block FROM audit_blocks ORDER BY block", params![], |row| row.get::<i64>(0))? {
        let is_sound = (0..whole_blocks(last_record)).contains(&number)
            && first_event_from(sql, checked)?.is_none_or(|id| id / BLOCK >= number)
            && Block::derive(sql, number, &[])?.is_as_stored(sql)?;
        if !is_sound {
            return Ok(Some(checked.max(1)));
        }
        checked = (number + 1) * BLOCK;
    }
    Ok(None)
}

/// The first id that has no lookups, unless so many have none that they are no help.
pub(super) fn short_tail(sql: &Connection) -> Result<Option<i64>, StoreError> {
    let start = tail_start(sql)?;
    Ok((sql.last_record()?.saturating_sub(start) <= LONGEST_TAIL).then_some(start))
}

/// The blocks that may have events in these times.
pub(super) fn spans(sql: &Connection, times: Range<i64>) -> Result<Vec<Span>, StoreError> {
    let statement = "SELECT block, first_time, last_time FROM audit_blocks WHERE last_time >= ?1 AND first_time < ?2";
    sql.all(statement, params![times.start, times.end], |row| {
        Ok(Span { block: row.get(0)?, first_time: row.get(1)?, last_time: row.get(2)? })
    })
}

/// For each block, the ids of its events that have one term from each of `conditions`. The rarest condition should
/// come first, since the others are looked up only in the blocks that meet it.
pub(super) fn matching(sql: &Connection, run: &[Span], conditions: &[Vec<Term>]) -> Result<Vec<Vec<i64>>, StoreError> {
    let Some((first, others)) = conditions.split_first() else { return Ok(Vec::new()) };
    let found = having_any(sql, &Vec::from_iter(run.iter().map(|span| span.block)), first)?;
    others.iter().try_fold(found, |found, terms| narrow(sql, run, found, terms))
}

/// Of the ids that were `found` in each block, those whose events have one of `terms`.
pub(super) fn narrow(
    sql: &Connection,
    run: &[Span],
    mut found: Vec<Vec<i64>>,
    terms: &[Term],
) -> Result<Vec<Vec<i64>>, StoreError> {
    let left = run.iter().zip(&mut found).filter(|(_, ids)| !ids.is_empty());
    let (blocks, left): (Vec<_>, Vec<_>) = left.map(|(span, ids)| (span.block, ids)).unzip();
    if !blocks.is_empty() {
        for (ids, having) in left.into_iter().zip(having_any(sql, &blocks, terms)?) {
            ids.retain(|id| having.binary_search(id).is_ok());
        }
    }
    Ok(found)
}

fn having_any(sql: &Connection, blocks: &[i64], terms: &[Term]) -> Result<Vec<Vec<i64>>, StoreError> {
    let statement = "SELECT block, entries FROM audit_lookups
        WHERE block IN (SELECT CAST(value AS BIGINT) FROM json_each(?1)) AND bucket = ?2";
    let listed = to_json(&blocks)?;
    let mut having = vec![Vec::new(); blocks.len()];
    for term in terms {
        sql.each(statement, params![listed, term.bucket()], |row| {
            let block: i64 = row.get(0)?;
            if let Some((ids, _)) = having.iter_mut().zip(blocks).find(|(_, own)| **own == block) {
                let entries = row.value(1)?.as_blob().map_err(StoreError::damaged)?;
                ids.extend(term.places_in(entries).map(|place| block.saturating_mul(BLOCK).saturating_add(place)));
            }
            Ok(())
        })?;
    }
    for ids in &mut having {
        ids.sort_unstable();
        ids.dedup();
    }
    Ok(having)
}

fn tail_start(sql: &Connection) -> Result<i64, StoreError> {
    let last = sql.first("SELECT block FROM audit_blocks ORDER BY block DESC LIMIT 1", params![], |row| row.get(0))?;
    Ok(last.map_or(0, |last: i64| last.saturating_add(1).saturating_mul(BLOCK)))
}

/// Blocks with no event left are passed over.
fn next_block(sql: &Connection) -> Result<Option<Block>, StoreError> {
    let whole = whole_blocks(sql.last_record()?);
    let number = first_event_from(sql, tail_start(sql)?)?.map(|id| id / BLOCK).filter(|number| *number < whole);
    number.map(|number| Block::derive(sql, number, &[])).transpose()
}

fn whole_blocks(last_record: i64) -> i64 {
    last_record.saturating_add(1) / BLOCK
}

fn first_event_from(sql: &Connection, id: i64) -> Result<Option<i64>, StoreError> {
    let statement = "SELECT id FROM audit_events WHERE id >= ?1 ORDER BY id LIMIT 1";
    sql.first(statement, params![id], |row| row.get(0))
}
