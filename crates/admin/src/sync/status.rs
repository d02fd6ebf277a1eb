//! What a source's last sync left, what an admin is told of it, and when the next is due.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use scopewell_page::{Warning, WarningKind};
use scopewell_problem::Problem;
use scopewell_scope::Version;
use scopewell_store::{LiveSource, Store, SyncKey, SyncRow};
use serde::{Deserialize, Serialize};

use super::unchanged::Memory;
use crate::publish::PublishReport;

/// A failure is tried again after this, if the source's own period is longer.
const RETRY_PERIOD: SignedDuration = SignedDuration::from_mins(5);
/// For a sync that began and never ended. Its process may have died of it, so it is not repeated at once.
const RESTART_DELAY: SignedDuration = SignedDuration::from_secs(15);
/// How late a sync may be, behind other sources' and its own download, before that is a fault.
const LATENESS: SignedDuration = SignedDuration::from_hours(1);
const WARNINGS_KEPT: usize = 20;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Status {
    /// The digest of the source's settings at the last try.
    pub(super) settings: String,
    pub(super) every: SignedDuration,
    /// The row's counts when the last try began.
    pub(super) pushes: i64,
    pub(super) demands: i64,
    pub(super) began: Option<Timestamp>,
    pub(super) ended: Option<Timestamp>,
    pub(super) succeeded: Option<Timestamp>,
    pub(super) failure: Option<Failure>,
    pub(super) memory: Memory,
    /// Of the source's live pages in each version, just after that was last published.
    published: BTreeMap<Version, [u8; 32]>,
    /// Of the last publish.
    shrinkages: Vec<Warning>,
    /// Of the last reading.
    warnings: Vec<Warning>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Failure {
    is_widening: bool,
    message: String,
    help: String,
}

/// Where a source's syncing stands.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SyncRecord {
    pub state: SyncState,
    /// When the last try began.
    pub tried: Timestamp,
    /// When the live pages were last found to be the source's, or made so.
    pub succeeded: Option<Timestamp>,
    /// What is wrong, and what to do about it.
    pub problem: Option<String>,
    pub help: Option<String>,
    /// The most urgent ones of its last reading.
    pub warnings: Vec<Warning>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SyncState {
    /// Its first sync has not ended.
    Starting,
    Synced,
    Failed,
    /// It would widen.
    Stopped,
    /// Someone has rolled its pages back, or published over them.
    Overridden,
    /// No node has tried it when it was due.
    Overdue,
}

impl SyncState {
    pub const ALL: [Self; 6] =
        [Self::Starting, Self::Synced, Self::Failed, Self::Stopped, Self::Overridden, Self::Overdue];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Starting => "starting",
            Self::Synced => "synced",
            Self::Failed => "failed",
            Self::Stopped => "stopped",
            Self::Overridden => "overridden",
            Self::Overdue => "overdue",
        }
    }
}

impl Failure {
    pub(super) fn of(problem: &Problem, is_strict: bool) -> Self {
        // It may quote the source's files, and a terminal or a page is shown it.
        let message = scopewell_page::invisible::reveal(&problem.message).into_owned();
        Self { is_widening: !problem.causes.is_empty() && !is_strict, message, help: problem.help.clone() }
    }
}

impl Status {
    /// What cannot be read is as good as nothing, since the next sync makes it anew.
    pub(super) fn of(row: &SyncRow) -> Self {
        serde_json::from_str(&row.status).unwrap_or_default()
    }

    pub(super) fn save(&self, store: &Store, key: &SyncKey) -> Result<(), Problem> {
        Ok(store.save_sync_status(key, &serde_json::to_string(self).unwrap_or_default())?)
    }

    /// Notes that a try begins. One that began earlier and never ended counts as a failure until this one has ended.
    pub(super) fn begin(&mut self, settings: String, every: SignedDuration, now: Timestamp) {
        if self.began > self.ended {
            let help = "if this lasts, see the server's log, and check that it has the memory for this source";
            self.failure = Some(Failure::of(&Problem::new("its last sync was cut short", help), false));
        }
        (self.settings, self.every, self.began) = (settings, every, Some(now));
    }

    /// `live` is what the source has live after the sync that gave `report`.
    pub(super) fn note(&mut self, report: &PublishReport, live: &LiveSource) {
        // Advice is for whoever has just published, and is soon out of date.
        let doubts = report.warnings.iter().filter(|warning| warning.kind != WarningKind::Advice);
        self.warnings = doubts.chain(&report.passed_over).cloned().collect();
        self.warnings.sort_by_cached_key(Warning::urgency);
        self.warnings.truncate(WARNINGS_KEPT);
        if !report.versions.is_empty() {
            self.shrinkages = report.shrinkage_warnings().take(WARNINGS_KEPT).collect();
        }
        // A version that was left as it is may have been changed by someone else meanwhile.
        for version in &report.versions {
            self.published.remove(&version.name);
            self.published.extend(live.versions.get(&version.name).map(|digest| (version.name.clone(), *digest)));
        }
        self.published.retain(|version, _| self.memory.has(version));
    }

