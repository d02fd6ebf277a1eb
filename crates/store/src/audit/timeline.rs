//! One selection of events as a person looks at it: a page of the newest, how many there are, and their chart.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::query::{BATCH, events_at};
use super::selection::{Order, Selection};
use super::{Activity, EventFilter, activity};
use crate::database::Connection;
use crate::{Actor, Event, Store, StoreError};

const USUAL_PAGE: usize = 50;
/// Counting may have to read each event, so it stops here.
const MOST_COUNTED: usize = 10_000;
const MOST_STEPS: i64 = 24;
const MINUTE: i64 = 60_000_000;
const DAY: i64 = 1440 * MINUTE;
/// In minutes. Past these, a step is a whole number of days.
const ROUND_STEPS: [i64; 8] = [1, 5, 15, 30, 60, 180, 360, 720];

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Timeline {
    /// Newest first.
    pub events: Vec<Event>,
    /// Leads to the older ones.
    pub next_cursor: Option<String>,
    /// With this, a later query covers the same events, whatever has been logged since.
    pub as_of: String,
    /// How many match, on all pages.
    pub matching: usize,
    /// More match than were counted.
    pub has_uncounted: bool,
    /// Of all that match, unless none does.
    pub chart: Option<Chart>,
}

/// Reads and denials in equal steps of time.
#[derive(Serialize, Deserialize)]
pub struct Chart {
    pub since: Timestamp,
    pub step: SignedDuration,
    pub steps: Vec<Activity>,
}

impl Store {
    /// The filter's `limit` is the size of a page.
    pub fn audit_timeline(
        &self,
        actor: &Actor,
        filter: &EventFilter,
        cursor: Option<&str>,
    ) -> Result<Timeline, StoreError> {
        let cursor = cursor.map(|cursor| self.open_position(actor, cursor)).transpose()?;
        let mut all = self.begin_reading(actor, filter)?;
        let mut before = all.before;
        if let Some([time, id, last_id]) = cursor {
            all.last_id = last_id;
            before = before.min((time, id));
        }
        let size = filter.limit.map_or(USUAL_PAGE, |limit| (limit as usize).clamp(1, BATCH));
        let seal = |(time, id)| self.seal_position(actor, [time, id, all.last_id]);
        self.scan(&actor.tenant, |sql| {
            let counted = all.first(sql, Order::NewestFirst, MOST_COUNTED + 1)?;
            let has_uncounted = counted.len() > MOST_COUNTED;
            // What was counted is used again, so that routine events are not read twice.
            let mut page = Vec::from_iter(counted.iter().copied().filter(|place| *place < before).take(size + 1));
            if has_uncounted && page.len() <= size {
                page = Selection { before, ..all.clone() }.first(sql, Order::NewestFirst, size + 1)?;
            }
            let has_older = page.len() > size;
            page.truncate(size);
            let mut events = events_at(sql, &page)?;
            events.reverse();
            Ok(Timeline {
                events,
                next_cursor: page.last().filter(|_| has_older).map(|last| seal(*last)).transpose()?,
                as_of: seal(all.after)?,
                matching: counted.len().min(MOST_COUNTED),
                has_uncounted,
                chart: counted.first().map(|(newest, _)| chart(sql, &all, filter, *newest)).transpose()?,
            })
        })
    }
}

/// It spans the filter's period. An open start is the oldest event's time, and an open end is now.
fn chart(sql: &Connection, all: &Selection<'_>, filter: &EventFilter, newest: i64) -> Result<Chart, StoreError> {
    let start = match filter.since {
        Some(since) => since.as_microsecond(),
        None => all.first(sql, Order::OldestFirst, 1)?.first().map_or(newest, |(time, _)| *time),
    };
    // Another node's clock may be ahead of this one's.
    let last = filter.until.map_or(Timestamp::now().as_microsecond().max(newest), |until| until.as_microsecond() - 1);
    let needed = |step: i64| last.div_euclid(step) - start.div_euclid(step) + 1;
    let round = ROUND_STEPS.into_iter().map(|minutes| minutes * MINUTE).find(|step| needed(*step) <= MOST_STEPS);
    let step = round.unwrap_or((last.saturating_sub(start) / DAY / (MOST_STEPS - 1) + 1) * DAY);
    let steps = if filter.since.is_some() { needed(step) } else { MOST_STEPS };
    let since = (last.div_euclid(step) - steps + 1).saturating_mul(step);
    Ok(Chart {
        since: Timestamp::from_microsecond(since).unwrap_or(Timestamp::MIN),
        step: SignedDuration::from_micros(step),
        steps: activity::count(sql, all, since, step, u8::try_from(steps).unwrap_or_default())?,
    })
}
