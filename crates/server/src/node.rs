//! One process's gate and backends, wired together.

use std::sync::Arc;

use scopewell_admin::{Backends, Syncing};
use scopewell_composite::Composite;
use scopewell_docs::{Docs, LocalClient};
use scopewell_embedding::Model;
use scopewell_gate::{Backend, Caller, Gate, Settings};
use scopewell_guard::{Guard, Upstreams};
use scopewell_identity::Issuers;
use scopewell_scope::{Project, Tenant};
use scopewell_sign_in::SignIn;
use scopewell_store::Store;

use crate::config::Config;

/// One process's server. It keeps nothing that the database does not have.
pub struct Node {
    pub gate: Arc<Gate>,
    pub(crate) backends: Backends,
    pub(crate) issuers: Arc<Issuers>,
    pub(crate) sign_in: Option<Arc<SignIn>>,
    pub(crate) research: Arc<Docs>,
    pub(crate) composite: Arc<Composite>,
    pub(crate) syncing: Arc<Syncing>,
    /// It takes the documentation's place at `/mcp` and on stdio.
    pub(crate) main_guard: Option<Arc<Guard>>,
}

impl Node {
    /// One that serves documentation alone. `home` is where refusals that name no tenant are logged.
    pub fn start(store: Arc<Store>, home: Tenant, config: &Config, model: Option<Arc<Model>>) -> Self {
        Self::guarding(store, home, config, model, Upstreams::default(), None)
    }

    /// `main` is the upstream that is served in place of the documentation.
    pub fn guarding(
        store: Arc<Store>,
        home: Tenant,
        config: &Config,
        model: Option<Arc<Model>>,
        upstreams: Upstreams,
        main: Option<&Project>,
    ) -> Self {
        let environment = config.environment();
        let cache_bytes = u64::from(config.server.cache_mib) << 20;
        let docs = Arc::new(Docs::new(Arc::clone(&store), model, cache_bytes, environment.audience.as_deref()));
        let mut issuers = config.open_issuers();
        if config.server.sign_in {
            issuers = issuers.with_own_tokens(Arc::clone(&store), main.cloned());
        }
        let issuers = Arc::new(issuers);
        let cache = Arc::clone(&docs);
        let settings = Settings {
            home,
            environment,
            rates: config.server.rates(),
            max_requests: config.server.max_requests.get().into(),
            verifier: issuers.clone(),
            on_change: Box::new(move |tenant, library| cache.keep_only(tenant, library)),
        };
        let gate = Gate::start(store, settings);
        let upstreams = Arc::new(upstreams);
        upstreams.tend_behind(&gate);
        let main_guard = main.and_then(|name| upstreams.get(name)).cloned();
        let sign_in = config.server.sign_in.then(|| {
            Arc::new(SignIn::new(Arc::clone(&gate), Arc::clone(&issuers), config.sign_in.clone(), &config.egress.allow))
        });
        Self {
            gate,
            sign_in,
            issuers,
            research: Arc::new(docs.for_research()),
            composite: Arc::new(Composite::new(
                Arc::clone(&docs),
                Arc::clone(&upstreams),
                config.server.max_listed_tools,
            )),
            backends: Backends { docs, upstreams },
            syncing: Arc::default(),
            main_guard,
        }
    }

    /// From now on it takes its turns at syncing the configuration's sources, and answers their webhooks.
    pub fn keep_syncing(&mut self, config: &Config) {
        self.syncing = Syncing::start(Arc::clone(&self.gate.store), config.synced_sources(&self.gate.home));
    }

    /// What it serves at `/mcp` and on stdio.
    pub fn main_backend(&self) -> Arc<dyn Backend> {
        match &self.main_guard {
            Some(guard) => guard.clone(),
            None => self.backends.docs.clone(),
        }
    }

    /// An operator's client of its documentation, in this process.
    pub fn local_client(&self, caller: Caller) -> LocalClient {
        LocalClient { gate: Arc::clone(&self.gate), docs: Arc::new(self.backends.docs.for_operator()), caller }
    }

    /// Stops the guarded servers, and writes out and signs the log. Call it before the process ends.
    pub(crate) async fn close(&self) {
        self.gate.record(self.backends.upstreams.close().await).await;
        self.gate.close().await;
    }
}
