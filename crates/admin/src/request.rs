//! An admitted request to the admin API or the console.

use std::sync::Arc;

use scopewell_docs::{Docs, Reading};
use scopewell_gate::{Admitted, Decision, Failure, Record};
use scopewell_guard::Upstreams;
use scopewell_scope::{Grant, Permission, Purpose, Tool};
use scopewell_store::{Actor, Event, Submission};

/// What a token needs before it has its user's role at the admin API. An agent's token must only read.
const ADMIN_SCOPE: &str = "docs:admin";

/// What a node serves.
#[derive(Clone)]
pub struct Backends {
    pub docs: Arc<Docs>,
    pub upstreams: Arc<Upstreams>,
}

/// How a request came.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Channel {
    /// With its credential in a header, which may be an agent's.
    Api,
    /// From a browser that has signed in.
    Console,
}

/// Each of its steps is one decision in the ledger.
pub struct AdminRequest {
    pub admitted: Admitted,
    pub(crate) backends: Backends,
    pub(crate) channel: Channel,
    /// The form that it came with, whose change is made at most once.
    pub submission: Option<Submission>,
}

/// What a caller may do, as far as the console's frame shows it.
#[derive(Clone, Copy, Default)]
pub struct Abilities {
    pub manages: bool,
    pub audits: bool,
    pub is_locked_down: bool,
}

impl AdminRequest {
    /// A token gets its user's role here, if it was asked for in order to administer.
    pub fn new(mut admitted: Admitted, backends: Backends, channel: Channel) -> Self {
        if channel == Channel::Console || admitted.token().is_some_and(|token| token.scopes.contains(ADMIN_SCOPE)) {
            admitted.take_users_role();
        }
        Self { admitted, backends, channel, submission: None }
    }

    /// Records the intent to run an operation, with the caller's credential. The store records what it then does.
    pub(crate) async fn authorize(
        &mut self,
        name: &str,
        purpose: Purpose,
        is_allowed: impl Fn(&Grant) -> bool + Clone + Send + Sync + 'static,
    ) -> Result<Actor, Failure> {
        let client = if self.channel == Channel::Api { "admin API" } else { "console" };
        let authorize =
            move |decision: &mut Decision<'_>| decision.authorize_change(client, purpose, is_allowed.clone());
        let actor = self.admitted.decide(purpose, self.event(name), Record::Always, authorize).await?;
        Ok(Actor { submission: self.submission.clone(), ..actor })
    }

    /// Reads pages with the caller's own grant.
    pub async fn read<T>(
        &mut self,
        tool: Tool,
        target: String,
        mut act: impl FnMut(&mut Reading<'_>) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let _at_work = self.admitted.begin_work().await?;
        let event = Event { target: Some(target), is_question: tool == Tool::SearchPages, ..self.event(tool.as_str()) };
        let docs = &self.backends.docs;
        self.admitted.decide(Purpose::Serve, event, Record::Always, |decision| act(&mut docs.reading(decision))).await
    }

    /// It is recorded only if the caller may do nothing.
    pub async fn abilities(&mut self) -> Result<Abilities, Failure> {
        self.admitted.decide(Purpose::Manage, self.admitted.event.clone(), Record::IfRefused, abilities).await
    }

    /// Records a step that does nothing else, such as signing in.
    pub async fn note(&mut self, step: &str) -> Result<(), Failure> {
        self.admitted.decide(Purpose::Manage, self.event(step), Record::Always, abilities).await.map(drop)
    }

    pub(crate) fn event(&self, operation: &str) -> Event {
        Event { tool: Some(operation.to_owned()), ..self.admitted.step(&self.admitted.event.method) }
    }
}

fn abilities(decision: &mut Decision<'_>) -> Result<Abilities, Failure> {
    let abilities = Abilities {
        manages: decision.grant.may(Permission::Manage),
        audits: decision.grant.may(Permission::Audit),
        is_locked_down: decision.is_locked_down(),
    };
    if abilities.is_locked_down && !abilities.audits { Err(Failure::LockedDown) } else { Ok(abilities) }
}
