//! An MCP message, from its arrival to what goes back.

use std::sync::Arc;

use scopewell_mcp::{
    Body, KNOWN_METHODS, MAX_MESSAGE_BYTES, Message, MirroredHeaders, Query, Request, Transport, split_batch,
};
use scopewell_store::{Event, Store};

use crate::admission::Identity;
use crate::backend::{Backend, Exchange};
use crate::batch;
use crate::caller::Caller;
use crate::failure::Failure;
use crate::gate::Gate;
use crate::methods;
use crate::outgoing::{Messages, Outgoing, Part, SILENCE};

const MAX_RELAYED_BYTES: usize = 8 << 20;

/// A message as a transport received it. Nothing in it has been looked at.
pub struct Incoming<'a> {
    pub sender: Sender,
    /// What it was sent to, if there is any such thing.
    pub backend: Option<Arc<dyn Backend>>,
    /// The transport's own name for its connection, if it has one.
    pub connection: Option<&'a str>,
    /// The session that the client names.
    pub session: Option<&'a str>,
    pub headers: Option<MirroredHeaders>,
    pub body: Result<Body<'a>, Failure>,
}

/// Who sent a message.
pub enum Sender {
    Claimed(Caller),
    /// The transport has asked already, in order to know how much to read.
    Identified(Identity),
}

impl<'a> Incoming<'a> {
    /// A stranger's message is read only if it is this small, so that their refusal has its id and the log its method.
    pub const STRANGER_BYTES: usize = 4 << 10;

    /// The most that a caller with a credential may send to `backend` at once. A tool's argument may be a whole file.
    pub fn most_bytes(backend: &dyn Backend) -> usize {
        if backend.relay_name().is_some() { MAX_RELAYED_BYTES } else { MAX_MESSAGE_BYTES }
    }

    /// A message from a transport that has no headers and no sessions.
    pub fn new(caller: Caller, backend: Arc<dyn Backend>, body: &'a [u8]) -> Self {
        let body = Ok(Body::Message(body));
        Self {
            sender: Sender::Claimed(caller),
            backend: Some(backend),
            connection: None,
            session: None,
            headers: None,
            body,
        }
    }
}

/// What the messages of a batch have in common.
#[derive(Clone)]
struct Source<'a> {
    identity: Identity,
    backend: Option<Arc<dyn Backend>>,
    connection: Option<&'a str>,
    session: Option<&'a str>,
    headers: Option<MirroredHeaders>,
}

impl Source<'_> {
    fn is_relayed(&self) -> bool {
        self.backend.as_ref().is_some_and(|backend| backend.relay_name().is_some())
    }

    fn transport(&self) -> Transport {
        if self.headers.is_some() { Transport::Http } else { Transport::Stdio }
    }

    /// The messages of `body`, if it is a batch that may be read. A stranger is refused once for all of it.
    fn batch_in<'a>(&self, body: Option<Body<'a>>) -> Option<Vec<&'a [u8]>> {
        let Some(Body::Message(json)) = body else { return None };
        if !json.trim_ascii_start().starts_with(b"[") || self.identity.is_stranger() || self.backend.is_none() {
            return None;
        }
        check_size(Body::Message(json), &self.identity, self.is_relayed(), &mut Message::default()).ok()?;
        split_batch(json, self.headers.as_ref())
    }
}

impl Gate {
    /// Takes one MCP message along the whole path, or each message of a batch.
    pub async fn handle(self: &Arc<Self>, incoming: Incoming<'_>) -> Outgoing {
        let Incoming { sender, backend, connection, session, headers, body } = incoming;
        let identity = match sender {
            Sender::Claimed(caller) => self.identify(Ok(caller)).await,
            Sender::Identified(identity) => identity,
        };
        let source = Source { identity, backend, connection, session, headers };
        let transport = source.transport();
        let Some(batch) = source.batch_in(body.as_ref().ok().copied()) else {
            return self.handle_one(source, Message { transport, ..Message::default() }, body).await;
        };
        let mut answers = Vec::with_capacity(batch.len());
        for json in batch {
            let message = Message { transport, is_in_batch: true, ..Message::default() };
            answers.push(Box::pin(self.handle_one(source.clone(), message, Ok(Body::Message(json)))).await);
        }
        Box::pin(batch::join(answers, transport)).await
    }

