//! A serving node embeds whatever is published without vectors, by whichever process and in whichever tenant.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use scopewell_embedding::Model;
use scopewell_scope::Tenant;
use scopewell_store::{Extent, Store, StoreError};
use tracing::{info, warn};

/// Between rounds. A command that waits for its turn to embed gets it in this gap.
const PAUSE: Duration = Duration::from_millis(250);
/// A tenant's share of one round, so that a large publish does not hold up the other tenants' edits.
const SLICE: Duration = Duration::from_secs(5);
/// After a failure, and to find what no change announces, such as vectors that were found damaged.
const RETRY_PERIOD: Duration = Duration::from_secs(60);

struct Embedder {
    store: Arc<Store>,
    model: Arc<Model>,
    /// The sum of the epochs when the tenants were last listed, and when that was.
    listed: Option<(i64, Instant)>,
    backlog: BTreeMap<Tenant, State>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    New,
    /// It needed more than one slice, so the operator has been told.
    Announced,
}

/// Starts a thread that lasts as long as the process. It stores its work as it goes, so it needs no stopping.
pub fn keep_embedding(store: Arc<Store>, model: Arc<Model>) {
    let mut embedder = Embedder { store, model, listed: None, backlog: BTreeMap::new() };
    std::thread::spawn(move || {
        let mut has_warned = false;
        loop {
            match embedder.find_work() {
                Ok(()) => has_warned = false,
                Err(error) if !has_warned => {
                    warn!("cannot look for pages to embed: {error}");
                    has_warned = true;
                }
                Err(_) => {}
            }
            embedder.give_each_tenant_a_slice();
            std::thread::sleep(PAUSE);
        }
    });
}

impl Embedder {
    fn find_work(&mut self) -> Result<(), StoreError> {
        let epochs = self.store.sum_of_epochs()?;
        if self.listed.is_some_and(|(before, time)| before == epochs && time.elapsed() < RETRY_PERIOD) {
            return Ok(());
        }
        for tenant in self.store.tenants_to_embed(&self.model)? {
            self.backlog.entry(tenant).or_insert(State::New);
        }
        self.listed = Some((epochs, Instant::now()));
        Ok(())
    }

    fn give_each_tenant_a_slice(&mut self) {
        for (tenant, state) in std::mem::take(&mut self.backlog) {
            match self.embed_some(&tenant, state) {
                Ok(Some(state)) => _ = self.backlog.insert(tenant, state),
                Ok(None) => {}
                Err(error) => warn!("cannot embed the pages of the tenant {tenant}: {error}\nhelp: {}", error.help()),
            }
        }
    }

    /// The tenant's next state, or nothing once all of it is embedded.
    fn embed_some(&self, tenant: &Tenant, state: State) -> Result<Option<State>, StoreError> {
        let done = self.store.embed_until(tenant, &self.model, Instant::now() + SLICE)?;
        if self.store.is_embedded(Extent::whole(tenant), &self.model)? {
            if state == State::Announced {
                info!("Every page of the tenant {tenant} is embedded");
            }
            return Ok(None);
        }
        if state == State::Announced || done.pages == 0 {
            return Ok(Some(state));
        }
        let coverage = self.store.coverage(Extent::whole(tenant), &self.model)?;
        info!(
            "Embedding {} more pages of the tenant {tenant}. Searches of their versions go by words until then",
            coverage.pages.saturating_sub(coverage.embedded_pages)
        );
        Ok(Some(State::Announced))
    }
}
