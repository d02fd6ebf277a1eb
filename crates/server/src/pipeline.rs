//! authenticate → limit → resolve scope → act → commit to the ledger → reply

mod identity;
mod limit;
mod tally;

use std::sync::Arc;
use std::time::{Duration, Instant};

use scopewell_scope::Tenant;
use scopewell_search::ShardCache;
use scopewell_store::{Committed, Event, Ledger, Snapshot, Store};
use serde_json::Value;

pub use identity::{Caller, LocalReader};
use identity::{Directory, Subject};
use limit::Limiter;
use tally::Tally;

use crate::Config;
use crate::docs::Reading;
use crate::mcp::{self, Failure, Message, Mirrors};
use crate::problem::report;

/// How long a request may go on being decided again while access keeps changing.
const DECISION_TIME: Duration = Duration::from_secs(10);
const HOUSEKEEPING_PERIOD: Duration = Duration::from_secs(5);

/// One process's server. It keeps nothing that the database does not have.
pub struct Node {
    store: Arc<Store>,
    /// Where refusals that name no tenant are logged.
    home: Tenant,
    directory: Directory,
    limiter: Limiter,
    shards: ShardCache,
    ledger: Ledger,
    tally: Tally,
}

/// A message as a transport received it. Nothing in it has been looked at.
pub struct Incoming<'a> {
    pub(crate) caller: Result<Caller, Failure>,
    pub(crate) session: Option<&'a str>,
    pub(crate) mirrors: Option<Mirrors>,
    pub(crate) body: Result<&'a [u8], Failure>,
}

/// A reply that the ledger has recorded, or a refusal that carries no content.
#[derive(Debug, PartialEq, Eq)]
pub struct Outgoing {
    pub status: u16,
    /// `None` for a notification that was accepted.
    pub body: Option<String>,
    pub(crate) header: Option<(&'static str, String)>,
    pub(crate) answers_notification: bool,
}

impl<'a> Incoming<'a> {
    /// A message from a transport that has no headers.
    pub fn new(caller: Caller, body: &'a [u8]) -> Self {
        Self { caller: Ok(caller), session: None, mirrors: None, body: Ok(body) }
    }
}

impl Node {
    /// Needs a multi-threaded Tokio runtime, since a cold request waits for the database in place.
    pub fn start(store: Arc<Store>, home: Tenant, config: &Config) -> Arc<Self> {
        let node = Arc::new(Self {
            directory: Directory::new(Arc::clone(&store)),
            limiter: Limiter::new(config.server.rate_limit),
            shards: ShardCache::new(u64::from(config.server.cache_mib) << 20),
            ledger: Ledger::start(Arc::clone(&store), |error| {
                report(format_args!("error: nothing is served: {error}"))
            }),
            tally: Tally::default(),
            home,
            store,
        });
        let weak = Arc::downgrade(&node);
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(HOUSEKEEPING_PERIOD).await;
                let Some(node) = weak.upgrade() else { return };
                node.limiter.forget_idle();
                node.record_counts().await;
            }
        });
        node
    }

    pub async fn handle(&self, incoming: Incoming<'_>) -> Outgoing {
        let started = Instant::now();
        let mut event = Event::begin(self.home.clone(), "");
        event.session = incoming.session.map(str::to_owned);

        let subject = incoming.caller.and_then(|caller| self.directory.authenticate(caller));
        let message = Message::read(incoming.body, incoming.mirrors.as_ref());
        mcp::describe(&message, &self.store, &mut event);
        let answer = match subject {
            Ok(subject) => self.decide(&subject, &message, event, started).await,
            Err(failure) => {
                // A stranger's URI is only their own text.
                (event.target, event.project) = (event.target.map(|target| self.store.keyed_hash(&target)), None);
                Err(self.refuse(failure, event).await)
            }
        };
        message.reply(answer)
    }

    /// Writes out the refusals that were counted. Call it once more before the process ends.
    pub async fn record_counts(&self) {
        for event in self.tally.take_counts() {
            if self.ledger.commit(event.clone(), None).await.is_err() {
                self.tally.count(event);
            }
        }
    }

    /// Answers from a snapshot, and answers again whenever the commit finds that access has changed since.
    async fn decide(
        &self,
        subject: &Subject,
        message: &Message,
        mut begun: Event,
        started: Instant,
    ) -> Result<Value, Failure> {
        let mut snapshot = self.snapshot(subject, &mut begun, None).await?;
        if let Err(failure) = self.limiter.admit(subject) {
            return Err(self.refuse(failure, begun).await);
        }

        while started.elapsed() < DECISION_TIME {
            let mut event = begun.clone();
            let answer = subject.grant(&snapshot).and_then(|grant| {
                let Self { store, shards, .. } = self;
                mcp::answer(
                    message,
                    &mut Reading { grant: &grant, library: &snapshot.library, store, shards, event: &mut event },
                )
            });
            if let Err(failure) = &answer {
                failure.record_in(&mut event);
            }
            event.micros = u64::try_from(started.elapsed().as_micros()).unwrap_or(u64::MAX);
            match self.ledger.commit(event, Some(snapshot.epoch.clone())).await {
                Ok(Committed::Recorded) => return answer,
                Ok(Committed::Stale) => snapshot = self.snapshot(subject, &mut begun, Some(&snapshot)).await?,
                Err(_) => break,
            }
        }
        Failure::Unavailable.record_in(&mut begun);
        self.tally.count(begun);
        Err(Failure::Unavailable)
    }

    /// The subject's tenant's snapshot, newer than `stale`. Names the subject in `event`.
    async fn snapshot(
        &self,
        subject: &Subject,
        event: &mut Event,
        stale: Option<&Snapshot>,
    ) -> Result<Arc<Snapshot>, Failure> {
        let snapshot = self.directory.snapshot(subject.tenant(), stale);
        subject.record_in(event, snapshot.as_deref().ok());
        match snapshot {
            // Anyone can invent tenants' names, and no operator would look in their logs.
            Ok(snapshot) if snapshot.epoch.is_first() => {
                event.tenant = self.home.clone();
                Ok(snapshot)
            }
            Ok(snapshot) => Ok(snapshot),
            Err(failure) => Err(self.refuse(failure, event.clone()).await),
        }
    }

    /// A refusal before authentication or under overload. It carries no content, so a flood of them is counted.
    async fn refuse(&self, failure: Failure, mut event: Event) -> Failure {
        failure.record_in(&mut event);
        if !self.tally.has_room_for(&event) || self.ledger.commit(event.clone(), None).await.is_err() {
            self.tally.count(event);
        }
        failure
    }
}
