//! authenticate → limit → resolve scope → act → commit to the ledger → reply

mod decision;
mod effect;
mod identity;
mod limit;
mod load;
mod stream;
mod streams;
mod tally;

use std::sync::Arc;
use std::time::{Duration, Instant};

pub(crate) use decision::{Admitted, Record};
pub(crate) use effect::Effect;
pub use identity::{Caller, LocalReader};
use identity::{Directory, Subject};
use limit::Limiter;
use load::Load;
pub(crate) use load::Room;
use scopewell_scope::{Grant, Project, Tenant};
use scopewell_search::ShardCache;
use scopewell_store::{Event, Ledger, Session, Snapshot, Store};

pub(crate) use stream::Notifications;
pub(crate) use streams::Slot;
use streams::Streams;
use tally::Tally;
use tokio::task::block_in_place;

use crate::docs::Reading;
use crate::guard::Request;
use crate::health::Health;
use crate::log::report;
use crate::mcp::{self, Body, Failure, Message, Mirrors};
use crate::metrics::Metrics;
use crate::oauth::Issuers;
use crate::{Config, Upstreams};

/// For waiting on an issuer, and for a decision that is made again while access keeps changing.
const REQUEST_TIME: Duration = Duration::from_secs(15);
const HOUSEKEEPING_PERIOD: Duration = Duration::from_secs(5);

/// One process's server. It keeps nothing that the database does not have.
pub struct Node {
    pub(crate) store: Arc<Store>,
    /// Where refusals that name no tenant are logged.
    pub(crate) home: Tenant,
    pub(crate) issuers: Issuers,
    pub(crate) upstreams: Upstreams,
    pub(crate) directory: Directory,
    pub(crate) load: Load,
    pub(crate) health: Arc<Health>,
    pub(crate) metrics: Metrics,

    /// The public URL, without a final slash.
    pub(crate) base: Option<String>,
    pub(crate) limiter: Limiter,
    shards: Arc<ShardCache>,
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
    /// The guarded server that it is for.
    pub(crate) upstream: Option<Project>,
    /// It came to the endpoint whose tools are `search` and `fetch`.
    pub(crate) is_research: bool,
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

impl<'a> Incoming<'a> {
    /// A message from a transport that has no headers.
    pub fn new(caller: Caller, body: &'a [u8]) -> Self {
        Self {
            caller: Ok(caller),
            connection: None,
            session: None,
            upstream: None,
            is_research: false,
            mirrors: None,
            body: Ok(Body::Message(body)),
        }
    }
}

impl Node {
    /// Needs a multi-threaded Tokio runtime, since a cold request waits for the database in place.
    pub fn start(store: Arc<Store>, home: Tenant, config: &Config) -> Arc<Self> {
        Self::guarding(store, home, config, Upstreams::default())
    }

