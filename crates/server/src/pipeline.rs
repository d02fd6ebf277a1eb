//! authenticate → limit → resolve scope → act → commit to the ledger → reply

mod effect;
mod identity;
mod limit;
mod stream;
mod streams;
mod tally;

use std::sync::Arc;
use std::time::{Duration, Instant};

pub(crate) use effect::Effect;
pub use identity::{Caller, LocalReader};
use identity::{Directory, Subject};
use limit::Limiter;
use scopewell_scope::{Grant, Tenant};
use scopewell_search::ShardCache;
use scopewell_store::{Committed, Event, Ledger, Session, Snapshot, Store};
use serde_json::Value;
pub(crate) use stream::Notifications;
use streams::Streams;
use tally::Tally;
use tokio::task::block_in_place;

use crate::Config;
use crate::docs::Reading;
use crate::mcp::{self, Body, Failure, Message, Mirrors};
use crate::oauth::Issuers;
use crate::problem::report;

/// For a whole request, which may wait for an issuer and be decided again while access keeps changing.
const REQUEST_TIME: Duration = Duration::from_secs(15);
const HOUSEKEEPING_PERIOD: Duration = Duration::from_secs(5);

/// One process's server. It keeps nothing that the database does not have.
pub struct Node {
    store: Arc<Store>,
    /// Where refusals that name no tenant are logged.
    home: Tenant,
    pub(crate) issuers: Issuers,
    directory: Directory,
    limiter: Limiter,
    shards: ShardCache,
    streams: Streams,
    ledger: Ledger,
    tally: Tally,
}

/// A message as a transport received it. Nothing in it has been looked at.
pub struct Incoming<'a> {
    pub(crate) caller: Result<Caller, Failure>,
    /// The transport's own name for its connection, if it has one.
    pub(crate) connection: Option<&'a str>,
    /// The session that the client names.
    pub(crate) session: Option<&'a str>,
    pub(crate) mirrors: Option<Mirrors>,
    pub(crate) body: Result<Body<'a>, Failure>,
}

