//! Which events a filter selects, in order of time.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::lookups::{RUN, Span, Term, matching, short_tail, spans};
use crate::database::{Connection, Param, Row, params, to_json};
use crate::{Event, StoreError};

/// Events that are read at a time, to see which of them are routine.
const SIFTED_AT_ONCE: usize = 1000;

/// An event's time and id, by which events are ordered.
pub(super) type Place = (i64, i64);

#[derive(Clone, Copy)]
pub(super) enum Order {
    OldestFirst,
    NewestFirst,
}

#[derive(Clone)]
pub(super) struct Selection<'a> {
    pub(super) tenant: &'a str,
    pub(super) after: Place,
    pub(super) before: Place,
    pub(super) last_id: i64,
    /// Each form that the log may hold the name in.
    pub(super) user: Option<Vec<String>>,
    pub(super) page: Option<Vec<String>>,
    pub(super) outcome: Option<&'a str>,
    pub(super) skips_routine: bool,
}

/// A statement that has the filter between its own parts. Lookups only say which events to put to it.
macro_rules! filtered {
    ($among:literal, $rest:literal) => {
        filtered!("time, id", $among, $rest)
    };
    ($columns:literal, $among:literal, $rest:literal) => {
        concat!(
            "SELECT ",
            $columns,
            " FROM audit_events WHERE ",
            $among,
            " AND (time, id) > (?2, ?3) AND (time, id) < (?4, ?9) AND id <= ?5
             AND outcome != 'erased' AND (outcome = ?8 OR ?8 IS NULL)
             AND (user_name IN (SELECT value FROM json_each(?6)) OR ?6 IS NULL)
             AND (CAST(?7 AS TEXT) IS NULL OR EXISTS
             (SELECT 1 FROM json_each(?7) WHERE instr(body, json_quote(value)) > 0)) ",
            $rest
        )
    };
}
pub(super) use filtered;

const OLDEST: &str = filtered!("tenant = ?1", "ORDER BY time, id LIMIT ?10");
const NEWEST: &str = filtered!("tenant = ?1", "ORDER BY time DESC, id DESC LIMIT ?10");
// `|| ''` keeps the database from walking the tenant's whole log by its index of times.
const IN_TAIL: &str = filtered!("tenant || '' = ?1 AND id >= ?10", "");
const AMONG: &str = filtered!("tenant || '' = ?1 AND id IN (SELECT CAST(value AS BIGINT) FROM json_each(?10))", "");

