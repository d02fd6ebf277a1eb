//! Operations that read the log.

use jiff::{SignedDuration, Timestamp};
use scopewell_scope::PageUri;
use scopewell_store::{Activity, ChainReport, Event, EventFilter, Outcome, StoreError};
use serde::{Deserialize, Serialize};

use crate::operation::{Allowed, Operation, Operator, refused};

/// Finds events, oldest first.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AuditQuery {
    pub user: Option<String>,
    pub outcome: Option<Outcome>,
    pub page: Option<PageUri>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub limit: Option<u32>,
    pub cursor: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Events {
    pub events: Vec<Event>,
    pub next_cursor: Option<String>,
}

impl AuditQuery {
    /// The same, for reading all its events from the store at once.
    pub fn filter(&self) -> Result<EventFilter, StoreError> {
        let Self { user, outcome, page, since, until, limit, .. } = self.clone();
        if since.zip(until).is_some_and(|(since, until)| since > until) {
            return Err(refused("--since is later than --until", "swap them"));
        }
        Ok(EventFilter { user, outcome, page: page.map(|page| page.to_string()), since, until, limit })
    }
}

impl Operation for AuditQuery {
    const NAME: &str = "audit/query";
    const IS_HEAVY: bool = true;
    type Output = Events;

    fn allowed(&self) -> Allowed {
        Allowed::Auditors
    }

    fn run(self, operator: &Operator<'_>) -> Result<Events, StoreError> {
        let (events, next_cursor) =
            operator.store.audit_page(operator.actor, &self.filter()?, self.cursor.as_deref())?;
        Ok(Events { events, next_cursor })
    }
}

/// Counts reads and denials in equal steps of time.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CountActivity {
    pub user: Option<String>,
    pub since: Timestamp,
    pub step: SignedDuration,
    pub steps: u8,
}

#[derive(Serialize, Deserialize)]
pub struct Steps {
    pub steps: Vec<Activity>,
}

impl Operation for CountActivity {
    const NAME: &str = "audit/activity";
    const IS_HEAVY: bool = true;
    type Output = Steps;

    fn allowed(&self) -> Allowed {
        Allowed::Auditors
    }

    fn run(self, operator: &Operator<'_>) -> Result<Steps, StoreError> {
        let Self { user, since, step, steps } = self;
        Ok(Steps { steps: operator.store.activity(operator.actor, user.as_deref(), since, step, steps)? })
    }
}

/// Checks that no event was edited, removed or moved.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct VerifyLog {}

impl Operation for VerifyLog {
    const NAME: &str = "audit/verify";
    const IS_HEAVY: bool = true;
    type Output = ChainReport;

    fn allowed(&self) -> Allowed {
        Allowed::Auditors
    }

    fn run(self, operator: &Operator<'_>) -> Result<ChainReport, StoreError> {
        operator.store.verify_own_audit(operator.actor)
    }
}
