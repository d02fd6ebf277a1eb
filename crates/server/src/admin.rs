//! Operations on a tenant. The admin API and the console reach them through the request path; the command line runs
//! the same ones on its own database.

mod operation;
mod operator;
mod rejection;
mod remote;
mod view;

use std::sync::Arc;

pub use operation::{AuditQuery, Empty, ListedKey, NewKey, Operation, Upload, UserSettings};
pub use operator::Operator;
pub(crate) use rejection::Rejection;
pub use remote::RemoteServer;
use scopewell_scope::{Duty, Grant, Role};
use scopewell_store::{Actor, Event};
use serde_json::Value;
pub use view::Viewer;

use crate::mcp::Failure;
use crate::pipeline::{Admitted, Record};

/// What a token needs before it has its user's role at the admin API. An agent's token must only read.
const ADMIN_SCOPE: &str = "docs:admin";
pub(crate) const MAX_UPLOAD_BYTES: usize = 256 << 20;
pub(crate) const API: &str = "admin API";
pub(crate) const CONSOLE: &str = "console";

/// An admitted request to the admin API or the console.
pub(crate) struct Desk {
    pub(crate) admitted: Admitted,
    /// [`API`] or [`CONSOLE`].
    way: &'static str,
}

impl Desk {
    pub(crate) fn new(mut admitted: Admitted, way: &'static str) -> Self {
        admitted.is_in_users_role =
            admitted.token().is_some_and(|token| way == CONSOLE || token.scopes.contains(ADMIN_SCOPE));
        Self { admitted, way }
    }

    /// Its intent is recorded with its credential first. The store records what it then did.
    pub(crate) async fn operate(&mut self, operation: Operation) -> Result<Value, Rejection> {
        let event = self.event(operation.name());
        let role = match &operation {
            Operation::Search { arguments, viewer } => return self.search_as(event, viewer, arguments).await,
            Operation::Explain { uri, viewer } => return self.explain(event, viewer, uri).await,
            Operation::Publish(_) => self.authorize(event, Record::Always, |grant| operation.is_open_to(grant)).await?,
            _ => self.authorize_in_lockdown(event, Record::Always, |grant| operation.is_open_to(grant)).await?,
        };
        let node = Arc::clone(&self.admitted.node);
        let actor = Actor {
            tenant: self.admitted.event.tenant.clone(),
            user: self.admitted.event.user.clone().unwrap_or_default(),
            client: self.way,
        };
        match operation {
            Operation::Upstreams(_) => Ok(node.upstreams.survey(&self.admitted).await),
            Operation::Approve { upstream, target, digest } => {
                node.upstreams.approve(&self.admitted, &actor, &upstream, &target, &digest).await
            }
            stored => {
                let turn = if stored.is_heavy() { Some(self.admitted.take_heavy_turn().await?) } else { None };
                let run = move || {
                    let _turn = turn;
                    Operator {
                        store: &node.store,
                        actor: &actor,
                        venue: node.directory.venue.clone(),
                        remote_role: Some(role),
                    }
                    .run(stored)
                };
                Ok(tokio::task::spawn_blocking(run).await.map_err(Failure::internal)??)
            }
        }
    }

    /// Asked before a large body is read.
    pub(crate) async fn may_upload(&mut self) -> Result<(), Failure> {
        self.authorize(self.event("publish"), Record::IfRefused, |grant| grant.may(Duty::Upload)).await.map(drop)
    }

    /// Records a request that names no operation, unless its caller has lost access, which then is the failure.
    pub(crate) async fn refuse(&mut self, failure: Failure) -> Failure {
        let refused =
            self.admitted.decide(self.admitted.event.clone(), Record::Always, |_, _, _| Err::<(), _>(failure.clone()));
        refused.await.err().unwrap_or(failure)
    }

    fn event(&self, operation: &str) -> Event {
        Event { tool: Some(operation.to_owned()), time: jiff::Timestamp::now(), ..self.admitted.event.clone() }
    }

    async fn authorize(
        &mut self,
        event: Event,
        record: Record,
        is_open: impl Fn(&Grant) -> bool,
    ) -> Result<Role, Failure> {
        self.admitted
            .decide(
                event,
                record,
                |grant, _, _| if is_open(grant) { Ok(grant.role()) } else { Err(Failure::Forbidden) },
            )
            .await
    }

    /// A lockdown that an admin began from afar must not keep that admin from mending things and ending it.
    async fn authorize_in_lockdown(
        &mut self,
        event: Event,
        record: Record,
        is_open: impl Fn(&Grant) -> bool,
    ) -> Result<Role, Failure> {
        self.admitted.passes_own_lockdown = true;
        let role = self.authorize(event, record, is_open).await;
        self.admitted.passes_own_lockdown = false;
        role
    }
}
