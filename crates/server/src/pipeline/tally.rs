//! Refusals that cost their sender nothing must not be able to fill the log.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use scopewell_scope::Tenant;
use scopewell_store::{Event, Outcome};

/// For each tenant, credential and outcome. The rest of a window's refusals are counted.
const RECORDED_PER_WINDOW: u32 = 100;
const WINDOW: Duration = Duration::from_secs(60);

type Kind = (Tenant, Option<String>, Outcome);

#[derive(Default)]
pub(super) struct Tally {
    recorded: Mutex<HashMap<Kind, (Instant, u32)>>,
    counted: Mutex<HashMap<Kind, Event>>,
}

impl Tally {
    pub(super) fn has_room_for(&self, event: &Event) -> bool {
        let mut recorded = self.recorded.lock();
        let (_, count) = recorded.entry(kind(event)).or_insert_with(|| (Instant::now(), 0));
        *count = count.saturating_add(1);
        *count <= RECORDED_PER_WINDOW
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

    /// One event for each kind that was counted since the last call.
    pub(super) fn take_counts(&self) -> Vec<Event> {
        self.recorded.lock().retain(|_, (opened, _)| opened.elapsed() < WINDOW);
        self.counted.lock().drain().map(|(_, summary)| summary).collect()
    }
}

fn kind(event: &Event) -> Kind {
    (event.tenant.clone(), event.credential.clone(), event.outcome)
}
