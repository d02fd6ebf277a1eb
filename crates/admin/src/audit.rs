//! Operations that read the log.

use jiff::{SignedDuration, Timestamp};
use scopewell_scope::PageUri;
use scopewell_store::{Activity, ChainReport, Event, EventFilter, Outcome, StoreError, Timeline};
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
    /// Leaves out listings, and requests for an operation that were allowed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub skip_routine: bool,
    /// A timeline's. What was logged since is left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub as_of: Option<String>,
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
        let Self { user, outcome, page, since, until, limit, skip_routine, as_of, .. } = self.clone();
        if since.zip(until).is_some_and(|(since, until)| since > until) {
            return Err(refused("--since is later than --until", "swap them"));
        }
        Ok(EventFilter {
            user,
            outcome,
            page: page.map(|page| page.to_string()),
            since,
            until,
            limit,
            skip_routine,
            as_of,
        })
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

/// Gives a query's events newest first, `limit` at a time, with their number and their chart.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub struct ShowTimeline(pub AuditQuery);

impl Operation for ShowTimeline {
    const NAME: &str = "audit/timeline";
    const IS_HEAVY: bool = true;
    type Output = Timeline;

    fn allowed(&self) -> Allowed {
        Allowed::Auditors
    }

    fn run(self, operator: &Operator<'_>) -> Result<Timeline, StoreError> {
        operator.store.audit_timeline(operator.actor, &self.0.filter()?, self.0.cursor.as_deref())
    }
}

/// Counts reads and denials in equal steps of time.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CountActivity {
    pub user: Option<String>,
    pub outcome: Option<Outcome>,
    pub page: Option<PageUri>,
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
        let Self { user, outcome, page, since, step, steps } = self;
        let filter = AuditQuery { user, outcome, page, ..AuditQuery::default() }.filter()?;
        Ok(Steps { steps: operator.store.activity(operator.actor, &filter, since, step, steps)? })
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
