//! What waits for approval, and approving it. An approval is a row, so that every node takes it up.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use scopewell_catalogue::{Catalogue, Change, Lock, diff};
use scopewell_gate::{Admitted, Failure};
use scopewell_problem::{Diagnosis, Problem};
use scopewell_scope::Project;
use scopewell_store::{Actor, Approval, Event, Store, StoreError};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::task::block_in_place;

use crate::upstream::Upstream;
use crate::upstreams::Upstreams;

const SURVEY_TIME: Duration = Duration::from_secs(10);

/// How a guarded server stands against what was approved.
#[derive(Serialize, Deserialize)]
pub struct Survey {
    pub name: Project,
    /// Why it could not be asked.
    pub fault: Option<String>,
    pub digest: Option<String>,
    pub may_approve: bool,
    pub waiting: Vec<PendingChange>,
    /// What is approved, if that is newer than the lock file.
    pub lock: Option<String>,
}

/// One item that is withheld until it is approved.
#[derive(Serialize, Deserialize)]
pub struct PendingChange {
    pub old: Value,
    pub new: Value,
    pub target: String,
    /// The catalogue's, once this is approved.
    pub digest: String,
    pub changes: Vec<Change>,
}

/// Why a change was not approved.
#[derive(Debug, thiserror::Error)]
pub enum ApprovalError {
    #[error("this tenant has no such upstream")]
    NoSuchUpstream,
    #[error("other tenants use this server too")]
    Shared,
    #[error("the server or its approval has changed since you looked")]
    Outdated,
    #[error(transparent)]
    Failed(#[from] Failure),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Upstreams {
    /// Each server of an admin's tenant, asked now.
    pub async fn survey(&self, admin: &Admitted) -> Vec<Survey> {
        join_all(self.all().filter(|upstream| upstream.is_known_to(admin)).map(|upstream| upstream.survey(admin))).await
    }

    /// Approves one target, if it is still what `digest` says that the admin saw.
    pub async fn approve(
        &self,
        admin: &Admitted,
        actor: &Actor,
        name: &Project,
        target: &str,
        digest: &str,
    ) -> Result<(), ApprovalError> {
        let upstream = self.all().find(|upstream| upstream.name == *name && upstream.is_known_to(admin));
        let upstream = upstream.ok_or(ApprovalError::NoSuchUpstream)?;
        if !upstream.is_managed_by(admin) {
            return Err(ApprovalError::Shared);
        }
        let live = upstream.live(admin).await?;
        let pinned = upstream.pinned()?;
        let approved = pinned.catalogue.taking(target, &live);
        if approved.digest() != digest || digest == pinned.digest {
            return Err(ApprovalError::Outdated);
        }
        let replaces = upstream.in_lock_file()?.digest.clone();
        let approval = Approval { replaces, digest: digest.to_owned(), lock: approved.to_lock() };
        block_in_place(|| admin.gate.store.approve(actor, name, target, &approval, &pinned.digest))?;
        Ok(upstream.take_up_approval(&admin.gate.store)?)
    }

    /// Connects to each, as no user, and closes it again.
    pub async fn examine(&self, store: Option<&Store>) -> Vec<Diagnosis> {
        if let Some(store) = store {
            self.take_up_approvals(store);
        }
        let mut found = Vec::new();
        for upstream in self.all() {
            let name = format!("upstream {}", upstream.name);
            found.push(upstream.examine(&name).await);
            if upstream.config.url.is_none() && upstream.config.sandbox.is_none() {
                let cause =
                    "its process has no sandbox, so it can reach all that Scopewell can, the data folder included";
                found.push(Diagnosis::warning(&name, cause, "give it a `sandbox`, as docs/sandbox.md describes"));
            }
            if let Some(difference) = upstream.source_difference() {
                found.push(Diagnosis::warning(&name, difference, "if that is meant, pin it again"));
            }
            found.extend(
                self.warnings.iter().map(|warning| Diagnosis::warning(&name, warning, "correct or remove that rule")),
            );
        }
        self.close().await;
        found
    }
}

impl Upstream {
    fn is_known_to(&self, admin: &Admitted) -> bool {
        self.tenants.contains(admin.tenant()) || admin.gate.home == *admin.tenant()
    }

    fn is_managed_by(&self, admin: &Admitted) -> bool {
        self.tenants.iter().eq([admin.tenant()]) || admin.gate.home == *admin.tenant()
    }

    async fn live(&self, admin: &Admitted) -> Result<Arc<Catalogue>, Failure> {
        self.take_up_approval(&admin.gate.store).map_err(Failure::internal)?;
        let pinned = self.pinned()?;
        if let Some(link) = self.links.ready(admin, &pinned) {
            link.doubt_catalogue();
        }
        let link = tokio::time::timeout(SURVEY_TIME, self.links.connect_for(admin, &pinned)).await;
        Ok(link.map_err(|_| Failure::Upstream("upstream time", "it is slow to start".to_owned()))??.live())
    }

    async fn examine(&self, name: &str) -> Diagnosis {
        if !self.links.works_alone() {
            let help = "sign in to the console, and open Upstreams";
            return Diagnosis::warning(name, "it was not tried, since it needs a user's token", help);
        }
        match self.changed_targets().await {
            Ok(targets) if targets.is_empty() => Diagnosis::of(name, Ok("it offers what was approved".to_owned())),
            Ok(targets) => Diagnosis::warning(
                name,
                format!("withheld until approved: {:.400}", targets.join(", ")),
                "approve that in the console, or with `scopewell diff` and `scopewell pin`",
            ),
            Err(failure) => Diagnosis::of(
                name,
                Err(Problem::new(cause_of(failure), "check its `command` or `url`, and its `credential`")),
            ),
        }
    }

    async fn changed_targets(&self) -> Result<Vec<String>, Failure> {
        let nobody = Event::begin(self.tenants.first().cloned().unwrap_or_default(), "");
        let pinned = self.pinned()?;
        let live = self.links.connect(&nobody, None, &pinned).await?.live();
        Ok(changes_by_target(&pinned.catalogue, &live).into_keys().collect())
    }

    async fn survey(&self, admin: &Admitted) -> Survey {
        let live = self.live(admin).await;
        let mut survey = Survey {
            name: self.name.clone(),
            fault: live.clone().err().map(cause_of),
            digest: None,
            may_approve: self.is_managed_by(admin),
            waiting: Vec::new(),
            lock: None,
        };
        let Ok(pinned) = self.pinned() else { return survey };
        let approved = &pinned.catalogue;
        survey.digest = Some(pinned.digest.clone());
        if self.in_lock_file().is_ok_and(|in_file| in_file.digest != pinned.digest) {
            // An approval is of the catalogue alone, so the source stays the lock file's.
            let source = block_in_place(|| self.pinned_source());
            survey.lock = Some(Lock { catalogue: Catalogue::clone(approved), source }.to_text());
        }
        let Ok(live) = live else { return survey };
        for (target, changes) in changes_by_target(approved, &live) {
            let digest = approved.taking(&target, &live).digest();
            survey.waiting.push(PendingChange {
                old: approved.part(&target),
                new: live.part(&target),
                target,
                digest,
                changes,
            });
        }
        survey
    }
}

fn changes_by_target(approved: &Catalogue, live: &Catalogue) -> BTreeMap<String, Vec<Change>> {
    let mut changes = BTreeMap::<_, Vec<_>>::new();
    for change in diff(approved, live) {
        changes.entry(change.target.clone()).or_default().push(change);
    }
    changes
}

fn cause_of(failure: Failure) -> String {
    if let Failure::Upstream(_, cause) = failure { cause } else { failure.to_string() }
}