/// A reply that the ledger has recorded, or a refusal that carries no content.
#[derive(Debug, Default)]
pub struct Outgoing {
    pub status: u16,
    /// `None` for a notification that was accepted, and for a stream.
    pub body: Option<String>,
    pub(crate) header: Option<(&'static str, String)>,
    pub(crate) answers_notification: bool,
    pub(crate) begun_session: Option<String>,
    pub(crate) stream: Option<Notifications>,
}

/// A request that is in the ledger, with what it was decided on.
struct Decided {
    result: Value,
    effect: Option<Effect>,
    event: Event,
    snapshot: Arc<Snapshot>,
    grant: Grant,
}

impl<'a> Incoming<'a> {
    /// A message from a transport that has no headers.
    pub fn new(caller: Caller, body: &'a [u8]) -> Self {
        Self { caller: Ok(caller), connection: None, session: None, mirrors: None, body: Ok(Body::Message(body)) }
    }
}

impl Node {
    /// Needs a multi-threaded Tokio runtime, since a cold request waits for the database in place.
    pub fn start(store: Arc<Store>, home: Tenant, config: &Config) -> Arc<Self> {
        let node = Arc::new(Self {
            issuers: Issuers::new(config),
            directory: Directory::new(Arc::clone(&store), config.venue()),
            limiter: Limiter::new(&config.server),
            shards: ShardCache::new(u64::from(config.server.cache_mib) << 20),
            streams: Streams::default(),
            ledger: Ledger::start(Arc::clone(&store), |error| {
                report(format_args!("error: nothing is served: {error}"))
            }),
            tally: Tally::default(),
            home,
            store,
        });
        let weak = Arc::downgrade(&node);
        tokio::spawn(streams::take_pulses(weak.clone()));
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(HOUSEKEEPING_PERIOD).await;
                let Some(node) = weak.upgrade() else { return };
                node.limiter.forget_idle();
                node.commit_counts(node.tally.take_due_counts()).await;
            }
        });
        node
    }

    pub async fn handle(self: &Arc<Self>, incoming: Incoming<'_>) -> Outgoing {
        let started = Instant::now();
        let mut event = Event::begin(self.home.clone(), "");
        event.session = incoming.connection.map(str::to_owned);
        let subject = tokio::time::timeout(REQUEST_TIME, self.authenticate(incoming.caller))
            .await
            .unwrap_or(Err(Failure::ProviderUnavailable));
        let message = Message::read(incoming.body, incoming.mirrors.as_ref());
        mcp::describe(&message, &self.store, &mut event);
        let subject = match subject {
            Ok(subject) => subject,
            Err(failure) => {
                // A stranger's URI is only their own text.
                (event.target, event.project) = (event.target.map(|target| self.store.keyed_hash(&target)), None);
                return message.reply(Err(self.refuse(failure, event).await));
            }
        };
        // Taken first, so that the stream misses no change that follows the decision.
        let slot = message.opens_stream().then(|| self.reserve_stream(&subject));
        let session =
            incoming.session.filter(|_| message.may_have_session()).map(|id| self.session(&subject, id)).transpose();
        let session = session.and_then(|session| {
            slot.iter().try_for_each(|slot| slot.as_ref().map(drop).map_err(Clone::clone)).map(|()| session)
        });
        match self.decide(&subject, &message, &session, event, started).await {
            Ok(decided) => {
                self.carry_out(decided, subject, &message, session.unwrap_or_default(), slot.and_then(Result::ok))
            }
            Err(failure) => message.reply(Err(failure)),
        }
    }

    /// Writes out the refusals that were counted, and signs the log. Call it before the process ends.
    pub async fn close(&self) {
        self.commit_counts(self.tally.take_counts()).await;
        block_in_place(|| self.store.checkpoint())
            .err()
            .into_iter()
            .for_each(|error| report(format_args!("warning: {error}")));
    }

    async fn commit_counts(&self, counts: Vec<Event>) {
        for event in counts {
            if self.ledger.commit(Some(event.clone()), None).await.is_err() {
                self.tally.count(event);
            }
        }
    }

    fn session(&self, subject: &Subject, id: &str) -> Result<Session, Failure> {
        block_in_place(|| self.store.session(subject.tenant(), &subject.owner(), id))
            .map_err(Failure::internal)?
            .ok_or(Failure::NoSuchSession)
    }

    /// Answers from a snapshot, and answers again whenever the commit finds that access has changed since.
    async fn decide(
        &self,
        subject: &Subject,
        message: &Message,
        session: &Result<Option<Session>, Failure>,
        mut begun: Event,
        started: Instant,
    ) -> Result<Decided, Failure> {
        let mut snapshot = self.snapshot(subject, &mut begun, None).await?;
        if let Err(failure) = self.limiter.admit(subject, &begun, self.directory.grant(subject, &snapshot).is_ok()) {
            return Err(self.refuse(failure, begun).await);
        }
        begun.session = session.iter().flatten().map(|session| session.id.clone()).next().or(begun.session);
        let mut failure = Failure::TooSlow;
        while started.elapsed() < REQUEST_TIME {
            let mut event = begun.clone();
            let grant = self.directory.grant(subject, &snapshot);
            // These cost their sender nothing, so past a point they are only counted.
            let is_free =
                grant.as_ref().map_or(true, |grant| subject.is_anonymous() && !grant.reads_anything(&snapshot.library));
            let is_counted = is_free && !self.tally.has_room_for(&event);
            let answer = grant.and_then(|grant| {
                let session =
                    if is_counted { Err(Failure::NoCredential) } else { session.as_ref().map_err(Clone::clone) }?;
                let mut reading = Reading { session: session.as_ref(), ..self.reading(&grant, &snapshot, &mut event) };
                let result = mcp::answer(message, &mut reading, &|| subject.owner())?;
                Ok((result, reading.effect, grant))
            });
            let answer = answer
                .and_then(|answer| if started.elapsed() < REQUEST_TIME { Ok(answer) } else { Err(Failure::TooSlow) });
            if let Err(failure) = &answer {
                failure.record_in(&mut event);
            }
            event.micros = u64::try_from(started.elapsed().as_micros()).unwrap_or(u64::MAX);
            let (recorded, counted) = if is_counted { (None, Some(event)) } else { (Some(event), None) };
            match self.ledger.commit(recorded, Some(snapshot.epoch.clone())).await {
                Ok(Committed::Recorded) => {
                    counted.into_iter().for_each(|event| self.tally.count(event));
                    return answer.map(|(result, effect, grant)| Decided {
                        result,
                        effect,
                        event: begun,
                        grant: grant.into_owned(),
                        snapshot: Arc::clone(&snapshot),
                    });
                }
                Ok(Committed::Stale) => {
                    drop(answer);
                    snapshot = self.snapshot(subject, &mut begun, Some(&snapshot)).await?;
                }
                Err(_) => {
                    failure = Failure::Unavailable;
                    break;
                }
            }
        }
        Err(self.refuse(failure, begun).await)
    }

    fn reading<'a>(&'a self, grant: &'a Grant, snapshot: &'a Snapshot, event: &'a mut Event) -> Reading<'a> {
        Reading {
            grant,
            library: &snapshot.library,
            store: &self.store,
            shards: &self.shards,
            event,
            session: None,
            effect: None,
        }
    }

    /// The subject's tenant's snapshot, newer than `stale`. Names the subject in `event`.
    async fn snapshot(
        &self,
        subject: &Subject,
        event: &mut Event,
        stale: Option<&Snapshot>,
    ) -> Result<Arc<Snapshot>, Failure> {
        let snapshot = self
            .directory
            .snapshot(subject.tenant(), stale)
            .and_then(|snapshot| self.directory.sign_in_if_new(subject, snapshot));
        subject.record_in(event, snapshot.as_deref().ok());
        match snapshot {
            // Anyone can invent tenants' names, and no operator would look in their logs.
            Ok(snapshot) if snapshot.epoch.is_first() && subject.is_anonymous() => {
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
        if failure == Failure::Unavailable
            || !self.tally.has_room_for(&event)
            || self.ledger.commit(Some(event.clone()), None).await.is_err()
        {
            self.tally.count(event);
        }
        failure
    }
}
