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
use scopewell_scope::{Duty, Tool};
use scopewell_store::{Actor, Event, Sender, Snapshot};
use serde_json::{Value, json};
use tokio::task::block_in_place;
pub use view::Viewer;

use crate::docs::Reading;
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

/// What a caller may do, as far as the console's frame shows it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Standing {
    pub(crate) manages: bool,
    pub(crate) audits: bool,
    pub(crate) is_locked_down: bool,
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
        let _turns = if operation.is_heavy() { Some(self.admitted.take_heavy_turns().await?) } else { None };
        let operation = match operation {
            Operation::Search { arguments, viewer } => return self.search_as(event, &viewer, &arguments).await,
            Operation::Explain { uri, viewer } => return self.explain(event, &viewer, &uri).await,
            Operation::Publish(upload) => return self.publish(event, *upload).await,
            other => other,
        };
        self.admitted
            .decide_in_lockdown(event, Record::Always, |grant, _, _| allowed(operation.is_open_to(grant)))
            .await?;
        let (node, actor) = (&self.admitted.node, self.actor());
        match operation {
            Operation::Upstreams(_) => Ok(node.upstreams.survey(&self.admitted).await),
            Operation::Approve { upstream, target, digest } => {
                node.upstreams.approve(&self.admitted, &actor, &upstream, &target, &digest).await
            }
            stored => {
                let operator = Operator {
                    store: &node.store,
                    actor: &actor,
                    venue: node.directory.venue.clone(),
                    is_remote: true,
                };
                Ok(block_in_place(|| operator.run(stored))?)
            }
        }
    }

    async fn publish(&mut self, event: Event, upload: Upload) -> Result<Value, Rejection> {
        let (project, editions) = (upload.project.clone(), upload.editions());
        let duty = Duty::Publish(&project, &editions);
        let has_whole_project = self
            .admitted
            .decide(event, Record::Always, |grant, _, _| allowed(grant.may(duty)).map(|()| grant.has_whole_projects()))
            .await?;
        let role = |snapshot: &Snapshot| {
            self.admitted.grant_by(snapshot).filter(|grant| grant.may(duty)).map(|grant| grant.role())
        };
        let sender = Sender { role: &role, has_whole_project };
        Ok(json!(block_in_place(|| upload.publish(&self.admitted.node.store, &self.actor(), Some(sender)))?))
    }

    fn actor(&self) -> Actor {
        let Event { tenant, user, .. } = &self.admitted.event;
        Actor { tenant: tenant.clone(), user: user.clone().unwrap_or_default(), client: self.way }
    }

    /// Reads pages with the caller's own grant.
    pub(crate) async fn read<T>(
        &mut self,
        tool: Tool,
        target: String,
        mut act: impl FnMut(&mut Reading<'_>) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let (node, event) =
            (Arc::clone(&self.admitted.node), Event { target: Some(target), ..self.event(tool.as_str()) });
        let _at_work = self.admitted.begin_work().await?;
        self.admitted
            .decide(event, Record::Always, |grant, snapshot, event| act(&mut node.reading(grant, snapshot, event)))
            .await
    }

    pub(crate) async fn standing(&mut self) -> Result<Standing, Failure> {
        self.standing_for(self.admitted.event.clone(), Record::IfRefused).await
    }

    /// Records a step that does nothing else, such as signing in.
    pub(crate) async fn note(&mut self, step: &str) -> Result<(), Failure> {
        self.standing_for(self.event(step), Record::Always).await.map(drop)
    }

    async fn standing_for(&mut self, event: Event, record: Record) -> Result<Standing, Failure> {
        self.admitted
            .decide_in_lockdown(event, record, |grant, snapshot, _| {
                let standing = Standing {
                    manages: grant.may(Duty::Manage),
                    audits: grant.may(Duty::Audit),
                    is_locked_down: snapshot.is_locked_down,
                };
                if standing.is_locked_down && !standing.audits { Err(Failure::LockedDown) } else { Ok(standing) }
            })
            .await
    }

    /// Asked before a large body is read.
    pub(crate) async fn may_upload(&mut self) -> Result<(), Failure> {
        self.admitted
            .decide(self.event("publish"), Record::IfRefused, |grant, _, _| allowed(grant.may(Duty::Upload)))
            .await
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
}

fn allowed(is_open: bool) -> Result<(), Failure> {
    is_open.then_some(()).ok_or(Failure::Forbidden)
}