impl Selection<'_> {
    /// The first `count` events in that order.
    pub(super) fn first(&self, sql: &Connection, order: Order, count: usize) -> Result<Vec<Place>, StoreError> {
        if !self.skips_routine {
            return self.first_of_any_kind(sql, order, count);
        }
        let mut rest = self.clone();
        let mut found = Vec::new();
        while found.len() < count {
            let places = rest.first_of_any_kind(sql, order, SIFTED_AT_ONCE)?;
            found.extend(without_routine(sql, &places)?);
            match (places.get(SIFTED_AT_ONCE - 1), order) {
                (None, _) => break,
                (Some(last), Order::OldestFirst) => rest.after = *last,
                (Some(last), Order::NewestFirst) => rest.before = *last,
            }
        }
        found.truncate(count);
        Ok(found)
    }

    fn first_of_any_kind(&self, sql: &Connection, order: Order, count: usize) -> Result<Vec<Place>, StoreError> {
        let conditions = self.conditions();
        let tail = if conditions.is_empty() { None } else { short_tail(sql)? };
        let Some(tail) = tail else {
            let statement = if matches!(order, Order::OldestFirst) { OLDEST } else { NEWEST };
            return self.select(sql, statement, &(count as i64));
        };
        let mut found = Found { order, count, places: Vec::new() };
        found.add(self.select(sql, IN_TAIL, &tail)?);

        let mut spans = spans(sql, self.after.0..self.before.0.saturating_add(1))?;
        match order {
            Order::OldestFirst => spans.sort_by_key(|span| span.first_time),
            Order::NewestFirst => spans.sort_by_key(|span| Reverse(span.last_time)),
        }
        for run in spans.chunks(RUN) {
            if run.first().is_some_and(|span| found.ends_before(span)) {
                break;
            }
            let mut candidates = Vec::new();
            for (span, ids) in run.iter().zip(matching(sql, run, &conditions)?) {
                if found.ends_before(span) {
                    break;
                }
                candidates.extend(ids);
                if candidates.len() >= count {
                    found.add(self.among(sql, &std::mem::take(&mut candidates))?);
                }
            }
            found.add(self.among(sql, &candidates)?);
        }
        found.put_in_order();
        Ok(found.places)
    }

    pub(super) fn conditions(&self) -> Vec<Vec<Term>> {
        let tenant = self.tenant;
        let page = self.page.as_ref().map(|forms| forms.iter().map(|uri| Term::page(tenant, uri)).collect());
        let user = self.user.as_ref().map(|forms| forms.iter().map(|name| Term::user(tenant, name)).collect());
        let outcome = self.outcome.and_then(|outcome| Term::outcome(tenant, outcome)).map(|term| vec![term]);
        [page, user, outcome].into_iter().flatten().collect()
    }

    fn among(&self, sql: &Connection, ids: &[i64]) -> Result<Vec<Place>, StoreError> {
        if ids.is_empty() { Ok(Vec::new()) } else { self.select(sql, AMONG, &to_json(&ids)?) }
    }

    fn select(&self, sql: &Connection, statement: &'static str, last: &dyn Param) -> Result<Vec<Place>, StoreError> {
        self.rows(sql, statement, &[last], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    /// Runs a statement that [`filtered`] made. Its `own` values are numbered from 10.
    pub(super) fn rows<T>(
        &self,
        sql: &Connection,
        statement: &'static str,
        own: &[&dyn Param],
        read: impl FnMut(&Row<'_>) -> Result<T, StoreError>,
    ) -> Result<Vec<T>, StoreError> {
        let Self { tenant, after, before, last_id, outcome, .. } = *self;
        let user = self.user.as_ref().map(to_json).transpose()?;
        let page = self.page.as_ref().map(to_json).transpose()?;
        let filter: [&dyn Param; 9] =
            [&tenant, &after.0, &after.1, &before.0, &last_id, &user, &page, &outcome, &before.1];
        sql.all(statement, &[&filter, own].concat(), read)
    }
}

/// The event itself is asked. A search of its text could be misled by a guarded call's arguments.
fn without_routine(sql: &Connection, places: &[Place]) -> Result<Vec<Place>, StoreError> {
    let ids = to_json(&Vec::from_iter(places.iter().map(|(_, id)| id)))?;
    let statement = "SELECT id, body FROM audit_events WHERE id IN (SELECT CAST(value AS BIGINT) FROM json_each(?1))";
    let mut routine = HashSet::<i64>::new();
    sql.each(statement, params![ids], |row| {
        if row.json::<Event>("body").is_ok_and(|event| event.is_routine()) {
            routine.insert(row.get(0)?);
        }
        Ok(())
    })?;
    Ok(places.iter().copied().filter(|(_, id)| !routine.contains(id)).collect())
}

/// The best so far. An event's time is when its request began, so the times of blocks overlap.
struct Found {
    order: Order,
    count: usize,
    /// In order once there are `count` of them.
    places: Vec<Place>,
}

impl Found {
    fn add(&mut self, places: Vec<Place>) {
        self.places.extend(places);
        if self.places.len() >= self.count {
            self.put_in_order();
            self.places.truncate(self.count);
        }
    }

    fn put_in_order(&mut self) {
        match self.order {
            Order::OldestFirst => self.places.sort(),
            Order::NewestFirst => self.places.sort_by_key(|place| Reverse(*place)),
        }
    }

    /// Whether there are enough, and no event of this block could be among them.
    fn ends_before(&self, span: &Span) -> bool {
        self.places.len() == self.count
            && self.places.last().is_none_or(|&(time, _)| match self.order {
                Order::OldestFirst => time < span.first_time,
                Order::NewestFirst => time > span.last_time,
            })
    }
}
