//! What stands behind the gate.

mod exchange;

use std::collections::BTreeMap;

pub use exchange::{Answered, Exchange};
use futures_util::future::BoxFuture;
use scopewell_mcp::{Introduction, Query, Section, own_server_info};
use scopewell_scope::Project;
use scopewell_store::{Event, Fingerprint, Store};
use serde_json::Value;

use crate::decision::Decision;
use crate::failure::Failure;

/// The resources that a client follows, by URI.
pub type Subscriptions = BTreeMap<String, Fingerprint>;

/// Something that an MCP client can be served. Sessions, subscriptions, streams and the log are the gate's.
pub trait Backend: Send + Sync {
    /// The one other server that it stands for, if any.
    fn upstream(&self) -> Option<&Project> {
        None
    }

    /// If it passes any calls on to another server, a name that tells its sessions and calls from another backend's.
    fn relay_name(&self) -> Option<&str> {
        self.upstream().map(Project::as_str)
    }

    /// Whether it passes this on. Such a call takes long, can be cancelled and can ask questions.
    fn relays(&self, query: &Query) -> bool {
        self.relay_name().is_some() && !matches!(query, Query::List { .. })
    }

    /// Asked first in every decision. A caller for whom it fails is not told that the backend exists.
    fn admit(&self, _decision: &Decision<'_>) -> Result<(), Failure> {
        Ok(())
    }

    /// Says in `event` what is asked for, whether or not it will be allowed. A client's own words may appear only as a
    /// keyed hash.
    fn describe(&self, store: &Store, query: &Query, event: &mut Event);

    /// Its name and version, which every modern result carries.
    fn server_info(&self) -> Value {
        own_server_info()
    }

    /// What it tells this caller of itself.
    fn introduce(&self, decision: &mut Decision<'_>) -> Result<Introduction, Failure>;

    /// Only [`Exchange`] can make an [`Answered`], and only once the ledger has the decision. A failure that the log
    /// does not have yet is recorded by the gate.
    fn answer<'a>(&'a self, exchange: &'a mut Exchange, query: &'a Query) -> BoxFuture<'a, Result<Answered, Failure>>;

    /// A resource that the caller may read, under its one spelling, and what it holds now.
    fn find_resource(&self, decision: &mut Decision<'_>, uri: &str) -> Result<(String, Fingerprint), Failure>;

    /// Sees to it that changes to a resource will be heard of, once a session's subscription to it has been allowed.
    fn follow<'a>(&'a self, _exchange: &'a mut Exchange, _uri: &'a str) -> BoxFuture<'a, Result<(), Failure>> {
        Box::pin(async { Ok(()) })
    }

    /// What tells a new stream of changes. It takes out of `lists` those that it will not announce to this caller.
    fn watch(&self, decision: &mut Decision<'_>, lists: &mut Vec<Section>) -> Result<Box<dyn Watcher>, Failure>;
}

/// One stream's view of a backend.
pub trait Watcher: Send + Sync {
    /// What the caller has not been told yet. It is asked again if access turns out to have changed.
    fn notices(&mut self, decision: &mut Decision<'_>, subscriptions: &Subscriptions) -> Result<Vec<Notice>, Failure>;

    /// The notices that it last gave have been sent.
    fn mark_told(&mut self);

    /// Waits until it may have notices though access has not changed. It must be safe to cancel.
    fn wait(&mut self) -> BoxFuture<'_, Result<(), Failure>> {
        Box::pin(std::future::pending())
    }
}

/// Something to tell a stream's client.
pub enum Notice {
    /// With what the resource holds now, if that is known. Only one of a session's streams announces each such change.
    Updated(String, Option<Fingerprint>),
    ListChanged(Section),
    /// A `notifications/message`, as its parameters.
    Log(Value),
    /// The caller can no longer read these subscribed resources, or anything. It ends the stream with this failure.
    Lost(Vec<String>, Failure),
}
