//! Each serving node looks for sources that are due. Whichever takes a source's turn first syncs it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use parking_lot::Mutex;
use scopewell_problem::Problem;
use scopewell_store::{Actor, Store, StoreError, SyncKey, SyncRow};
use tracing::{info, warn};

use super::status::Status;
use super::{SyncRecord, SyncedSource};

const PAUSE: Duration = Duration::from_millis(500);
/// However often its webhook is called, or it is found busy, a node tries one source no more often than this.
const SHORTEST_GAP: Duration = Duration::from_secs(1);
/// On one node. Most of a sync is waiting, so a few hosts that hang must not hold up the rest.
const SYNCS_AT_ONCE: usize = 6;

/// The sources that a node keeps in sync.
#[derive(Default)]
pub struct Syncing {
    sources: Vec<SyncedSource>,
    /// As they were last read, so that a monitor's question touches no database.
    rows: Mutex<BTreeMap<SyncKey, SyncRow>>,
}

/// A node's own work on one source.
#[derive(Default)]
struct Work {
    thread: Option<JoinHandle<()>>,
    began: Option<Instant>,
}

impl Syncing {
    /// Starts a thread that lasts as long as the process. A sync that is cut short changes nothing, so it needs no stopping.
    pub fn start(store: Arc<Store>, sources: Vec<SyncedSource>) -> Arc<Self> {
        let syncing = Arc::new(Self { sources, rows: Mutex::default() });
        if !syncing.sources.is_empty() {
            let shared = Arc::clone(&syncing);
            std::thread::spawn(move || shared.keep_syncing(&store));
        }
        syncing
    }

    pub fn find(&self, key: &SyncKey) -> Option<&SyncedSource> {
        self.sources.iter().find(|source| source.key == *key)
    }

    /// One for each source. `None` is for one that no node has tried yet.
    pub fn records(&self) -> Vec<Option<SyncRecord>> {
        let rows = self.rows.lock();
        self.sources.iter().map(|source| SyncRecord::of(rows.get(&source.key)?, None, Timestamp::now())).collect()
    }

    fn keep_syncing(&self, store: &Arc<Store>) {
        let mut work = Vec::from_iter(self.sources.iter().map(|source| (source, Work::default())));
        let mut has_warned = false;
        loop {
            match self.begin_what_is_due(store, &mut work) {
                Ok(()) => has_warned = false,
                Err(error) if !has_warned => {
                    warn!("cannot look for sources to sync: {error}");
                    has_warned = true;
                }
                Err(_) => {}
            }
            std::thread::sleep(PAUSE);
        }
    }

    fn begin_what_is_due(&self, store: &Arc<Store>, work: &mut [(&SyncedSource, Work)]) -> Result<(), StoreError> {
        let rows = BTreeMap::from_iter(store.syncs(None)?);
        for (_, work) in work.iter_mut() {
            work.thread.take_if(|thread| thread.is_finished());
        }
        let mut running = work.iter().filter(|(_, work)| work.thread.is_some()).count();
        // The one that has waited longest goes first.
        work.sort_by_key(|(_, work)| work.began);
        for (source, work) in work {
            let is_first = work.began.is_none();
            let is_idle = work.thread.is_none() && work.began.is_none_or(|began| began.elapsed() >= SHORTEST_GAP);
            let row = rows.get(&source.key).cloned().unwrap_or_default();
            if is_idle
                && running < SYNCS_AT_ONCE
                && source.is_due(&row, is_first)
                && !store.is_locked_down(&source.key.tenant)?
            {
                let (source, store) = ((*source).clone(), Arc::clone(store));
                work.thread = Some(std::thread::spawn(move || source.sync_if_still_due(&store, is_first)));
                work.began = Some(Instant::now());
                running += 1;
            }
        }
        *self.rows.lock() = rows;
        Ok(())
    }
}

impl SyncedSource {
    /// Other settings count only until a node has once tried its own, or nodes that disagree would never rest.
    fn is_due(&self, row: &SyncRow, is_first: bool) -> bool {
        let status = Status::of(row);
        let may_be_mended = is_first && (status.failure.is_some() || status.settings != self.config.digest());
        may_be_mended || status.is_due(row, self.config.every(), Timestamp::now())
    }

    fn sync_if_still_due(&self, store: &Store, is_first: bool) {
        let SyncKey { tenant, project, source } = &self.key;
        let mut last_failure = None;
        let mut attempt = || -> Result<_, Problem> {
            let Some(_turn) = store.take_sync_turn_if_free(&self.key)? else { return Ok(None) };
            let row = store.sync_row(&self.key)?;
            if !self.is_due(&row, is_first) {
                return Ok(None);
            }
            last_failure = SyncRecord::of(&row, None, Timestamp::now()).and_then(|record| record.problem);
            self.sync(store, &row, &Actor::new(tenant.clone(), format!("source:{source}"), "sync"), false)
        };
        match attempt() {
            Ok(Some(report)) if report.versions.iter().any(|version| version.changed) => {
                let warnings = report.warnings.len();
                info!("Synced the source {source} of {project}, with {warnings} warnings. {report}");
            }
            Ok(_) => {}
            Err(problem) if !is_first && last_failure.as_ref() == Some(&problem.message) => {}
            Err(Problem { message, help, .. }) => {
                warn!(
                    "the source {source} of {project} was not synced, and its live pages stay: {message}\nhelp: {help}"
                );
            }
        }
    }
}
