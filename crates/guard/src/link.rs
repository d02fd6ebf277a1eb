//! One connection to an upstream: what it offers now, and what it says of its own accord.

mod pulse;

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use scopewell_catalogue::Catalogue;
use scopewell_client::{
    Answer, Bookmark, Call, ClientError, Connection, HeaderMap, LAST_EVENT_HEADER, Received, Starting, Target,
    request_number,
};
use scopewell_mcp::{Completion, Era, Filter, Message, Query, Reference, Section, declare_capabilities, framing};
use scopewell_policy::{Permit, Pinned};
use serde_json::{Map, Value, json};
use tokio::sync::{RwLock, broadcast, mpsc, oneshot};
use tokio::task::{AbortHandle, JoinSet};

use self::pulse::Pulse;
use crate::config::UpstreamConfig;

const ERRAND_TIME: Duration = Duration::from_secs(10);
const REOPEN_PAUSE: Duration = Duration::from_secs(1);
/// An open stream wants its resources again every second.
const UNWANTED_TIME: Duration = Duration::from_mins(5);
const MAX_WATCHED: usize = 1000;
const BACKLOG: usize = 256;

pub(crate) struct Link {
    connection: Connection,
    pub(crate) offered: BTreeSet<String>,
    /// Whatever it says that answers no request could be about any of its users.
    pub(crate) is_shared: bool,
    /// The newest credential, for what no request causes.
    pub(crate) headers: Mutex<HeaderMap>,
    pub(crate) notices: broadcast::Sender<Value>,
    /// With the time at which its capture began, unless the server has announced a change since.
    live: Mutex<(Arc<Catalogue>, Option<Instant>)>,
    is_lost: AtomicBool,
    /// The calls in flight, oldest first.
    callers: Mutex<Vec<mpsc::Sender<Value>>>,
    watched: Mutex<HashMap<String, (Instant, Option<AbortHandle>)>>,
    listeners: Mutex<JoinSet<()>>,
    changes_heard: Mutex<u64>,
    /// Held for reading while its catalogue is captured.
    checking: RwLock<()>,
    pulse: Mutex<Pulse>,
}

/// What a server does not accept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TurnedAway {
    Credential,
    Session,
}

impl Link {
    /// It offers the client capabilities that the catalogue was pinned with, since a server may list more for others.
    pub(crate) async fn open(
        target: &Target,
        config: &UpstreamConfig,
        pinned: &Catalogue,
        headers: &HeaderMap,
    ) -> Result<Arc<Self>, ClientError> {
        let offered = &pinned.offered;
        let allowed = declare_capabilities(&config.questions().allowed());
        let capabilities = offered.iter().map(|name| (name.clone(), allowed.get(name).cloned().unwrap_or(json!({}))));
        let link = Arc::new(Self {
            connection: Connection::open_expecting(target, pinned.era, capabilities.collect(), headers).await?,
            offered: offered.clone(),
            is_shared: config.share_between_users,
            headers: Mutex::new(headers.clone()),
            notices: broadcast::Sender::new(BACKLOG),
            live: Mutex::default(),
            is_lost: AtomicBool::new(false),
            callers: Mutex::default(),
            watched: Mutex::default(),
            listeners: Mutex::default(),
            changes_heard: Mutex::default(),
            checking: RwLock::default(),
            pulse: Mutex::default(),
        });
        let lists = Section::ANNOUNCED.into_iter().filter(|list| link.offers(&format!("{}/listChanged", list.field())));
        let filter = Filter { lists: lists.collect(), resources: None };
        if link.connection.era == Era::Legacy || !filter.lists.is_empty() {
            link.listen(filter).await;
        }
        if link.connection.era == Era::Legacy && link.offers("logging") && !link.is_shared {
            // Each client's own level is applied here. A server that never answers this can still be used.
            let _ = link.errand("logging/setLevel", json!({"level": "debug"})).await;
        }
        Ok(link)
    }

    fn offers(&self, capability: &str) -> bool {
        self.connection.hello.pointer(&format!("/capabilities/{capability}")).is_some_and(|offered| offered != false)
    }

    pub(crate) fn era(&self) -> Era {
        self.connection.era
    }

    pub(crate) fn is_cancelled_by_message(&self) -> bool {
        self.connection.is_cancelled_by_message()
    }

    /// False once its process has ended.
    pub(crate) fn is_running(&self) -> bool {
        self.connection.is_alive()
    }

    pub(crate) fn is_alive(&self) -> bool {
        self.connection.is_alive() && !self.is_lost.load(Ordering::Relaxed)
    }

    /// The next request gets a new connection.
    pub(crate) fn lose(&self) {
        self.is_lost.store(true, Ordering::Relaxed);
    }

    pub(crate) fn live(&self) -> Arc<Catalogue> {
        Arc::clone(&self.live.lock().0)
    }

    pub(crate) fn was_checked_within(&self, period: Duration) -> bool {
        self.is_alive() && self.live.lock().1.is_some_and(|checked| checked.elapsed() < period)
    }

