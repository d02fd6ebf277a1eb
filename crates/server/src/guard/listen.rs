//! A client's stream of a guarded server's notifications. Each is decided afresh, and carries no content but a URI or
//! a log line (N1–N3).

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use scopewell_catalogue::{Catalogue, Section, digest_of};
use scopewell_policy::Judge;
use scopewell_store::{Event, Outcome};
use serde_json::{Map, Value, json};
use tokio::sync::{broadcast, mpsc};

use super::Request;
use super::client::Client;
use super::link::Link;
use super::methods::MAX_SUBSCRIPTIONS;
use super::results;
use crate::Outgoing;
use crate::mcp::{self, Failure};
use crate::pipeline::{Notifications, Record, Slot};

const TICK: Duration = Duration::from_secs(1);
const BACKLOG: usize = 256;
const LISTS: [(&str, &[Section]); 3] = [
    ("tools", &[Section::Tools]),
    ("prompts", &[Section::Prompts]),
    ("resources", &[Section::Resources, Section::Templates]),
];

struct Listener {
    request: Request,
    sender: mpsc::Sender<String>,
    /// Each list that it follows, with a digest of what the client could last see of it.
    lists: Vec<(&'static str, &'static [Section], String)>,
    connection: Option<(Arc<Link>, broadcast::Receiver<Value>)>,
    /// The catalogue that `lists` was made from.
    live: Option<Arc<Catalogue>>,
}

impl Request {
    pub(super) async fn listen(mut self) -> Outgoing {
        let (sender, messages) = mpsc::channel(BACKLOG);
        let (listener, slot) = match self.open_listener(sender.clone()).await {
            Ok(opened) => opened,
            Err(failure) => return self.reply(Err(failure)),
        };
        let farewell = self.message.id.as_ref().map(mcp::farewell);
        tokio::spawn(async move {
            let failure = tokio::select! {
                () = sender.closed() => return,
                failure = self.lapse(slot) => failure,
                Err(failure) = listener.run() => failure,
            };
            drop(sender);
            self.admitted.node.refuse(failure, self.notice_event("subscriptions/closed")).await;
        });
        Outgoing {
            status: 200,
            stream: Some(Notifications { messages, farewell, ends_in_reply: false }),
            ..Outgoing::default()
        }
    }

    async fn open_listener(&mut self, sender: mpsc::Sender<String>) -> Result<(Listener, Slot), Failure> {
        let (slot, is_modern) = (self.admitted.reserve_stream(), self.is_modern());
        let wanted = self.message.params.get("notifications").cloned().unwrap_or_default();
        let asked = wanted.get("resourceSubscriptions").and_then(Value::as_array).cloned().unwrap_or_default();
        let (no_room, event) = (slot.as_ref().err().cloned(), self.admitted.event.clone());
        let decided = self.decide(event, Record::Always, None, |judge, event| {
            no_room.clone().map_or(Ok(()), Err)?;
            if asked.len() > MAX_SUBSCRIPTIONS {
                return Err(Failure::TooMany("resources are named; name at most 100"));
            } else if is_modern && !wanted.is_object() {
                return Err(Failure::InvalidParams("`notifications` must be an object"));
            }
            let pinned = &judge.pinned.catalogue;
            let readable = asked.iter().filter_map(|uri| Some(judge.read(uri.as_str()?).ok()?.uris.concat()));
            let uris: BTreeSet<_> = readable.filter(|_| pinned.offers("resources/subscribe")).collect();
            event.results = uris.iter().cloned().collect();
            let lists = LISTS.into_iter().filter(|(list, _)| {
                (*list == "tools" && pinned.offers(list) || pinned.offers(&format!("{list}/listChanged")))
                    && (!is_modern || wanted.get(format!("{list}ListChanged")) == Some(&Value::Bool(true)))
            });
            Ok((uris, lists.map(|(list, sections)| (list, sections, view(judge, sections))).collect::<Vec<_>>()))
        });
        let (uris, lists) = decided.await?;
        let mut listener = Listener { request: self.clone(), sender, lists, connection: None, live: None };
        if is_modern {
            let named = listener.lists.iter().map(|(list, ..)| (format!("{list}ListChanged"), Value::Bool(true)));
            let mut agreed: Map<_, _> = named.collect();
            agreed
                .extend(wanted.get("resourceSubscriptions").map(|_| ("resourceSubscriptions".to_owned(), json!(uris))));
            listener.request.client.subscriptions.clone_from(&uris);
            self.client.subscriptions = uris;
            listener.send("notifications/subscriptions/acknowledged", json!({"notifications": agreed}))?;
            // The stream is handed over only once the server is watching. If it is away, it is asked again later.
            let _ = tokio::time::timeout(TICK * 10, listener.catch_up(None)).await;
        }
        Ok((listener, slot?))
    }

    fn notice_event(&self, method: &str) -> Event {
        Event { target: None, ..self.step(method) }
    }

    pub(super) async fn watch(&self, link: &Arc<Link>, uri: &str) -> Result<(), Failure> {
        let has_room = link.watch(uri).await.map_err(|error| self.upstream.links.failure(&error))?;
        if has_room { Ok(()) } else { Err(Failure::TooMany("resources are watched at this server")) }
    }

    fn reload_session(&mut self) -> Result<(), Failure> {
        if let Some(session) = &self.session {
            self.client = Client::stored(&self.admitted.session(&session.id)?.client);
        }
        Ok(())
    }

