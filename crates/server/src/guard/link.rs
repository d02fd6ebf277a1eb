//! One connection to an upstream: what it offers now, and what it says of its own accord.

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use scopewell_catalogue::Catalogue;
use scopewell_client::{Call, ClientError, Connection, Era, HeaderMap, Target};
use serde_json::{Value, json};
use tokio::sync::{broadcast, mpsc, oneshot};
use tokio::task::{AbortHandle, JoinSet};

use crate::config::UpstreamConfig;

const ERRAND_TIME: Duration = Duration::from_secs(10);
const REOPEN_PAUSE: Duration = Duration::from_secs(1);
/// An open stream wants its resources again every second.
const UNWANTED_TIME: Duration = Duration::from_mins(5);
const MAX_WATCHED: usize = 1000;
const BACKLOG: usize = 256;

pub(super) struct Link {
    pub(super) connection: Connection,
    pub(super) offered: BTreeSet<String>,
    /// Whatever it says that answers no request could be about any of its users.
    pub(super) is_shared: bool,
    /// The newest credential, for what no request causes.
    pub(super) headers: Mutex<HeaderMap>,
    pub(super) notices: broadcast::Sender<Value>,
    /// With the time at which its capture began, unless the server has announced a change since.
    live: Mutex<(Arc<Catalogue>, Option<Instant>)>,
    is_lost: AtomicBool,
    /// The calls in flight, oldest first.
    callers: Mutex<Vec<mpsc::Sender<Value>>>,
    watched: Mutex<HashMap<String, (Instant, Option<AbortHandle>)>>,
    listeners: Mutex<JoinSet<()>>,
    changes_heard: Mutex<u64>,
}

impl Link {
    /// It offers the client capabilities that the catalogue was pinned with, since a server may list more for others.
    pub(super) async fn open(
        target: &Target,
        config: &UpstreamConfig,
        offered: &BTreeSet<String>,
        headers: &HeaderMap,
    ) -> Result<Arc<Self>, ClientError> {
        let allowed = config.questions().offered();
        let capabilities = offered.iter().map(|name| (name.clone(), allowed.get(name).cloned().unwrap_or(json!({}))));
        let link = Arc::new(Self {
            connection: Connection::open(target, capabilities.collect(), headers).await?,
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
        });
        let lists =
            ["tools", "prompts", "resources"].into_iter().filter(|list| link.offers(&format!("{list}/listChanged")));
        let filter = Value::from_iter(lists.map(|list| (format!("{list}ListChanged"), true)));
        if link.connection.era == Era::Legacy || filter != json!({}) {
            link.listen(filter).await;
        }
        if link.connection.era == Era::Legacy && link.offers("logging") && !link.is_shared {
            // Each client's own level is applied here.
            link.errand("logging/setLevel", json!({"level": "debug"})).await?;
        }
        Ok(link)
    }

    fn offers(&self, capability: &str) -> bool {
        self.connection.hello.pointer(&format!("/capabilities/{capability}")).is_some_and(|offered| offered != false)
    }

    pub(super) fn is_alive(&self) -> bool {
        self.connection.is_alive() && !self.is_lost.load(Ordering::Relaxed)
    }

    /// The next request gets a new connection.
    pub(super) fn lose(&self) {
        self.is_lost.store(true, Ordering::Relaxed);
    }

    pub(super) fn live(&self) -> Arc<Catalogue> {
        Arc::clone(&self.live.lock().0)
    }

    pub(super) fn was_checked_within(&self, period: Duration) -> bool {
        self.is_alive() && self.live.lock().1.is_some_and(|checked| checked.elapsed() < period)
    }

    /// The catalogue stays the same allocation while it stays the same.
    pub(super) async fn check(&self, headers: &HeaderMap) -> Result<(), ClientError> {
        let (began, heard) = (Instant::now(), *self.changes_heard.lock());
        let found = Catalogue::capture(&self.connection, self.offered.clone(), headers).await?;
        let known = self.live();
        let found = if found.digest() == known.digest() { known } else { Arc::new(found) };
        let heard_now = self.changes_heard.lock();
        *self.live.lock() = (found, (*heard_now == heard).then_some(began));
        Ok(())
    }

    /// Whether even a listing is refused, with the headers of the last call.
    pub(super) async fn is_turned_away(&self) -> bool {
        let headers = self.headers.lock().clone();
        let checked = tokio::time::timeout(ERRAND_TIME, self.check(&headers)).await;
        checked.is_ok_and(|checked| checked.is_err_and(|error| !matches!(error, ClientError::TooSlow(_))))
    }