    /// The catalogue stays the same allocation while it stays the same. What `diff` finds unchanged is held as it is
    /// pinned, so that comparing the two later is cheap and finds no change either.
    pub(crate) async fn check(&self, pinned: &Pinned, headers: &HeaderMap) -> Result<(), ClientError> {
        let _checking = self.checking.read().await;
        let began = Instant::now();
        let heard = *self.changes_heard.lock();
        let found = Catalogue::capture(&self.connection, self.offered.clone(), headers).await?;
        let found = if found.digest() == pinned.digest { found } else { found.aligned_with(&pinned.catalogue) };
        let known = self.live();
        let found = match found.digest() {
            digest if digest == known.digest() => known,
            digest if digest == pinned.digest => Arc::clone(&pinned.catalogue),
            _ => Arc::new(found),
        };
        let heard_now = self.changes_heard.lock();
        *self.live.lock() = (found, (*heard_now == heard).then_some(began));
        Ok(())
    }

    /// The only way to send the server something of a client's.
    pub(crate) fn forward(
        &self,
        permit: &Permit,
        message: &Message,
        meta: Map<String, Value>,
        headers: &HeaderMap,
    ) -> (Value, Starting) {
        let mut params = permit.params().clone();
        if !meta.is_empty() {
            params.insert("_meta".to_owned(), meta.into());
        }
        self.connection.pass_on(permit.method(), params.into(), &message.digits, headers)
    }

    /// Whether an answer with this status and id reads as if the server had not looked at the request.
    pub(crate) fn turns_away(&self, status: u16, id: Option<&Value>) -> Option<TurnedAway> {
        let has_session = self.connection.session.is_some();
        match status {
            401 => Some(TurnedAway::Credential),
            404 if has_session => Some(TurnedAway::Session),
            400 if has_session && id.is_none_or(Value::is_null) => Some(TurnedAway::Session),
            _ => None,
        }
    }

    /// The same for a listing of what `query` names, with the headers of the last call. One that fails in any other way
    /// says nothing of the call.
    pub(crate) async fn turns_away_listing(&self, query: &Query) -> Option<TurnedAway> {
        let section = match query {
            Query::CallTool(_) => Section::Tools,
            Query::GetPrompt(_) | Query::Complete(Completion { reference: Reference::Prompt { .. }, .. }) => {
                Section::Prompts
            }
            _ => Section::Resources,
        };
        let answer = self.errand(section.method(), json!({})).await.ok()?;
        self.turns_away(answer.status, answer.message.get("id"))
    }

    /// Questions and log lines that name no request go to the newest call that holds one of these.
    pub(crate) fn join_callers(&self) -> mpsc::Receiver<Value> {
        let (sender, strays) = mpsc::channel(BACKLOG);
        let mut callers = self.callers.lock();
        callers.retain(|caller| !caller.is_closed());
        callers.push(sender);
        strays
    }

    /// Takes a notification that is about no call.
    pub(crate) fn hear(&self, message: Value) {
        let method = message.get("method").and_then(Value::as_str).unwrap_or_default();
        if method.ends_with("/list_changed") {
            self.doubt_catalogue();
        }
        if method != "notifications/message" || !self.is_shared {
            let _ = self.notices.send(message);
        }
    }

    pub(crate) fn doubt_catalogue(&self) {
        let mut heard = self.changes_heard.lock();
        *heard += 1;
        self.live.lock().1 = None;
    }

    /// Answers a request of the server's.
    pub(crate) async fn respond(&self, request: &Value, answer: Result<Value, &str>) {
        self.tell(&framing::answer(request.get("id"), answer)).await;
    }

    pub(crate) async fn tell(&self, message: &Value) {
        let headers = self.headers.lock().clone();
        let _ = tokio::time::timeout(ERRAND_TIME, self.connection.tell(message, &headers)).await;
    }

    async fn errand(&self, method: &str, params: Value) -> Result<Answer, ClientError> {
        let headers = self.headers.lock().clone();
        self.connection.request(method, params, &headers, ERRAND_TIME).await
    }

    /// Has the server announce changes to `uri`. False if it watches too many already.
    pub(crate) async fn watch(self: &Arc<Self>, uri: &str) -> Result<bool, ClientError> {
        {
            let mut watched = self.watched.lock();
            if let Some((wanted, _)) = watched.get_mut(uri) {
                *wanted = Instant::now();
                return Ok(true);
            } else if watched.len() >= MAX_WATCHED {
                return Ok(false);
            }
        }
        let listener = match self.connection.era {
            Era::Legacy => self.errand("resources/subscribe", json!({"uri": uri})).await.map(|_| None)?,
            Era::Modern => Some(self.listen(Filter { lists: Vec::new(), resources: Some(vec![uri.to_owned()]) }).await),
        };
        let replaced = self.watched.lock().insert(uri.to_owned(), (Instant::now(), listener));
        replaced.and_then(|(_, listener)| listener).inspect(AbortHandle::abort);
        Ok(true)
    }

