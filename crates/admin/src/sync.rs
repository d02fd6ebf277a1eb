//! Keeps the configuration's sources published. One process at a time syncs each, and all that it learns is a row.

mod config;
mod doctor;
mod schedule;
mod status;
mod unchanged;
mod webhook;

use jiff::Timestamp;
use scopewell_egress::Destination;
use scopewell_problem::Problem;
use scopewell_scope::Tenant;
use scopewell_store::{Actor, LiveSource, Store, StoreError, SyncKey, SyncRow};

use self::status::{Failure, Status};
use self::unchanged::Memory;
use crate::publish::{DryRun, PublishReport, Publisher};

pub use self::config::SourceConfig;
pub use self::doctor::examine_sources;
pub use self::schedule::Syncing;
pub use self::status::{SyncRecord, SyncState};
pub use self::webhook::Signature;

/// A source of the configuration, with all that is needed to sync it.
#[derive(Clone)]
pub struct SyncedSource {
    pub key: SyncKey,
    pub config: SourceConfig,
    /// The further destinations that the operator allows.
    allowed: Vec<Destination>,
}

impl SyncedSource {
    /// `home` is its tenant, unless it names another.
    pub fn new(config: &SourceConfig, home: &Tenant, allowed: &[Destination]) -> Self {
        let tenant = config.tenant.as_ref().unwrap_or(home).clone();
        let key = SyncKey { tenant, project: config.project.clone(), source: config.name.clone() };
        Self { key, config: config.clone(), allowed: allowed.to_vec() }
    }

    /// Syncs it for someone who holds the database, whether or not it has changed, after any sync that is under way.
    pub fn sync_now(&self, store: &Store, actor: &Actor, may_widen: bool) -> Result<PublishReport, Problem> {
        let _turn = store.take_sync_turn(&self.key)?;
        store.save_sync_status(&self.key, &store.sync_row(&self.key)?.status)?;
        store.demand_sync(actor, &self.key.project, &self.key.source)?;
        let report = self.sync(store, &store.sync_row(&self.key)?, actor, may_widen)?;
        report.ok_or_else(|| Problem::new("the source was not read", "try again"))
    }

    /// What a sync would publish.
    pub fn dry_run(&self, store: &Store, actor: &Actor) -> Result<DryRun, Problem> {
        let mut publisher = self.publisher(actor, false)?;
        publisher.join_shared_versions(store)?;
        publisher.dry_run(store)
    }

    /// The caller holds the source's turn. There is no report where the source was seen to be unchanged without reading it.
    fn sync(
        &self,
        store: &Store,
        row: &SyncRow,
        actor: &Actor,
        may_widen: bool,
    ) -> Result<Option<PublishReport>, Problem> {
        let mut status = Status::of(row);
        let settings = self.config.digest();
        if status.demands != row.demands || status.settings != settings {
            status.memory = Memory::default();
        }
        status.begin(settings, self.config.every(), Timestamp::now());
        status.save(store, &self.key)?;

        let outcome = if row.is_held {
            Err(StoreError::SyncHeld.into())
        } else {
            self.publisher(actor, may_widen).and_then(|publisher| status.memory.publish_changes(publisher, store))
        };
        let outcome = outcome.map_err(|problem| self.with_way_on(problem));
        let now = Some(Timestamp::now());
        (status.pushes, status.demands, status.ended) = (row.pushes, row.demands, now);
        status.failure = outcome.as_ref().err().map(|problem| Failure::of(problem, self.config.strict));
        if outcome.is_ok() {
            status.succeeded = now;
        }
        if let Ok(Some(report)) = &outcome {
            status.note(report, &self.live(store)?);
        }
        status.save(store, &self.key)?;
        outcome
    }

    fn live(&self, store: &Store) -> Result<LiveSource, StoreError> {
        let SyncKey { tenant, project, source } = &self.key;
        Ok(store.live_sources(tenant, Some(project))?.remove(&(project.clone(), source.clone())).unwrap_or_default())
    }

    fn publisher(&self, actor: &Actor, may_widen: bool) -> Result<Publisher, Problem> {
        self.config.publisher(actor.clone(), self.allowed.clone(), may_widen)
    }

    /// A sync has no flags, so the cure is named as the configuration and `source sync` have it.
    fn with_way_on(&self, problem: Problem) -> Problem {
        let SyncKey { project, source, .. } = &self.key;
        let command = format!("scopewell source sync {source} --project {project}");
        let help = if problem.causes.is_empty() {
            let as_settings = [
                ("SCOPEWELL_SOURCE_TOKEN", "the source's `token`"),
                ("--allow-host", "`egress.allow`:"),
                ("--ref", "`ref`"),
                ("--folder", "`folder`"),
                ("`scopewell source sync`", &format!("`{command}`")),
            ];
            as_settings.iter().fold(problem.help, |help, (flag, setting)| help.replace(flag, setting))
        } else {
            format!("correct the source; if a widening is what you want, run `{command} --widen`")
        };
        Problem { help, ..problem }
    }
}
