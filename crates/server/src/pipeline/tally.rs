//! Refusals that cost their sender nothing must not be able to fill the log.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use scopewell_scope::Tenant;
use scopewell_store::{Event, Outcome};

/// For each tenant, credential and outcome. The rest of a window's refusals are counted.
const RECORDED_PER_WINDOW: u32 = 200;
/// For anonymous callers who have nothing to read, and are answered until then.
const EMPTY_ANSWERS_PER_WINDOW: u32 = 1000;
const WINDOW: Duration = Duration::from_secs(600);
/// A flood that goes on is written down this often.
const COUNT_PERIOD: Duration = Duration::from_secs(60);

type Kind = (Tenant, Option<String>, Outcome);

#[derive(Default)]
pub(super) struct Tally {
    recorded: Mutex<HashMap<Kind, (Instant, u32)>>,
    counted: Mutex<HashMap<Kind, Event>>,
    last_written: Mutex<Option<Instant>>,
}

impl Tally {
    pub(super) fn has_room_for(&self, event: &Event) -> bool {
        let mut recorded = self.recorded.lock();
        let (_, count) = recorded.entry(kind(event)).or_insert_with(|| (Instant::now(), 0));
        *count = count.saturating_add(1);
        *count
            <= if event.credential.is_none() && event.outcome == Outcome::Allowed {
                EMPTY_ANSWERS_PER_WINDOW
            } else {
                RECORDED_PER_WINDOW
            }
    }

    pub(super) fn count(&self, event: Event) {
        let summary = || Event {
            user: event.user.clone(),
            client: event.client.clone(),
            credential: event.credential.clone(),
            outcome: event.outcome,
            time: event.time,
            count: 0,
            ..Event::begin(event.tenant.clone(), "refusals")
        };
        self.counted.lock().entry(kind(&event)).or_insert_with(summary).count += event.count;
    }

    pub(super) fn take_due_counts(&self) -> Vec<Event> {
        self.recorded.lock().retain(|_, (opened, _)| opened.elapsed() < WINDOW);
        let mut last_written = self.last_written.lock();
        let counts = if last_written.is_none_or(|last| last.elapsed() >= COUNT_PERIOD) {
            self.take_counts()
        } else {
            Vec::new()
        };
        *last_written = if counts.is_empty() { *last_written } else { Some(Instant::now()) };
        counts
    }

    /// One event for each kind that was counted since the last call.
    pub(super) fn take_counts(&self) -> Vec<Event> {
        self.counted.lock().drain().map(|(_, summary)| summary).collect()
    }
}

fn kind(event: &Event) -> Kind {
    (event.tenant.clone(), event.credential.clone(), event.outcome)
}
