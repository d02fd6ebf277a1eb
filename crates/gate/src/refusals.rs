//! Requests that cost their sender nothing must not be able to fill the log.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use scopewell_scope::Tenant;
use scopewell_store::{Event, Outcome};

/// For each tenant, credential and outcome. The rest of a window's refusals are counted.
const RECORDED_PER_WINDOW: u32 = 200;
/// For anonymous callers who have nothing to read, and are answered until then. It is one allowance for the whole node,
/// since one for each tenant would tell an invented tenant from a private one.
const EMPTY_ANSWERS_PER_WINDOW: u32 = 1000;
const WINDOW: Duration = Duration::from_secs(600);
/// A flood that goes on is written down this often.
const COUNT_PERIOD: Duration = Duration::from_secs(60);

type Kind = (Tenant, Option<String>, Outcome);

#[derive(Default)]
pub(crate) struct RefusalCounter {
    /// When each kind's window opened, and how many it has seen. Empty answers have no kind.
    windows: Mutex<HashMap<Option<Kind>, (Instant, u32)>>,
    counted: Mutex<HashMap<Kind, Event>>,
    last_written: Mutex<Option<Instant>>,
}

impl RefusalCounter {
    pub(crate) fn may_record(&self, refusal: &Event) -> bool {
        self.see(Some(kind_of(refusal))) <= RECORDED_PER_WINDOW
    }

    pub(crate) fn may_answer_emptily(&self) -> bool {
        self.see(None) <= EMPTY_ANSWERS_PER_WINDOW
    }

    fn see(&self, kind: Option<Kind>) -> u32 {
        let mut windows = self.windows.lock();
        let (_, seen) = windows.entry(kind).or_insert_with(|| (Instant::now(), 0));
        *seen = seen.saturating_add(1);
        *seen
    }

    pub(crate) fn count(&self, event: Event) {
        let kind = kind_of(&event);
        let Event { tenant, user, client, credential, outcome, time, count, .. } = event;
        let summary =
            || Event { user, client, credential, outcome, time, count: 0, ..Event::begin(tenant, "refusals") };
        self.counted.lock().entry(kind).or_insert_with(summary).count += count;
    }

    pub(crate) fn take_due_counts(&self) -> Vec<Event> {
        self.windows.lock().retain(|_, (opened, _)| opened.elapsed() < WINDOW);
        let mut last_written = self.last_written.lock();
        if last_written.is_some_and(|last| last.elapsed() < COUNT_PERIOD) {
            return Vec::new();
        }
        let counts = self.take_counts();
        if !counts.is_empty() {
            *last_written = Some(Instant::now());
        }
        counts
    }

    /// One event for each kind that was counted since the last call.
    pub(crate) fn take_counts(&self) -> Vec<Event> {
        self.counted.lock().drain().map(|(_, summary)| summary).collect()
    }
}

fn kind_of(event: &Event) -> Kind {
    (event.tenant.clone(), event.credential.clone(), event.outcome)
}
