//! The guarded servers, each with its lock file and its policy.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use parking_lot::Mutex;
use scopewell_catalogue::Catalogue;
use scopewell_policy::{Pinned, dead_rules};
use scopewell_scope::{Project, Tenant};
use scopewell_store::{Event, Store, StoreError};

use super::asking::Waiting;
use super::links::Links;
use crate::config::UpstreamConfig;
use crate::log::report;
use crate::mcp::Failure;
use crate::{Config, Problem};

#[derive(Default)]
pub struct Upstreams {
    by_name: BTreeMap<Project, Arc<Upstream>>,
    /// It takes the documentation's place at `/mcp` and on stdio.
    pub(crate) main: Option<Project>,
    /// Rules that can never match, and the like.
    pub warnings: Vec<String>,
}

pub(crate) struct Upstream {
    pub(super) name: Project,
    pub(super) config: Arc<UpstreamConfig>,
    pub(super) tenants: BTreeSet<Tenant>,
    pub(super) links: Links,
    pub(super) waiting: Waiting,
    lock: LockFile,
    /// The digest of the lock file that it stands in for, and what an admin has approved since.
    approved: Mutex<Option<(String, Arc<Pinned>)>>,
    /// One for each rule, by tenant and user.
    rates: Vec<Option<DefaultKeyedRateLimiter<(Tenant, String)>>>,
}

/// What tells one state of a file from the next.
type Stamp = Option<(u64, u64, i64, i64)>;

struct LockFile {
    path: PathBuf,
    read: Mutex<(Stamp, Option<Arc<Pinned>>)>,
}

impl Upstreams {
    /// Reads the lock files. No server is contacted yet.
    pub fn open(config: &Config, home: &Tenant, main: Option<Project>) -> Result<Self, Problem> {
        let mut upstreams = Self { main, ..Self::default() };
        for (name, settings) in &config.upstreams {
            let wrong = |cause: &str| {
                Problem::new(
                    format!("the upstream {name} is wrong: {cause}"),
                    "correct that; docs/guard.md lists every key",
                )
            };
            settings.check(&config.issuers).map_err(wrong)?;
            let stamp = stamp_of(&settings.lock);
            let pinned = read_lock(&settings.lock)
                .map_err(|cause| Problem::new(cause, "approve the server's catalogue with `scopewell pin`"))?;
            let unoffered = [("sampling", settings.sampling.is_some()), ("roots", settings.roots)]
                .into_iter()
                .filter(|(capability, is_on)| *is_on && !pinned.catalogue.offered.contains(*capability))
                .map(|(capability, _)| {
                    format!("an older server cannot use {capability} until it is pinned with `--offer {capability}`")
                });
            let faults = dead_rules(&settings.allow, &pinned, !config.issuers.is_empty()).into_iter().chain(unoffered);
            upstreams.warnings.extend(faults.map(|fault| format!("{name}: {fault}")));
            let settings = Arc::new(settings.clone());
            let rates =
                settings.allow.iter().map(|rule| Some(RateLimiter::keyed(Quota::per_minute(rule.calls_per_minute?))));
            let upstream = Upstream {
                name: name.clone(),
                tenants: if settings.tenants.is_empty() { [home.clone()].into() } else { settings.tenants.clone() },
                links: Links::new(name, &settings).map_err(|cause| wrong(&cause))?,
                waiting: Waiting::default(),
                approved: Mutex::default(),
                lock: LockFile { path: settings.lock.clone(), read: Mutex::new((stamp, Some(pinned))) },
                rates: rates.collect(),
                config: settings,
            };
            upstreams.by_name.insert(name.clone(), Arc::new(upstream));
        }
        Ok(upstreams)
    }

    pub(crate) fn get(&self, name: &Project) -> Option<&Arc<Upstream>> {
        self.by_name.get(name)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Arc<Upstream>> {
        self.by_name.values()
    }

    /// The OAuth scopes that an upstream's rules ask for.
    pub(crate) fn scopes(&self, name: Option<&Project>) -> impl Iterator<Item = &str> + use<'_> {
        let upstream = name.or(self.main.as_ref()).and_then(|name| self.get(name));
        upstream
            .into_iter()
            .flat_map(|upstream| &upstream.config.allow)
            .flat_map(|rule| &rule.scopes)
            .map(String::as_str)
    }