    /// Completes when the caller's credential, session or access to a subscribed resource has ended.
    async fn lapse(&mut self, mut slot: Slot) -> Failure {
        loop {
            if let Err(failure) =
                self.admitted.await_change(&mut slot, TICK).await.and_then(|()| self.check_subscriptions())
            {
                return failure;
            }
        }
    }

    /// A subscription does not come back with the access that it lost.
    fn check_subscriptions(&mut self) -> Result<(), Failure> {
        self.reload_session()?;
        let uris = self.client.subscriptions.iter();
        let lost = self.peek(None, |judge| Vec::from_iter(uris.filter(|uri| judge.read(uri).is_err())))?;
        if lost.is_empty() {
            return Ok(());
        }
        self.change_session(|client| client.subscriptions.retain(|uri| !lost.contains(&uri)))?;
        Err(Failure::NoSuchResource(Outcome::Denied, String::new()))
    }

    /// Judges by the newest snapshot at hand. Nothing may be sent on this alone.
    fn peek<T>(&self, live: Option<&Catalogue>, look: impl FnOnce(Judge<'_>) -> T) -> Result<T, Failure> {
        let (token, user) = (self.admitted.token(), self.admitted.event.user.as_deref().unwrap_or_default());
        self.upstream.judge(&self.admitted.known_grant()?, token.as_deref(), user, live, |judge| Ok(look(judge)))
    }
}

impl Listener {
    async fn run(mut self) -> Result<(), Failure> {
        let mut heard = None;
        loop {
            self.catch_up(heard.as_ref()).await?;
            heard = tokio::select! {
                () = tokio::time::sleep(TICK) => None,
                Some(heard) = async { Some(self.connection.as_mut()?.1.recv().await) } => {
                    Some(heard.map_err(|_| Failure::TooMany("notifications are unread"))?)
                }
            };
        }
    }

    async fn catch_up(&mut self, heard: Option<&Value>) -> Result<(), Failure> {
        self.request.reload_session()?;
        if !self.request.peek(None, |judge| judge.own_rules().next().is_some())? {
            self.connection = None;
            return self.announce_lists(Arc::default(), "").await;
        }
        let Ok(link) = self.request.connect().await else {
            self.connection = None;
            return Ok(());
        };
        if self.connection.as_ref().is_none_or(|(known, _)| !Arc::ptr_eq(known, &link)) {
            self.connection = Some((Arc::clone(&link), link.notices.subscribe()));
        }
        for uri in &self.request.client.subscriptions {
            let _ = self.request.watch(&link, uri).await;
        }
        let (heard, live) = (heard.unwrap_or(&Value::Null), link.live());
        let method = heard.get("method").and_then(Value::as_str).unwrap_or_default();
        let uri = heard.pointer("/params/uri").and_then(Value::as_str).unwrap_or_default();
        match method {
            "notifications/resources/updated" => {
                let uri =
                    self.request.peek(Some(&live), |judge| judge.read(uri).ok())?.map(|permit| permit.uris.concat());
                if let Some(uri) = uri.filter(|uri| self.request.client.subscriptions.contains(uri)) {
                    self.announce(method, json!({"uri": uri}), &live).await?;
                }
            }
            "notifications/message" if !self.request.is_modern() && self.request.client.wants_log(heard) => {
                self.announce(method, results::notice(heard), &live).await?;
            }
            _ => {}
        }
        self.announce_lists(live, method).await
    }

    /// A change that only others can see is not announced.
    async fn announce_lists(&mut self, live: Arc<Catalogue>, heard: &str) -> Result<(), Failure> {
        let is_same = self.live.replace(Arc::clone(&live)).is_some_and(|known| Arc::ptr_eq(&known, &live));
        let mut changed = Vec::new();
        self.request.peek(Some(&live), |judge| {
            for (list, sections, known) in &mut self.lists {
                let (method, seen) = (format!("notifications/{list}/list_changed"), view(judge, sections));
                if std::mem::replace(known, seen) != *known || is_same && heard == method {
                    changed.push(method);
                }
            }
        })?;
        for method in changed {
            self.announce(&method, json!({}), &live).await?;
        }
        Ok(())
    }

    async fn announce(&mut self, method: &str, params: Value, live: &Catalogue) -> Result<(), Failure> {
        let uri = params.get("uri").and_then(Value::as_str);
        let event = Event { target: uri.map(str::to_owned), ..self.request.notice_event(method) };
        let decided = self.request.decide(event, Record::Always, Some(live), |judge, _| {
            let is_theirs = match uri {
                Some(uri) => judge.read(uri).is_ok(),
                None => method != "notifications/message" || judge.own_rules().next().is_some(),
            };
            if is_theirs { Ok(()) } else { Err(Failure::NoSuchResource(Outcome::Denied, String::new())) }
        });
        decided.await?;
        self.send(method, params)
    }

    fn send(&self, method: &str, params: Value) -> Result<(), Failure> {
        let message = mcp::notification(method, params, self.request.message.id.as_ref());
        self.sender.try_send(message).map_err(|_| Failure::TooMany("notifications are unread"))
    }
}

fn view(judge: Judge<'_>, sections: &[Section]) -> String {
    digest_of(&sections.iter().flat_map(|section| judge.list(*section)).cloned().collect())
}