    pub fn guarding(store: Arc<Store>, home: Tenant, config: &Config, upstreams: Upstreams) -> Arc<Self> {
        let health = Health::new();
        upstreams.take_up_approvals(&store);
        let shards = Arc::new(ShardCache::new(u64::from(config.server.cache_mib) << 20));
        let node = Arc::new(Self {
            load: Load::new(config.server.max_requests.get().into()),
            health: Arc::clone(&health),
            metrics: Metrics::new(),
            base: config.venue().audience,

            issuers: Issuers::new(config),
            directory: Directory::new(Arc::clone(&store), config.venue(), Arc::clone(&shards)),
            limiter: Limiter::new(&config.server),
            shards,
            streams: Streams::default(),
            ledger: Ledger::start(Arc::clone(&store), move |error| health.note_failure(error)),
            tally: Tally::default(),
            home,
            store,
            upstreams,
        });
        let weak = Arc::downgrade(&node);
        tokio::spawn(streams::take_pulses(weak.clone()));
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(HOUSEKEEPING_PERIOD).await;
                let Some(node) = weak.upgrade() else { return };
                node.limiter.forget_idle();
                node.load.forget_idle();
                node.upstreams.take_up_approvals(&node.store);
                node.upstreams.tend();
                node.commit_counts(node.upstreams.take_events()).await;
                node.commit_counts(node.tally.take_due_counts()).await;
            }
        });
        node
    }

    pub async fn handle(self: &Arc<Self>, incoming: Incoming<'_>) -> Outgoing {
        let started = Instant::now();
        let mut event = Event::begin(self.home.clone(), "");
        event.session = incoming.connection.map(str::to_owned);
        let subject = self.identify(incoming.caller).await;
        let message = Message::read(incoming.body, incoming.mirrors.as_ref());
        mcp::describe(&message, &self.store, &mut event);
        let (subject, _node_room) = match subject {
            Ok(known) => known,
            Err(failure) => {
                // A stranger's URI is only their own text.
                (event.target, event.project) = (event.target.map(|target| self.store.keyed_hash(&target)), None);
                return message.reply(Err(self.refuse(failure, event).await));
            }
        };
        let (mut admitted, _tenant_room) = match self.admit(subject, event, started).await {
            Ok(admitted) => admitted,
            Err(failure) => return message.reply(Err(failure)),
        };
        let upstream = incoming.upstream.or_else(|| self.upstreams.main.clone());
        let is_here = |session: &Session| session.upstream.as_deref() == upstream.as_ref().map(Project::as_str);
        let session = incoming.session.filter(|_| message.may_have_session()).map(|id| {
            admitted
                .session(id)
                .and_then(|session| if is_here(&session) { Ok(session) } else { Err(Failure::NoSuchSession) })
        });
        if let Some(Ok(session)) = &session {
            admitted.event.session = Some(session.id.clone());
        }
        match upstream {
            Some(name) => {
                Box::pin(Request::handle(admitted, &name, message, session.transpose(), incoming.mirrors)).await
            }
            None => self.serve_pages(admitted, &message, session.transpose(), incoming.is_research).await,
        }
    }

    /// The same way in, for a request that is no MCP message. It is in flight until its room is dropped.
    pub(crate) async fn enter(
        self: &Arc<Self>,
        caller: Result<Caller, Failure>,
        method: &str,
    ) -> Result<(Admitted, [Room; 2]), Failure> {
        let (started, event) = (Instant::now(), Event::begin(self.home.clone(), method));
        match self.identify(caller).await {
            Ok((subject, node_room)) => {
                self.admit(subject, event, started).await.map(|(admitted, room)| (admitted, [node_room, room]))
            }
            Err(failure) => Err(self.refuse(failure, event).await),
        }
    }

    async fn identify(&self, caller: Result<Caller, Failure>) -> Result<(Subject, Room), Failure> {
        let room = self.load.enter()?;
        let subject = tokio::time::timeout(REQUEST_TIME, self.authenticate(caller)).await;
        Ok((subject.unwrap_or(Err(Failure::ProviderUnavailable))?, room))
    }

    async fn serve_pages(
        &self,
        mut admitted: Admitted,
        message: &Message,
        session: Result<Option<Session>, Failure>,
        is_research: bool,
    ) -> Outgoing {
        let _at_work = match admitted.begin_work().await {
            Ok(room) => room,
            Err(failure) => return message.reply(Err(failure)),
        };
        // Taken first, so that the stream misses no change that follows the decision.
        let slot = message.opens_stream().then(|| admitted.reserve_stream()).transpose();
        let (event, subject) = (admitted.event.clone(), admitted.subject.clone());
        let decided = admitted.decide(event, Record::Always, |grant, snapshot, event| {
            let session = session.as_ref().map_err(Clone::clone)?.as_ref();
            slot.as_ref().map_err(Clone::clone)?;
            let mut reading = Reading {
                session,
                is_research,
                is_anonymous: subject.is_anonymous(),
                ..self.reading(grant, snapshot, event)
            };
            let result = mcp::answer(message, &mut reading, &|| subject.owner())?;
            Ok((result, reading.effect.map(|effect| (effect, grant.clone()))))
        });
        match decided.await {
            Ok((result, Some(effect))) => {
                self.carry_out(admitted, message, result, effect, session.unwrap_or_default(), slot.unwrap_or_default())
            }
            answer => message.reply(answer.map(|(result, _)| result)),
        }
    }

    /// Stops the guarded servers, writes out the refusals that were counted, and signs the log. Call it before the
    /// process ends.
    pub async fn close(&self) {
        self.upstreams.close().await;
        self.commit_counts(self.upstreams.take_events()).await;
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

    pub(crate) fn reading<'a>(&'a self, grant: &'a Grant, snapshot: &'a Snapshot, event: &'a mut Event) -> Reading<'a> {
        Reading {
            grant,
            library: &snapshot.library,
            store: &self.store,
            shards: &self.shards,
            event,
            session: None,
            effect: None,
            base: self.base.as_deref(),
            is_anonymous: false,
            is_research: false,
        }
    }

    /// A refusal before authentication or under overload. It carries no content, so a flood of them is counted.
    pub(crate) async fn refuse(&self, failure: Failure, mut event: Event) -> Failure {
        failure.record_in(&mut event);
        Metrics::counter_of(&event)(&self.metrics);
        // These must not wait for the ledger, which may be their cause.
        if matches!(failure, Failure::Unavailable | Failure::Overloaded | Failure::TenantOverloaded)
            || !self.tally.has_room_for(&event)
            || self.ledger.commit(Some(event.clone()), None).await.is_err()
        {
            self.tally.count(event);
        }
        failure
    }
}
