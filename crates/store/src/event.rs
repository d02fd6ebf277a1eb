//! One event schema for every request, denial and admin action.

mod chain;
mod redaction;

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock};

use jiff::Timestamp;
use scopewell_scope::{AccessState, Holder, Role, Tenant};
use serde::{Deserialize, Serialize};

use crate::{Epoch, Expectation, StoreError, Submission};

pub(crate) use chain::Chain;
pub use redaction::{Field, Redaction};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Event {
    /// When the request began, to the microsecond.
    #[serde(serialize_with = "with_six_decimals")]
    pub time: Timestamp,
    pub correlation: String,
    pub session: Option<String>,
    pub tenant: Tenant,
    pub user: Option<String>,
    pub client: Option<String>,
    pub credential: Option<String>,
    pub method: String,
    pub tool: Option<String>,
    pub target: Option<String>,
    /// `target` is the hash of a reader's question, which is left out while their tenant keeps questions.
    #[serde(skip)]
    pub is_question: bool,
    pub project: Option<String>,
    pub deployment: Option<String>,
    pub outcome: Outcome,
    /// The URIs that the reply gave.
    pub results: Vec<String>,
    /// The access epoch that the request was decided on.
    pub policy: Option<String>,
    pub micros: u64,
    /// Why it was refused, or what an admin action set. Never a client's own words, but for those that a person
    /// was shown and consented to.
    pub detail: Option<String>,
    /// More than 1 where a flood of refusals was counted.
    pub count: u64,
    /// The arguments of a guarded call that its rule names.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub arguments: BTreeMap<String, String>,
    /// What a guarded tool says that it does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effect: Option<Effect>,
}

/// What a tool does to its world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Reads,
    /// It only adds.
    Writes,
    /// It may overwrite or delete.
    Destroys,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Allowed,
    Denied,
    NotFound,
    Invalid,
    Limited,
    Error,
}

/// Who runs an admin action, and in which tenant.
#[derive(Clone)]
pub struct Actor {
    pub tenant: Tenant,
    pub user: String,
    pub client: &'static str,
    /// `None` for whoever holds the database itself.
    pub authority: Option<Authority>,
    /// The form with which they ask for a change, if they use one.
    pub submission: Option<Submission>,
    pub expectation: Option<Box<Expectation>>,
}

/// What allowed an actor to make a change. It is checked again in the transaction that makes the change.
#[derive(Clone)]
pub struct Authority {
    /// While this is the tenant's epoch, nothing needs to be asked.
    pub decided_on: Epoch,
    /// Whose rows `role_in` needs.
    pub holder: Holder,
    /// If not, they hear only of the versions and languages that they publish.
    pub has_whole_projects: bool,
    pub role_in: Arc<RoleIn>,
}

/// The role in which an actor may make their change by a tenant's keys and users, if they still may.
type RoleIn = dyn Fn(&AccessState) -> Option<Role> + Send + Sync;

impl Event {
    pub fn begin(tenant: Tenant, method: &str) -> Self {
        let now = Timestamp::now();
        Self {
            time: Timestamp::from_microsecond(now.as_microsecond()).unwrap_or(now),
            correlation: correlation_id(),
            session: None,
            tenant,
            user: None,
            client: None,
            credential: None,
            method: method.to_owned(),
            tool: None,
            target: None,
            is_question: false,
            project: None,
            deployment: None,
            outcome: Outcome::Allowed,
            results: Vec::new(),
            policy: None,
            micros: 0,
            detail: None,
            count: 1,
            arguments: BTreeMap::new(),
            effect: None,
        }
    }

    /// Its project or guarded server, unless its target already names that.
    pub fn project_worth_naming(&self) -> Option<&str> {
        let target = self.target.as_deref().unwrap_or_default();
        self.project.as_deref().filter(|project| *project != target && !target.starts_with("docs://"))
    }

    /// Allowed, and neither a change nor a reading of pages: a listing, or the request for an operation, whose effect
    /// has an event of its own. Opening a screen of the console makes several.
    pub(crate) fn is_routine(&self) -> bool {
        let is_intent = matches!(self.method.as_str(), "admin" | "console")
            && self.target.is_none()
            && !matches!(self.tool.as_deref(), Some("audit/export" | "sign-in" | "sign-out"));
        let is_look = self.method.ends_with("/list")
            || matches!(
                self.method.as_str(),
                "audit/query" | "audit/verify" | "deployment/preview" | "lockdown/show" | "parity"
            );
        self.outcome == Outcome::Allowed && self.results.is_empty() && (is_intent || is_look)
    }
}

impl Actor {
    /// Someone who holds the database itself.
    pub fn new(tenant: Tenant, user: String, client: &'static str) -> Self {
        Self { tenant, user, client, authority: None, submission: None, expectation: None }
    }

    /// The same actor, whose change is made only if this holds.
    #[must_use]
    pub fn expecting(&self, expectation: Option<Expectation>) -> Self {
        Self { expectation: expectation.map(Box::new), ..self.clone() }
    }

    /// Whether they have every version and language of the projects that they have.
    pub fn has_whole_projects(&self) -> bool {
        self.authority.as_ref().is_none_or(|authority| authority.has_whole_projects)
    }

    pub fn event(&self, method: &str, target: Option<&str>) -> Event {
        Event {
            user: Some(self.user.clone()),
            client: Some(self.client.to_owned()),
            target: target.map(str::to_owned),
            ..Event::begin(self.tenant.clone(), method)
        }
    }
}

impl Outcome {
    pub const ALL: [Self; 6] = [Self::Allowed, Self::Denied, Self::NotFound, Self::Invalid, Self::Limited, Self::Error];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Allowed => "allowed",
            Self::Denied => "denied",
            Self::NotFound => "not_found",
            Self::Invalid => "invalid",
            Self::Limited => "limited",
            Self::Error => "error",
        }
    }
}

impl StoreError {
    /// How the log records a refused change. A failure of the store itself cannot be recorded.
    pub fn outcome(&self) -> Option<Outcome> {
        match self {
            Self::NoSuchKey
            | Self::NoSuchConnection
            | Self::NoSuchDeployment
            | Self::NoSuchVersion
            | Self::NoSuchUser(_)
            | Self::NoSuchProject(_) => Some(Outcome::NotFound),
            Self::UserExists(_) | Self::Refused { .. } | Self::Repeated => Some(Outcome::Invalid),
            Self::ExceedsUser { .. }
            | Self::WouldWiden(_)
            | Self::WouldRaise(_)
            | Self::Stopped(_)
            | Self::Outdated(_)
            | Self::Withdrawn => Some(Outcome::Denied),
            _ => None,
        }
    }
}

/// Unique, and says nothing of how many requests came before.
fn correlation_id() -> String {
    static KEYS: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    static NEXT: AtomicU64 = AtomicU64::new(0);
    let number = NEXT.fetch_add(1, Ordering::Relaxed);
    format!("{:016x}{:016x}", KEYS.hash_one((number, 0)), KEYS.hash_one((number, 1)))
}

/// At a fixed width, times sort as text.
fn with_six_decimals<S: serde::Serializer>(time: &Timestamp, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("{time:.6}"))
}
