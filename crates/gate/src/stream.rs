//! One open stream, for any backend. Each notification is decided afresh and committed to the ledger, like any reply.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use scopewell_mcp::{ClientProfile, Filter, Query, Section, framing};
use scopewell_scope::Purpose;
use scopewell_store::{Committed, Event, Fingerprint, Outcome, Session, Store};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::task::block_in_place;

use crate::backend::{Backend, Exchange, Notice, Subscriptions, Watcher};
use crate::caller::Subject;
use crate::decision::{Admitted, Decision, Record};
use crate::directory::Freshness;
use crate::failure::Failure;
use crate::load::REQUEST_TIME;
use crate::open_streams::StreamPermit;
use crate::outgoing::{Messages, Outgoing, Part};

pub(crate) const RESOURCES_PER_STREAM: usize = 100;
/// More than one publish can cause. A client that is further behind is dropped.
const BACKLOG: usize = 256;
const LONGEST_SLEEP: Duration = Duration::from_hours(1);
/// A token is checked again twice in the time for which it is trusted, but not more often than this.
const SHORTEST_SLEEP: Duration = Duration::from_millis(500);
/// For another server to begin watching. If it is away, it is asked again later.
const STARTING_TIME: Duration = Duration::from_secs(10);

struct Stream {
    /// The request that opened it.
    admitted: Admitted,
    backend: Arc<dyn Backend>,
    watcher: Box<dyn Watcher>,
    permit: StreamPermit,
    sender: mpsc::Sender<Part>,
    /// It has one of these two, by its era.
    request_id: Option<Value>,
    session: Option<Box<Session>>,
    subscriptions: Subscriptions,
}

/// Opens a modern client's stream with its `filter`, or else the stream of the exchange's session.
pub(crate) async fn open(exchange: &mut Exchange, filter: Option<Filter>) -> Result<Outgoing, Failure> {
    let backend = Arc::clone(&exchange.backend);
    let session = exchange.session.take().map(Box::new);
    let admitted = &exchange.admitted;
    let store = Arc::clone(&admitted.gate.store);
    let user = admitted.subject.network().map(|network| network.to_string()).or(admitted.event.user.clone());
    // Taken first, so that the stream misses no change that follows the decision.
    let rests_on = admitted.snapshot.rests_on.clone();
    let permit =
        admitted.gate.streams.reserve(admitted.tenant(), &user.unwrap_or_default(), rests_on, session.is_some())?;
    let agreed = exchange.decide(admitted.event.clone(), Record::Always, |decision| {
        let (mut lists, subscriptions) = match (&filter, &session) {
            (Some(filter), _) => {
                (filter.lists.clone(), readable(&*backend, &store, decision, filter.resources.as_deref())?)
            }
            (None, Some(session)) => (Section::ANNOUNCED.to_vec(), session.subscriptions.clone()),
            (None, None) => return Err(Failure::NoSuchSession),
        };
        let watcher = backend.watch(decision, &mut lists)?;
        decision.event.results = subscriptions.keys().cloned().collect();
        Ok((watcher, lists, subscriptions))
    });
    let (watcher, lists, subscriptions) = agreed.await?;

    let (sender, parts) = mpsc::channel(BACKLOG);
    let request_id = exchange.message.id.take();
    let farewell = request_id.as_ref().map(framing::stream_end);
    let admitted = exchange.admitted.clone();
    let mut stream = Stream { admitted, backend, watcher, permit, sender, request_id, session, subscriptions };
    let mut first = None;
    if let Some(filter) = filter {
        let resources = filter.resources.map(|_| stream.subscriptions.keys().cloned().collect());
        first = Some(
            stream.notification("notifications/subscriptions/acknowledged", Filter { lists, resources }.to_params()),
        );
    }
    // A session may have subscribed through another node, so that this one has yet to ask the server.
    let awaits_changes = first.is_some() || !stream.subscriptions.is_empty();
    if awaits_changes && stream.backend.relay_name().is_some() {
        let _ = tokio::time::timeout(STARTING_TIME, stream.start_watching()).await;
    }
    tokio::spawn(stream.run_to_end());
    Ok(Outgoing::stream(Messages { first, parts, farewell, ends_in_reply: false }))
}

