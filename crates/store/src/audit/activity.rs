//! Reads and denials, counted over time.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::lookups::{RUN, Span, Term, matching, narrow, short_tail, spans};
use crate::database::{Connection, params, to_json};
use crate::{Actor, Field, Store, StoreError};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Activity {
    /// Replies that gave a page or named one.
    pub reads: u32,
    /// A flood that was counted is one.
    pub denials: u32,
}

/// The counts so far, for equal steps of time.
struct Counting<'a> {
    tenant: &'a str,
    /// Each form that the log may hold the name in.
    user: Option<Vec<String>>,
    since: i64,
    until: i64,
    step: i64,
    counts: Vec<Activity>,
}

macro_rules! counted {
    ($among:literal) => {
        concat!(
            r#"SELECT (time - ?2) / ?4 AS step, COUNT(*) FILTER (WHERE outcome = 'denied') AS denials,
              COUNT(*) FILTER (WHERE outcome = 'allowed' AND instr(body, '"results":["') > 0) AS reads
            FROM audit_events WHERE "#,
            $among,
            " AND id >= ?6 AND time >= ?2 AND time < ?3
              AND (user_name IN (SELECT value FROM json_each(?5)) OR ?5 IS NULL) GROUP BY 1"
        )
    };
}

impl Store {
    /// One count for each of `steps` periods that follow `since`.
    pub fn activity(
        &self,
        actor: &Actor,
        user: Option<&str>,
        since: Timestamp,
        step: SignedDuration,
        steps: u8,
    ) -> Result<Vec<Activity>, StoreError> {
        self.record(actor.event("audit/query", user))?;
        self.index_before_reading();
        let since = since.as_microsecond();
        let step = i64::try_from(step.as_micros()).unwrap_or(i64::MAX).max(1);
        let mut counting = Counting {
            tenant: actor.tenant.as_str(),
            user: user.map(|user| self.logged_forms(Field::User, user)),
            since,
            until: since.saturating_add(step.saturating_mul(steps.into())),
            step,
            counts: vec![Activity::default(); steps.into()],
        };
        self.scan(&actor.tenant, |sql| {
            let Some(tail) = short_tail(sql)? else { return counting.scan(sql, counted!("tenant = ?1"), 0) };
            // `|| ''` keeps the database from walking the tenant's whole log by its index of times.
            counting.scan(sql, counted!("tenant || '' = ?1"), tail)?;
            counting.look_up(sql)
        })?;
        Ok(counting.counts)
    }
}

impl Counting<'_> {
    fn scan(&mut self, sql: &Connection, statement: &'static str, first_id: i64) -> Result<(), StoreError> {
        let Self { tenant, since, until, step, .. } = *self;
        let user = self.user.as_ref().map(to_json).transpose()?;
        sql.each(statement, params![tenant, since, until, step, user, first_id], |row| {
            if let Some(count) = self.counts.get_mut(usize::from(row.get::<u8>("step")?)) {
                *count = Activity { reads: row.get("reads")?, denials: row.get("denials")? };
            }
            Ok(())
        })
    }

    fn look_up(&mut self, sql: &Connection) -> Result<(), StoreError> {
        let tenant = self.tenant;
        let user = self.user.as_ref().map(|forms| [forms.iter().map(|name| Term::user(tenant, name)).collect()]);
        for run in spans(sql, self.since..self.until)?.chunks(RUN) {
            let of_user = user.as_ref().map(|condition| matching(sql, run, condition)).transpose()?;
            let having = |terms: Vec<Term>| match &of_user {
                Some(found) => narrow(sql, run, found.clone(), &terms),
                None => matching(sql, run, &[terms]),
            };
            self.count(sql, run, having(vec![Term::read(tenant)])?, |count| &mut count.reads)?;
            self.count(sql, run, having(Vec::from_iter(Term::outcome(tenant, "denied")))?, |count| &mut count.denials)?;
        }
        Ok(())
    }

    /// Only the events of a block that lies across two steps are read.
    fn count(
        &mut self,
        sql: &Connection,
        run: &[Span],
        found: Vec<Vec<i64>>,
        counter: impl Fn(&mut Activity) -> &mut u32,
    ) -> Result<(), StoreError> {
        let mut add = |step: Option<usize>, events: usize| {
            if let Some(count) = step.and_then(|step| self.counts.get_mut(step)).map(&counter) {
                *count = count.saturating_add(events as u32);
            }
        };
        let times = self.since..self.until;
        let step_of =
            |time: i64| times.contains(&time).then(|| (time.abs_diff(self.since) / self.step as u64) as usize);
        let statement = "SELECT time FROM audit_events WHERE id IN (SELECT CAST(value AS BIGINT) FROM json_each(?1))";
        for (span, ids) in run.iter().zip(found) {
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