    /// One upstream among several does not make the whole server unready.
    pub(crate) fn is_ready(&self) -> bool {
        let main = self.main.as_ref().and_then(|name| self.get(name));
        main.is_none_or(|upstream| upstream.links.is_healthy() && upstream.pinned().is_ok())
    }

    /// Has each server tried once, so that a fault or a change is known before a client meets it.
    pub(crate) fn probe(&self) {
        for upstream in self.by_name.values() {
            upstream.tenants.first().into_iter().for_each(|tenant| upstream.links.probe(tenant));
        }
        self.tend();
    }

    /// Closes idle connections, and checks the others in the background.
    pub(crate) fn tend(&self) {
        for upstream in self.by_name.values() {
            upstream.rates.iter().flatten().for_each(RateLimiter::retain_recent);
            upstream.links.tend(upstream.pinned().ok().as_ref());
        }
    }

    /// Changes to catalogues that are not in the log yet.
    pub(crate) fn take_events(&self) -> Vec<Event> {
        self.by_name.values().flat_map(|upstream| upstream.links.take_events()).collect()
    }

    pub(crate) async fn close(&self) {
        futures_util::future::join_all(self.by_name.values().map(|upstream| upstream.links.close())).await;
    }
}

impl Upstream {
    pub(super) fn pinned(&self) -> Result<Arc<Pinned>, Failure> {
        let in_file = self.in_lock_file()?;
        let approved = self.approved.lock();
        Ok(approved
            .as_ref()
            .filter(|(replaced, _)| *replaced == in_file.digest)
            .map_or(in_file, |(_, approved)| Arc::clone(approved)))
    }

    pub(super) fn take_up_approval(&self, store: &Store) -> Result<(), StoreError> {
        let (Ok(in_file), Ok(known)) = (self.in_lock_file(), self.pinned()) else { return Ok(()) };
        match store.approval(&self.name, &in_file.digest, &known.digest)? {
            Some(approval) if approval.digest == known.digest => {}
            approval => {
                let catalogue = approval
                    .map(|approval| Catalogue::parse(&approval.lock))
                    .transpose()
                    .map_err(StoreError::Damaged)?;
                *self.approved.lock() =
                    catalogue.map(|catalogue| (in_file.digest.clone(), Arc::new(Pinned::new(catalogue))));
            }
        }
        Ok(())
    }

    /// As the lock file is now, so that pinning again needs no restart.
    pub(super) fn in_lock_file(&self) -> Result<Arc<Pinned>, Failure> {
        let stamp = stamp_of(&self.lock.path);
        let mut read = self.lock.read.lock();
        if read.0 != stamp {
            let pinned = tokio::task::block_in_place(|| read_lock(&self.lock.path))
                .inspect_err(|cause| report(format_args!("error: {} is refused: {cause}", self.name)));
            *read = (stamp, pinned.ok());
        }
        read.1.clone().ok_or_else(|| Failure::Upstream("lock file", "its lock file cannot be read".to_owned()))
    }

    pub(super) fn charge(&self, rule: usize, event: &Event) -> Result<(), Failure> {
        let Some(Some(limiter)) = self.rates.get(rule) else { return Ok(()) };
        limiter
            .check_key(&(event.tenant.clone(), event.user.clone().unwrap_or_default()))
            .map_err(|refusal| Failure::RateLimited(refusal.wait_time_from(limiter.clock().now())))
    }
}

fn stamp_of(file: &Path) -> Stamp {
    file.metadata().ok().map(|found| (found.ino(), found.len(), found.ctime(), found.ctime_nsec()))
}

fn read_lock(file: &Path) -> Result<Arc<Pinned>, String> {
    Catalogue::read(file).map(|(catalogue, _)| Arc::new(Pinned::new(catalogue)))
}