/// A resource that the caller does not have is left out of what is acknowledged.
fn readable(
    backend: &dyn Backend,
    store: &Store,
    decision: &mut Decision<'_>,
    uris: Option<&[String]>,
) -> Result<Subscriptions, Failure> {
    let uris = uris.unwrap_or_default();
    if uris.len() > RESOURCES_PER_STREAM {
        return Err(Failure::invalid_params("one stream takes at most 100 URIs"));
    }
    let mut found = Subscriptions::new();
    let capabilities = backend.introduce(decision)?.capabilities;
    if capabilities.get("resources").is_none_or(|resources| resources.subscribe != Some(true)) {
        return Ok(found);
    }
    for given in uris {
        match backend.find_resource(decision, given) {
            Ok((uri, fingerprint)) => drop(found.insert(uri, fingerprint)),
            // One event cannot name every miss, so it names the first denial.
            Err(miss) if miss.is_miss() && decision.event.outcome == Outcome::Denied => {}
            Err(miss) if miss.is_miss() => {
                miss.record_in(decision.event);
                backend.describe(store, &Query::Read(given.clone()), decision.event);
            }
            Err(failure) => return Err(failure),
        }
    }
    Ok(found)
}

pub(crate) fn load_session(admitted: &Admitted, id: &str) -> Result<Session, Failure> {
    let found = block_in_place(|| admitted.gate.store.session(admitted.tenant(), &admitted.owner(), id));
    found.map_err(Failure::internal)?.ok_or(Failure::NoSuchSession)
}

impl Stream {
    /// The stream is handed over only once the other server is watching, so that no later change is missed.
    async fn start_watching(&mut self) -> Result<(), Failure> {
        self.announce().await?;
        self.watcher.wait().await
    }

    async fn run_to_end(mut self) {
        let Err(failure) = self.run().await else { return };
        let event = self.event_for("subscriptions/closed");
        let gate = Arc::clone(&self.admitted.gate);
        drop(self);
        let _at_work = gate.streams.at_work.acquire().await;
        Box::pin(gate.refuse(failure, event)).await;
    }

    /// Ends well when the client leaves. Its steps are boxed, so that a stream that waits does not carry room for them.
    async fn run(&mut self) -> Result<(), Failure> {
        let gate = Arc::clone(&self.admitted.gate);
        loop {
            if let Some(epoch) = self.permit.take_news()?
                && self.admitted.snapshot.epoch().is_before(&epoch)
            {
                let _catching_up = gate.streams.catching_up.acquire().await;
                Box::pin(self.admitted.catch_up(Freshness::AtLeast(&epoch))).await?;
            }
            // Before waiting for a turn, so that a stream whose credential has lapsed closes at once.
            self.admitted.grant(Purpose::Serve)?;
            let at_work = gate.streams.at_work.acquire().await;
            Box::pin(self.announce()).await?;
            drop(at_work);
            let sleep = self.longest_sleep();
            tokio::select! {
                () = self.sender.closed() => return Ok(()),
                () = tokio::time::sleep(sleep) => {}
                heard = self.watcher.wait() => heard?,
                () = self.permit.changed() => {}
            }
            if let Some(token) = self.admitted.token() {
                let now = gate.verifier.verify(&token.text, Some(&token.tenant), &|| Ok(())).await?;
                if !now.gives_the_same_as(&token) {
                    return Err(Failure::BadCredential("changed at its issuer"));
                }
                self.admitted.subject = Subject::Token { token: now, is_admin: false };
            }
        }
    }

    /// Until access may have ended with no change to the tenant: by a credential's age, or at its issuer.
    fn longest_sleep(&self) -> Duration {
        let Admitted { subject, snapshot, .. } = &self.admitted;
        let mut sleep = LONGEST_SLEEP;
        if let Some(expires) = subject.expires(&snapshot.state) {
            sleep = sleep.min(expires.duration_since(Timestamp::now()).try_into().unwrap_or_default());
        }
        if let Some(token) = subject.token() {
            sleep = sleep.min(SHORTEST_SLEEP.max(token.trusted_for / 2));
        }
        // An invented tenant has no row that counts its ended sessions, and must not differ from a real one by that.
        if snapshot.epoch().is_first() && self.session.is_some() {
            sleep = sleep.min(2 * SHORTEST_SLEEP);
        }
        sleep
    }