    async fn handle_one(
        self: &Arc<Self>,
        source: Source<'_>,
        mut message: Message,
        body: Result<Body<'_>, Failure>,
    ) -> Outgoing {
        let is_relayed = source.is_relayed();
        let Source { identity, backend, connection, session, headers } = source;
        let request = match &body {
            Ok(body) => check_size(*body, &identity, is_relayed, &mut message)
                .and_then(|()| Ok(message.read(*body, headers.as_ref())?)),
            Err(failure) => Err(failure.clone()),
        };
        let mut event = Event::begin(self.home.clone(), &self.method_in_log(&message, body.ok()));
        event.session = connection.map(str::to_owned);
        if let Some(backend) = &backend {
            describe(&**backend, &self.store, request.as_ref().ok().or(message.refused.as_deref()), &mut event);
        }

        let (mut admitted, _in_flight) = match self.admit_as(identity, event).await {
            Ok(admitted) => admitted,
            Err(failure) => return Outgoing::refusal(&message, &failure),
        };
        let Some(backend) = backend else {
            return Outgoing::refusal(&message, &Box::pin(admitted.refuse(Failure::NoSuchRoute)).await);
        };
        let mut exchange = Exchange::new(admitted, backend, message, headers);
        let joined = methods::join_session(&mut exchange, session).and_then(|()| batch::check_revision(&exchange));
        let served = match joined.and(request) {
            Ok(Request::Query(query)) if exchange.backend.relays(&query) => {
                return Box::pin(relay(exchange, query)).await;
            }
            Ok(request) => methods::serve(&mut exchange, request).await,
            Err(failure) => Err(failure),
        };
        match served {
            Ok(outgoing) => outgoing,
            Err(failure) => exchange.conclude(Err(failure)).await,
        }
    }

    fn method_in_log(&self, message: &Message, body: Option<Body<'_>>) -> String {
        match (&message.method, body) {
            (Some(method), _) if KNOWN_METHODS.contains(&method.as_str()) => method.clone(),
            (Some(own_words), _) => self.store.keyed_hash(own_words),
            (None, Some(Body::OpenSessionStream)) => "session/listen".to_owned(),
            (None, Some(Body::EndSession)) => "session/end".to_owned(),
            (None, _) if message.expects_no_reply => "response".to_owned(),
            (None, _) => "none".to_owned(),
        }
    }
}

/// Whether this sender's message may be parsed.
fn check_size(body: Body<'_>, identity: &Identity, is_relayed: bool, message: &mut Message) -> Result<(), Failure> {
    let Body::Message(json) = body else { return Ok(()) };
    if identity.is_stranger() && json.len() > Incoming::STRANGER_BYTES {
        return Err(Failure::TooLarge(Incoming::STRANGER_BYTES));
    }
    let most = if is_relayed && identity.has_credential() { Message::MANY_VALUES } else { Message::FEW_VALUES };
    if !Message::has_more_values(json, most) {
        return Ok(());
    }
    if identity.has_credential() {
        message.read_id(json);
    }
    Err(Failure::TooManyValues(most))
}

fn describe(backend: &dyn Backend, store: &Store, request: Option<&Request>, event: &mut Event) {
    event.project = backend.upstream().map(ToString::to_string);
    match request {
        Some(Request::Query(query)) => backend.describe(store, query, event),
        Some(Request::Subscribe(uri) | Request::Unsubscribe(uri)) => {
            backend.describe(store, &Query::Read(uri.clone()), event)
        }
        _ => {}
    }
}

/// A call to another server runs to its end on a task of its own, whatever becomes of the client's connection. Its
/// reply is plain JSON unless something has to be sent before it.
async fn relay(mut exchange: Exchange, query: Query) -> Outgoing {
    let mut parts = match exchange.begin_call() {
        Ok(parts) => parts,
        Err(failure) => return exchange.conclude(Err(failure)).await,
    };
    // On stdio and in a batch, the next message must not wait for this one.
    let may_wait = exchange.message.transport == Transport::Http && !exchange.message.is_in_batch;
    tokio::spawn(async move {
        let backend = Arc::clone(&exchange.backend);
        let answered = backend.answer(&mut exchange, &query).await;
        exchange.end_call(answered).await;
    });
    let mut first = None;
    if may_wait {
        match tokio::time::timeout(SILENCE, parts.recv()).await {
            Ok(Some(Part::Reply(reply))) => return *reply,
            Ok(Some(Part::Message(message))) => first = Some(message),
            Ok(None) | Err(_) => {}
        }
    }
    Outgoing::stream(Messages { first, parts, farewell: None, ends_in_reply: true })
}