    pub(crate) async fn forget_unwanted(&self) {
        let unwanted: Vec<_> =
            self.watched.lock().extract_if(|_, (wanted, _)| wanted.elapsed() > UNWANTED_TIME).collect();
        for (uri, (_, listener)) in unwanted {
            match listener {
                Some(listener) => listener.abort(),
                None => drop(self.errand("resources/unsubscribe", json!({"uri": uri})).await),
            }
        }
    }

    /// Returns once the stream is open, so that no later change is missed.
    async fn listen(self: &Arc<Self>, filter: Filter) -> AbortHandle {
        let (opened, is_open) = oneshot::channel();
        let listener = {
            let mut listeners = self.listeners.lock();
            while listeners.try_join_next().is_some() {}
            listeners.spawn(keep_listening(Arc::downgrade(self), filter, opened))
        };
        // Some servers hold a stream's headers back until they have something to say.
        let _ = tokio::time::timeout(REOPEN_PAUSE, is_open).await;
        listener
    }

    async fn take_unsolicited(&self, message: Value) {
        let method = message.get("method").and_then(Value::as_str);
        let is_request = message.get("id").is_some();
        let is_about_call = !self.is_shared && (is_request || method == Some("notifications/message"));
        let caller = self.callers.lock().iter().rfind(|caller| is_about_call && !caller.is_closed()).cloned();
        match (method, caller) {
            (None, _) => {}
            (Some("ping"), _) => self.respond(&message, Ok(json!({}))).await,
            (_, Some(caller)) => drop(caller.try_send(message)),
            _ if is_request => self.respond(&message, Err("a request is passed on only during a call")).await,
            _ => self.hear(message),
        }
    }

    pub(crate) async fn close(&self) {
        self.lose();
        self.listeners.lock().abort_all();
        let headers = self.headers.lock().clone();
        self.connection.close(&headers).await;
    }
}

/// A server's request or notification. Of one with too many values to parse, only a log line's level is kept.
pub(crate) fn parsed(message: &Received) -> Value {
    if let Some(mut whole) = message.json().to_small_value() {
        if let (None, Some(fields)) = (&message.id, whole.as_object_mut()) {
            // A null id does not make a request of a notification.
            fields.shift_remove("id");
        }
        if let Some(token) = whole.pointer_mut("/params/progressToken")
            && let Some(number) = request_number(token)
        {
            *token = number.into();
        }
        return whole;
    }
    match (&message.id, message.method.as_deref()) {
        // With no method that is known, it is refused.
        (Some(id), _) => json!({"id": id, "method": ""}),
        (None, Some(method @ "notifications/message")) => {
            let level = message.json().at(&["params", "level"]).and_then(|level| level.as_text());
            json!({"method": method, "params": {"level": level, "data": "A log line was too large to pass on."}})
        }
        (None, method) => json!({"method": method}),
    }
}

/// It holds the link only while it acts, so that a link that nobody uses can end.
async fn keep_listening(link: Weak<Link>, filter: Filter, opened: oneshot::Sender<()>) {
    let mut opened = Some(opened);
    let mut bookmark = Bookmark::default();
    loop {
        // Taken, so that a server which refuses to resume is next asked for a new stream.
        let resumed = bookmark.last_event.take();
        let Some(opening) = link.upgrade().filter(|link| link.is_alive()).map(|link| {
            let mut headers = link.headers.lock().clone();
            headers.extend(resumed.clone().map(|id| (LAST_EVENT_HEADER, id)));
            link.connection.stream(filter.to_params(), &headers)
        }) else {
            return;
        };
        match opening.await {
            Ok(mut call) if call.status == 200 && call.is_stream() => {
                hear_out(&link, &mut call, &mut opened).await;
                if call.id.is_null() {
                    bookmark = call.bookmark();
                    bookmark.last_event = bookmark.last_event.or(resumed);
                }
                // A change may be announced while no stream is open.
                link.upgrade().inspect(|link| link.doubt_catalogue());
            }
            Ok(_) if resumed.is_some() => {}
            // It has no such stream, so only the periodic check finds a change.
            Ok(call) if matches!(call.status, 200 | 400 | 405) || opened.is_some() && call.status == 404 => return,
            Ok(call) if call.status == 404 => drop(link.upgrade().inspect(|link| link.lose())),
            _ => drop(opened.take()),
        }
        // Each end of the stream costs a check of the catalogue, so a server cannot ask for a shorter pause.
        tokio::time::sleep(bookmark.pause.max(REOPEN_PAUSE)).await;
    }
}

async fn hear_out(link: &Weak<Link>, call: &mut Call, opened: &mut Option<oneshot::Sender<()>>) {
    // The modern era's stream is open once it has been acknowledged.
    opened.take_if(|_| call.id.is_null());
    while let Ok(Some(message)) = call.next_message().await
        && message.method.is_some()
        && let Some(link) = link.upgrade()
    {
        opened.take();
        link.take_unsolicited(parsed(&message)).await;
    }
    opened.take();
}
