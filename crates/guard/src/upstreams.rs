//! All of a node's guarded servers, and their upkeep.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use scopewell_gate::{Exchange, Failure, Gate};
use scopewell_identity::IssuerConfig;
use scopewell_problem::Problem;
use scopewell_scope::{Project, Tenant};
use scopewell_store::{Event, Outcome, Seen, Store};

use crate::backend::Guard;
use crate::config::UpstreamConfig;
use crate::exposure::ExposureRecord;
use crate::policy::Policy;
use crate::upstream::Upstream;

const TENDING_PERIOD: Duration = Duration::from_secs(5);

/// The servers that the configuration names.
#[derive(Default)]
pub struct Upstreams {
    by_name: BTreeMap<Project, Arc<Guard>>,
    exposure: ExposureRecord,
    has_issuer: bool,
    /// Rules that can never match, and the like.
    pub warnings: Vec<String>,
}

impl Upstreams {
    /// Reads the lock files. No server is contacted yet. One that names no tenants is `home`'s.
    pub fn open<'a>(
        configs: impl IntoIterator<Item = (&'a Project, &'a UpstreamConfig)>,
        issuers: &[IssuerConfig],
        home: &Tenant,
    ) -> Result<Self, Problem> {
        let mut upstreams = Self { has_issuer: !issuers.is_empty(), ..Self::default() };
        for (name, config) in configs {
            let mut upstream = Upstream::open(name, config, issuers, home, &mut upstreams.warnings)?;
            if let Some(difference) = upstream.source_difference() {
                tracing::warn!("{name}: {difference}. If that is meant, pin it again");
            }
            upstream.exposure = upstreams.exposure.clone();
            upstreams.by_name.insert(name.clone(), Arc::new(Guard(Arc::new(upstream))));
        }
        upstreams.exposure.set_kept(upstreams.has_use_for_exposure());
        Ok(upstreams)
    }

    /// Puts the policies in `configs` in force. A server that they no longer name allows nothing. Returns what the log
    /// must be told.
    pub fn reload(&self, configs: &BTreeMap<Project, UpstreamConfig>) -> Vec<Event> {
        let mut events = Vec::new();
        for upstream in self.all() {
            let policy = Policy::of(configs.get(&upstream.name).unwrap_or(&UpstreamConfig::default()));
            if policy.digest == upstream.policy().digest {
                continue;
            }
            if let Ok(pinned) = upstream.pinned() {
                for warning in policy.warnings(&pinned, self.has_issuer, upstream.config.url.is_some()) {
                    tracing::warn!("{}: {warning}", upstream.name);
                }
            }
            upstream.replace_policy(policy);
            events.extend(policy_events(upstream, Outcome::Allowed));
        }
        self.exposure.set_kept(self.has_use_for_exposure());
        events
    }

    /// An event for each policy that is in force. `Error` says that a newer one could not be read.
    pub fn policy_events(&self, outcome: Outcome) -> Vec<Event> {
        self.all().flat_map(|upstream| policy_events(upstream, outcome)).collect()
    }

    fn has_use_for_exposure(&self) -> bool {
        self.all().any(|upstream| upstream.policy().confirm_when_exposed)
    }

    /// Notes that a session is about to read private data that is no server's.
    pub fn note_private_read(&self, exchange: &Exchange) -> Result<(), Failure> {
        self.exposure.note(exchange, Seen { untrusted: false, private: true })
    }

    /// The backend for the server of this name.
    pub fn get(&self, name: &Project) -> Option<&Arc<Guard>> {
        self.by_name.get(name)
    }

    /// In order.
    pub fn names(&self) -> impl Iterator<Item = &Project> {
        self.by_name.keys()
    }

    /// In order of name.
    pub fn guards(&self) -> impl Iterator<Item = &Arc<Guard>> {
        self.by_name.values()
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Upstream> {
        self.by_name.values().map(|guard| &*guard.0)
    }

    /// Keeps connections, approvals and the log of changes up to date, for as long as `gate` is in use.
    pub fn tend_behind(self: &Arc<Self>, gate: &Arc<Gate>) {
        self.take_up_approvals(&gate.store);
        for tokens in self.all().filter_map(|upstream| upstream.links.supplies().user_tokens.as_ref()) {
            tokens.store.get_or_init(|| Arc::clone(&gate.store));
        }
        let upstreams = Arc::clone(self);
        gate.repeat(TENDING_PERIOD, TENDING_PERIOD, move |gate| {
            upstreams.take_up_approvals(&gate.store);
            for upstream in upstreams.all() {
                upstream.dismiss_lapsed_users(&gate);
                upstream.tend();
            }
            let events = upstreams.take_events();
            async move { gate.record(events).await }
        });
    }

    /// Has each server tried once, so that a fault or a change is known before a client meets it.
    pub fn probe(&self) {
        for upstream in self.all() {
            if let Some(tenant) = upstream.tenants.first() {
                upstream.links.probe(tenant);
            }
            upstream.tend();
        }
    }

    pub(crate) fn take_up_approvals(&self, store: &Store) {
        for upstream in self.all() {
            let _ = upstream.take_up_approval(store);
        }
    }

    /// Ends every connection, and returns the changes to catalogues that the log does not have yet.
    pub async fn close(&self) -> Vec<Event> {
        join_all(self.all().map(|upstream| upstream.links.close())).await;
        self.take_events()
    }

    fn take_events(&self) -> Vec<Event> {
        self.all().flat_map(|upstream| upstream.links.take_events()).collect()
    }
}

/// One for each of its tenants. The operator is told too.
fn policy_events(upstream: &Upstream, outcome: Outcome) -> Vec<Event> {
    let digest = upstream.policy().digest.clone();
    tracing::info!("{}: the policy in force is {digest}", upstream.name);
    let event = |tenant: &Tenant| Event {
        project: Some(upstream.name.to_string()),
        target: Some(digest.clone()),
        outcome,
        detail: (outcome == Outcome::Error).then(|| "a changed policy cannot be read, so this one stays".to_owned()),
        ..Event::begin(tenant.clone(), "upstream/policy")
    };
    upstream.tenants.iter().map(event).collect()
}
