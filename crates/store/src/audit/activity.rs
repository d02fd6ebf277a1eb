//! Reads and denials, counted over time.

use std::ops::Range;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::EventFilter;
use super::lookups::{RUN, Span, Term, matching, narrow, short_tail, spans};
use super::selection::{Selection, filtered};
use crate::database::{Connection, params, to_json};
use crate::{Actor, Store, StoreError};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Activity {
    /// Replies that gave a page or named one.
    pub reads: u32,
    /// A flood that was counted is one.
    pub denials: u32,
}

/// The counts so far, for equal steps of time.
struct Counting<'a> {
    /// It has no event outside the steps.
    selection: Selection<'a>,
    since: i64,
    step: i64,
    counts: Vec<Activity>,
}

macro_rules! counted {
    ($among:literal) => {
        filtered!(
            r#"(time - ?10) / ?11 AS step, COUNT(*) FILTER (WHERE outcome = 'denied') AS denials,
              COUNT(*) FILTER (WHERE outcome = 'allowed' AND instr(body, '"results":["') > 0) AS reads"#,
            $among,
            "AND id >= ?12 GROUP BY 1"
        )
    };
}

impl Store {
    /// One count of the filter's events for each of `steps` periods that follow `since`.
    pub fn activity(
        &self,
        actor: &Actor,
        filter: &EventFilter,
        since: Timestamp,
        step: SignedDuration,
        steps: u8,
    ) -> Result<Vec<Activity>, StoreError> {
        let selection = self.begin_reading(actor, filter)?;
        let step = i64::try_from(step.as_micros()).unwrap_or(i64::MAX).max(1);
        self.scan(&actor.tenant, |sql| count(sql, &selection, since.as_microsecond(), step, steps))
    }
}

/// Times are in microseconds. A routine event is neither a read nor a denial, so skipping those changes nothing.
pub(super) fn count(
    sql: &Connection,
    selection: &Selection<'_>,
    since: i64,
    step: i64,
    steps: u8,
) -> Result<Vec<Activity>, StoreError> {
    let until = since.saturating_add(step.saturating_mul(steps.into()));
    let selection = Selection {
        after: selection.after.max((since, 0)),
        before: selection.before.min((until, 0)),
        ..selection.clone()
    };
    let mut counting = Counting { selection, since, step, counts: vec![Activity::default(); steps.into()] };
    if let Some(tail) = short_tail(sql)? {
        // `|| ''` keeps the database from walking the tenant's whole log by its index of times.
        counting.scan(sql, counted!("tenant || '' = ?1"), tail)?;
        counting.look_up(sql)?;
    } else {
        counting.scan(sql, counted!("tenant = ?1"), 0)?;
    }
    Ok(counting.counts)
}

impl Counting<'_> {
    fn scan(&mut self, sql: &Connection, statement: &'static str, first_id: i64) -> Result<(), StoreError> {
        let rows = self.selection.rows(sql, statement, &[&self.since, &self.step, &first_id], |row| {
            Ok((row.get::<u8>("step")?, Activity { reads: row.get("reads")?, denials: row.get("denials")? }))
        })?;
        for (step, activity) in rows {
            if let Some(count) = self.counts.get_mut(usize::from(step)) {
                *count = activity;
            }
        }
        Ok(())
    }

    fn look_up(&mut self, sql: &Connection) -> Result<(), StoreError> {
        let Selection { tenant, outcome, .. } = self.selection;
        let conditions = self.selection.conditions();
        for run in spans(sql, self.times())?.chunks(RUN) {
            let selected = if conditions.is_empty() { None } else { Some(matching(sql, run, &conditions)?) };
            let having = |terms: Vec<Term>| match &selected {
                Some(found) => narrow(sql, run, found.clone(), &terms),
                None => matching(sql, run, &[terms]),
            };
            self.count(sql, run, having(vec![Term::read(tenant)])?, |count| &mut count.reads)?;
            // That outcome has no term, so it is not among the conditions.
            if outcome != Some("allowed") {
                let denied = having(Vec::from_iter(Term::outcome(tenant, "denied")))?;
                self.count(sql, run, denied, |count| &mut count.denials)?;
            }
        }
        Ok(())
    }

    fn times(&self) -> Range<i64> {
        self.selection.after.0..self.selection.before.0
    }

    /// Only the events of a block that lies across two steps are read.
    fn count(
        &mut self,
        sql: &Connection,
        run: &[Span],
        found: Vec<Vec<i64>>,
        counter: impl Fn(&mut Activity) -> &mut u32,
    ) -> Result<(), StoreError> {
        let times = self.times();
        let mut add = |step: Option<usize>, events: usize| {
            if let Some(count) = step.and_then(|step| self.counts.get_mut(step)).map(&counter) {
                *count = count.saturating_add(events as u32);
            }
        };
        let step_of =
            |time: i64| times.contains(&time).then(|| (time.abs_diff(self.since) / self.step as u64) as usize);
        let statement = "SELECT time FROM audit_events WHERE id IN (SELECT CAST(value AS BIGINT) FROM json_each(?1))";
        for (span, mut ids) in run.iter().zip(found) {
            ids.retain(|id| *id <= self.selection.last_id);
            let step = step_of(span.first_time);
            if step.is_some() && step == step_of(span.last_time) {
                add(step, ids.len());
            } else if !ids.is_empty() {
                sql.each(statement, params![to_json(&ids)?], |row| row.get(0).map(|time| add(step_of(time), 1)))?;
            }
        }
        Ok(())
    }
}