    /// Questions and log lines that name no request go to the newest call that holds one of these.
    pub(super) fn join_callers(&self) -> mpsc::Receiver<Value> {
        let (sender, strays) = mpsc::channel(BACKLOG);
        let mut callers = self.callers.lock();
        callers.retain(|caller| !caller.is_closed());
        callers.push(sender);
        strays
    }

    /// Takes a notification that is about no call.
    pub(super) fn hear(&self, message: Value) {
        let method = message.get("method").and_then(Value::as_str).unwrap_or_default();
        if method.ends_with("/list_changed") {
            self.doubt_catalogue();
        }
        if method != "notifications/message" || !self.is_shared {
            let _ = self.notices.send(message);
        }
    }

    pub(super) fn doubt_catalogue(&self) {
        let mut heard = self.changes_heard.lock();
        *heard += 1;
        self.live.lock().1 = None;
    }

    /// Answers a request of the server's.
    pub(super) async fn respond(&self, request: &Value, answer: Result<Value, &str>) {
        let id = request.get("id");
        self.tell(&match answer {
            Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
            Err(reason) => json!({"jsonrpc": "2.0", "id": id, "error": {"code": -1, "message": reason}}),
        })
        .await;
    }

    pub(super) async fn tell(&self, message: &Value) {
        let headers = self.headers.lock().clone();
        let _ = tokio::time::timeout(ERRAND_TIME, self.connection.tell(message, &headers)).await;
    }

    async fn errand(&self, method: &str, params: Value) -> Result<(), ClientError> {
        let headers = self.headers.lock().clone();
        self.connection.request(method, params, &headers, ERRAND_TIME).await.map(drop)
    }

    /// Has the server announce changes to `uri`. False if it watches too many already.
    pub(super) async fn watch(self: &Arc<Self>, uri: &str) -> Result<bool, ClientError> {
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
            Era::Legacy => self.errand("resources/subscribe", json!({"uri": uri})).await.map(|()| None)?,
            Era::Modern => Some(self.listen(json!({"resourceSubscriptions": [uri]})).await),
        };
        let replaced = self.watched.lock().insert(uri.to_owned(), (Instant::now(), listener));
        replaced.and_then(|(_, listener)| listener).inspect(AbortHandle::abort);
        Ok(true)
    }

    pub(super) async fn forget_unwanted(&self) {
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
    async fn listen(self: &Arc<Self>, filter: Value) -> AbortHandle {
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
        let (method, is_request) = (message.get("method").and_then(Value::as_str), message.get("id").is_some());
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

    pub(super) async fn close(&self) {
        self.lose();
        self.listeners.lock().abort_all();
        let headers = self.headers.lock().clone();
        self.connection.close(&headers).await;
    }
}

/// It holds the link only while it acts, so that a link that nobody uses can end.
async fn keep_listening(link: Weak<Link>, filter: Value, opened: oneshot::Sender<()>) {
    let mut opened = Some(opened);
    loop {
        let Some(opening) = link.upgrade().filter(|link| link.is_alive()).map(|link| {
            let headers = link.headers.lock().clone();
            link.connection.stream(json!({"notifications": filter}), &headers)
        }) else {
            return;
        };
        match opening.await {
            Ok(call) if call.status == 200 && call.is_stream() => {
                hear_out(&link, call, &mut opened).await;
                // A change may be announced while no stream is open.
                link.upgrade().inspect(|link| link.doubt_catalogue());
            }
            // It has no such stream, so only the periodic check finds a change.
            Ok(call) if matches!(call.status, 200 | 400 | 405) || opened.is_some() && call.status == 404 => return,
            Ok(call) if call.status == 404 => drop(link.upgrade().inspect(|link| link.lose())),
            _ => drop(opened.take()),
        }
        tokio::time::sleep(REOPEN_PAUSE).await;
    }
}

async fn hear_out(link: &Weak<Link>, mut call: Call, opened: &mut Option<oneshot::Sender<()>>) {
    // The modern era's stream is open once it has been acknowledged.
    opened.take_if(|_| call.id.is_null());
    while let Ok(Some(message)) = call.next().await
        && message.get("method").is_some()
        && let Some(link) = link.upgrade()
    {
        opened.take();
        link.take_unsolicited(message).await;
    }
    opened.take();
}