    async fn announce(&mut self) -> Result<(), Failure> {
        let messages = loop {
            let messages = self.notices()?;
            let events: Vec<_> = messages.iter().map(|message| self.event_of(message)).collect();
            let Some(begun) = events.first().cloned() else { break messages };
            if self.admitted.commit(events, &begun, Instant::now() + REQUEST_TIME).await? == Committed::Recorded {
                break messages;
            }
        };
        self.watcher.mark_told();
        for Announcement { method, params, resource } in messages {
            if let Some((uri, Some(fingerprint))) = resource
                && !self.claim(uri, fingerprint)?
            {
                continue;
            }
            let message = Part::Message(self.notification(&method, params));
            self.sender.try_send(message).map_err(|_| Failure::TooMany("notifications are unread"))?;
        }
        Ok(())
    }

    /// What is to be sent, if the snapshot at hand is current.
    fn notices(&mut self) -> Result<Vec<Announcement>, Failure> {
        let mut client = ClientProfile::default();
        if let Some(session) = &self.session {
            let stored = load_session(&self.admitted, &session.id)?;
            client = serde_json::from_str(&stored.client).unwrap_or_default();
            self.subscriptions = stored.subscriptions;
        }
        let notices = self.admitted.try_out(|decision| {
            self.backend.admit(decision)?;
            self.watcher.notices(decision, &self.subscriptions)
        })?;
        let mut messages = Vec::new();
        for notice in notices {
            messages.push(match notice {
                Notice::Updated(uri, fingerprint) => Announcement {
                    method: "notifications/resources/updated".to_owned(),
                    params: json!({"uri": uri}),
                    resource: Some((uri, fingerprint)),
                },
                Notice::ListChanged(list) => {
                    Announcement { method: list.changed_method(), params: json!({}), resource: None }
                }
                Notice::Log(params) if client.wants_log(&params) => {
                    Announcement { method: "notifications/message".to_owned(), params, resource: None }
                }
                Notice::Log(_) => continue,
                Notice::Lost(uris, failure) => return self.forget(&uris).and(Err(failure)),
            });
        }
        Ok(messages)
    }

    /// Whether this stream is the one to announce that the resource now holds this.
    fn claim(&mut self, uri: String, fingerprint: Fingerprint) -> Result<bool, Failure> {
        let Some(session) = &self.session else { return Ok(self.subscriptions.insert(uri, fingerprint).is_some()) };
        block_in_place(|| self.admitted.gate.store.claim_change(session, &uri, fingerprint)).map_err(Failure::internal)
    }

    /// A subscription does not come back with the access that it lost.
    fn forget(&self, uris: &[String]) -> Result<(), Failure> {
        let Some(session) = &self.session else { return Ok(()) };
        for uri in uris {
            block_in_place(|| self.admitted.gate.store.unsubscribe(session, uri)).map_err(Failure::internal)?;
        }
        Ok(())
    }

    fn notification(&self, method: &str, params: Value) -> String {
        framing::notification(method, params, self.request_id.as_ref()).to_string()
    }

    fn event_of(&self, message: &Announcement) -> Event {
        let mut event = self.event_for(&message.method);
        if let Some((uri, _)) = &message.resource {
            self.backend.describe(&self.admitted.gate.store, &Query::Read(uri.clone()), &mut event);
            event.target = Some(uri.clone());
        }
        event
    }

    fn event_for(&self, method: &str) -> Event {
        let Event { tenant, session, user, client, credential, project, .. } = self.admitted.event.clone();
        Event { session, user, client, credential, project, ..Event::begin(tenant, method) }
    }
}

/// A notification that waits for the ledger.
struct Announcement {
    method: String,
    params: Value,
    resource: Option<(String, Option<Fingerprint>)>,
}