    /// `every` is the period that this node was given.
    pub(super) fn is_due(&self, row: &SyncRow, every: SignedDuration, now: Timestamp) -> bool {
        let Some(began) = self.began else { return true };
        let Some(ended) = self.ended.filter(|ended| *ended >= began) else {
            let delay = if self.failure.is_some() { RETRY_PERIOD } else { RESTART_DELAY };
            return now.duration_since(began).abs() >= delay;
        };
        let period = if self.failure.is_some() { every.min(RETRY_PERIOD) } else { every };
        (self.pushes, self.demands) != (row.pushes, row.demands) || now.duration_since(ended).abs() >= period
    }
}

impl SyncRecord {
    /// Nothing if no node has tried it. Unless told what is `live`, it is never found to be overridden.
    pub(crate) fn of(row: &SyncRow, live: Option<&LiveSource>, now: Timestamp) -> Option<Self> {
        let Status { every, began, ended, succeeded, failure, published, shrinkages, warnings, .. } = Status::of(row);
        let tried = began?;
        let overridden =
            live.and_then(|live| published.iter().find(|(version, digest)| live.versions.get(version) != Some(digest)));
        let fault = |state, problem: &str, help: &str| (state, Some(problem.to_owned()), Some(help.to_owned()));
        let (state, problem, help) = match failure {
            _ if now.duration_since(tried) > every.saturating_add(LATENESS) => fault(
                SyncState::Overdue,
                "no server has synced it when it was due",
                "run `scopewell serve` with this [[source]], outside a lockdown; `scopewell source delete` removes it",
            ),
            Some(Failure { is_widening, message, help }) => {
                fault(if is_widening { SyncState::Stopped } else { SyncState::Failed }, &message, &help)
            }
            None if ended.is_none() => (SyncState::Starting, None, None),
            None if let Some((version, _)) = overridden => fault(
                SyncState::Overridden,
                &format!(
                    "its pages in {version} were rolled back or published over, and stay so until they change in the source"
                ),
                "`scopewell source sync` publishes it again",
            ),
            None => (SyncState::Synced, None, None),
        };
        Some(Self { state, tried, succeeded, problem, help, warnings: [shrinkages, warnings].concat() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: SignedDuration = SignedDuration::from_hours(1);

    fn at(seconds: i64) -> Timestamp {
        Timestamp::from_second(1_800_000_000 + seconds).unwrap()
    }

    fn ended_well() -> Status {
        Status { every: HOUR, began: Some(at(0)), ended: Some(at(10)), succeeded: Some(at(10)), ..Status::default() }
    }

    fn state_of(status: &Status, now: Timestamp) -> SyncState {
        let row = SyncRow { status: serde_json::to_string(status).unwrap(), ..SyncRow::default() };
        SyncRecord::of(&row, None, now).unwrap().state
    }

    #[test]
    fn a_sync_is_due_after_its_period_a_push_a_failure_or_a_crash() {
        let quiet = SyncRow::default();
        assert!(Status::default().is_due(&quiet, HOUR, at(0)));
        assert!(!ended_well().is_due(&quiet, HOUR, at(3609)));
        assert!(ended_well().is_due(&quiet, HOUR, at(3610)));
        assert!(ended_well().is_due(&SyncRow { pushes: 1, ..SyncRow::default() }, HOUR, at(11)));
        // The clock was set back.
        assert!(ended_well().is_due(&quiet, HOUR, at(-4000)));

        let failed = Status { failure: Some(Failure::of(&Problem::new("", ""), false)), ..ended_well() };
        assert!(!failed.is_due(&quiet, HOUR, at(309)) && failed.is_due(&quiet, HOUR, at(310)));
        let crashed = Status { began: Some(at(100)), ..ended_well() };
        assert!(!crashed.is_due(&quiet, HOUR, at(114)) && crashed.is_due(&quiet, HOUR, at(115)));
    }

    #[test]
    fn a_sync_that_is_cut_short_again_shows_as_failed_and_waits_longer() {
        let mut status = ended_well();
        status.begin(String::new(), HOUR, at(100));
        assert_eq!(state_of(&status, at(101)), SyncState::Synced);
        status.begin(String::new(), HOUR, at(115));
        assert_eq!(state_of(&status, at(116)), SyncState::Failed);
        assert!(
            !status.is_due(&SyncRow::default(), HOUR, at(414)) && status.is_due(&SyncRow::default(), HOUR, at(415))
        );
    }

    #[test]
    fn a_source_that_no_node_tries_any_more_is_overdue() {
        assert_eq!(state_of(&ended_well(), at(7200)), SyncState::Synced);
        assert_eq!(state_of(&ended_well(), at(7201)), SyncState::Overdue);
    }
}
