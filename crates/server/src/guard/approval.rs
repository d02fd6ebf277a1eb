//! What waits for approval, and approving it. An approval is a row, so that every node takes it up.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use scopewell_catalogue::{Catalogue, Change, diff};
use scopewell_scope::Project;
use scopewell_store::{Actor, Approval, Event, Store};
use serde_json::{Value, json};
use tokio::task::block_in_place;

use super::upstream::{Upstream, Upstreams};
use crate::admin::Rejection;
use crate::mcp::Failure;
use crate::pipeline::Admitted;
use crate::{Diagnosis, Problem};

const SURVEY_TIME: Duration = Duration::from_secs(10);

impl Upstreams {
    /// Each server of the caller's tenant, asked now.
    pub(crate) async fn survey(&self, admitted: &Admitted) -> Value {
        let own = self.all().filter(|upstream| upstream.is_known_to(admitted));
        json!({"upstreams": futures_util::future::join_all(own.map(|upstream| upstream.survey(admitted))).await})
    }

    /// Approves one target, if it is still what `digest` says that the admin saw.
    pub(crate) async fn approve(
        &self,
        admitted: &Admitted,
        actor: &Actor,
        name: &Project,
        target: &str,
        digest: &str,
    ) -> Result<Value, Rejection> {
        let upstream = self.get(name).filter(|upstream| upstream.is_known_to(admitted));
        let upstream = upstream
            .ok_or_else(|| Rejection::new(404, "this tenant has no such upstream", "upstream/list names them"))?;
        if !upstream.is_managed_by(admitted) {
            return Err(Rejection::new(
                403,
                "other tenants use this server too",
                "ask an admin of the server's own tenant",
            ));
        }
        let (store, live) = (&admitted.node.store, upstream.live(admitted).await?);
        let (in_file, pinned) = (upstream.in_lock_file()?, upstream.pinned()?);
        let approved = pinned.catalogue.taking(target, &live);
        if approved.digest() != digest || digest == pinned.digest {
            return Err(Rejection::new(
                409,
                "the server or its approval has changed since you looked",
                "look at the change again",
            ));
        }
        let approval =
            Approval { replaces: in_file.digest.clone(), digest: digest.to_owned(), lock: approved.to_lock() };
        block_in_place(|| store.approve(actor, name, &approval, &pinned.digest))?;
        block_in_place(|| upstream.take_up_approval(store))?;
        Ok(json!({"upstream": name, "target": target, "digest": digest}))
    }

    /// Connects to each, as no user, and closes it again.
    pub(crate) async fn examine(&self) -> Vec<Diagnosis> {
        let mut found = Vec::new();
        for upstream in self.all() {
            let name = format!("upstream {}", upstream.name);
            found.push(match (upstream.links.works_alone(), upstream.changed_targets()) {
                (false, _) => Diagnosis::warning(
                    &name,
                    "it was not tried, since it needs a user's token",
                    "sign in to the console, and open Upstreams",
                ),
                (true, changed) => match changed.await {
                    Ok(targets) if targets.is_empty() => {
                        Diagnosis::of(&name, Ok("it offers what was approved".to_owned()))
                    }
                    Ok(targets) => Diagnosis::warning(
                        &name,
                        format!("withheld until approved: {:.400}", targets.join(", ")),
                        "approve that in the console, or with `scopewell diff` and `scopewell pin`",
                    ),
                    Err(failure) => Diagnosis::of(
                        &name,
                        Err(Problem::new(cause_of(&failure), "check its `command` or `url`, and its `credential`")),
                    ),
                },
            });
            found.extend(
                self.warnings.iter().map(|warning| Diagnosis::warning(&name, warning, "correct or remove that rule")),
            );
        }
        self.close().await;
        found
    }

    /// Until this succeeds, what was approved elsewhere stays withheld here.
    pub fn take_up_approvals(&self, store: &Store) {
        self.all().for_each(|upstream| drop(block_in_place(|| upstream.take_up_approval(store))));
    }
}

impl Upstream {
    fn is_known_to(&self, admitted: &Admitted) -> bool {
        self.tenants.contains(&admitted.event.tenant) || admitted.node.home == admitted.event.tenant
    }

    fn is_managed_by(&self, admitted: &Admitted) -> bool {
        self.tenants.iter().eq([&admitted.event.tenant]) || admitted.node.home == admitted.event.tenant
    }

    async fn live(&self, admitted: &Admitted) -> Result<Arc<Catalogue>, Failure> {
        block_in_place(|| self.take_up_approval(&admitted.node.store)).map_err(Failure::internal)?;
        let (token, pinned) = (admitted.token(), self.pinned()?);
        self.links.ready(&admitted.event, &pinned).inspect(|link| link.doubt_catalogue());
        let link =
            tokio::time::timeout(SURVEY_TIME, self.links.connect(&admitted.event, token.as_deref(), &pinned)).await;
        Ok(link.map_err(|_| Failure::Upstream("upstream time", "it is slow to start".to_owned()))??.live())
    }

    async fn changed_targets(&self) -> Result<Vec<String>, Failure> {
        let (event, pinned) = (Event::begin(self.tenants.first().cloned().unwrap_or_default(), ""), self.pinned()?);
        let live = self.links.connect(&event, None, &pinned).await?.live();
        let mut targets = Vec::from_iter(diff(&pinned.catalogue, &live).into_iter().map(|change| change.target));
        targets.sort();
        targets.dedup();
        Ok(targets)
    }

    async fn survey(&self, admitted: &Admitted) -> Value {
        let (live, pinned) = (self.live(admitted).await, self.pinned().ok());
        let mut changes = BTreeMap::<_, Vec<Change>>::new();
        let compared = pinned.as_ref().zip(live.as_ref().ok());
        for change in compared.iter().flat_map(|(pinned, live)| diff(&pinned.catalogue, live)) {
            changes.entry(change.target.clone()).or_default().push(change);
        }
        let waiting = changes.into_iter().filter_map(|(target, changes)| {
            let (pinned, live) = compared?;
            let digest = pinned.catalogue.taking(&target, live).digest();
            Some(json!({"old": pinned.catalogue.part(&target), "new": live.part(&target), "target": target, "digest": digest, "changes": changes}))
        });
        let is_newer_than_file =
            self.in_lock_file().is_ok_and(|file| pinned.as_ref().is_some_and(|pinned| pinned.digest != file.digest));
        json!({
            "name": self.name,
            "fault": live.as_ref().err().map(cause_of),
            "digest": pinned.as_ref().map(|pinned| &pinned.digest),
            "may_approve": self.is_managed_by(admitted),
            "waiting": waiting.collect::<Vec<_>>(),
            "lock": pinned.as_ref().filter(|_| is_newer_than_file).map(|pinned| pinned.catalogue.to_lock()),
        })
    }
}

fn cause_of(failure: &Failure) -> String {
    if let Failure::Upstream(_, cause) = failure {
        cause.clone()
    } else {
        Rejection::from(failure.clone()).problem.message
    }
}
