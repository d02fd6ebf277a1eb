//! One open stream. Each notification is decided afresh and committed to the ledger, like any reply.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use scopewell_scope::{Grant, PageUri};
use scopewell_store::{Committed, Event, Fingerprint, Session, Snapshot};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::task::block_in_place;

use super::streams::Slot;
use super::{Node, Subject};
use crate::docs::{self, Change, Interests};
use crate::mcp::{self, Failure};

/// More than one publish can cause. A client that is further behind is dropped.
const BACKLOG: usize = 256;
/// A token is checked again twice in the time for which it is trusted, but not more often than this.
const SHORTEST_RECHECK: Duration = Duration::from_millis(500);
const LONGEST_SLEEP: Duration = Duration::from_hours(1);

#[derive(Debug)]
pub(crate) struct Notifications {
    pub(crate) messages: mpsc::Receiver<String>,
    /// What tells a client of the modern era that the stream has ended.
    pub(crate) farewell: Option<String>,
}

pub(super) struct Stream {
    pub(super) node: Arc<Node>,
    pub(super) subject: Subject,
    /// The request that opened it.
    pub(super) event: Event,
    /// It has one of these two, by its era.
    pub(super) request_id: Option<Value>,
    pub(super) session: Option<Session>,
    pub(super) interests: Interests,
    pub(super) slot: Slot,
    /// What the reader was last told about.
    pub(super) known: (Arc<Snapshot>, Grant),
}

impl Stream {
    pub(super) fn open(mut self, acknowledgement: Value) -> Notifications {
        let (sender, messages) = mpsc::channel(BACKLOG);
        let id = self.request_id.as_ref();
        if id.is_some() {
            let _ = sender.try_send(mcp::notification("notifications/subscriptions/acknowledged", acknowledgement, id));
        }
        let farewell = id.map(mcp::farewell);
        tokio::spawn(async move {
            let ended = self.run(&sender).await;
            drop(sender);
            if let Err(failure) = ended {
                let mut event = self.event_for("subscriptions/closed");
                failure.record_in(&mut event);
                let _turn = self.node.streams.turns.acquire().await;
                self.node.refuse(failure, event).await;
            }
        });
        Notifications { messages, farewell }
    }

    /// Ends well when the client leaves.
    async fn run(&mut self, sender: &mpsc::Sender<String>) -> Result<(), Failure> {
        let mut snapshot = Arc::clone(&self.known.0);
        loop {
            self.announce(snapshot, sender).await?;
            let token = if let Subject::Token { token, .. } = &self.subject { Some(Arc::clone(token)) } else { None };
            let left = self
                .subject
                .expires(&self.known.0)
                .map(|expires| expires.duration_since(Timestamp::now()).try_into().unwrap_or_default());
            let pause = left
                .unwrap_or(LONGEST_SLEEP)
                .min(token.as_ref().map_or(LONGEST_SLEEP, |token| SHORTEST_RECHECK.max(token.trusted_for / 2)));
            snapshot = tokio::select! {
                () = sender.closed() => return Ok(()),
                () = tokio::time::sleep(pause) => Arc::clone(&self.known.0),
                _ = self.slot.pulse.changed() => self.slot.pulse.borrow_and_update().clone().ok_or(Failure::Unavailable)?.1,
            };
            if let Some(token) = token {
                let token = self.node.issuers.identify_again(&token).await?;
                self.subject = Subject::Token { token, fitness: Ok(()) };
            }
        }
    }

    async fn announce(&mut self, mut snapshot: Arc<Snapshot>, sender: &mpsc::Sender<String>) -> Result<(), Failure> {
        let node = Arc::clone(&self.node);
        if snapshot.epoch.is_before(&self.known.0.epoch) {
            snapshot = Arc::clone(&self.known.0);
        }
        // Before waiting for a turn, so that a stream whose credential has lapsed closes at once.
        node.directory.grant(&self.subject, &snapshot)?;
        let _turn = node.streams.turns.acquire().await;
        'deciding: loop {
            let grant = node.directory.grant(&self.subject, &snapshot)?.into_owned();
            if let Some(session) = &self.session {
                self.interests.pages = node.session(&self.subject, &session.id)?.subscriptions;
            }
            let mut scratch = self.event.clone();
            let changes = docs::changes(
                &mut node.reading(&grant, &snapshot, &mut scratch),
                &self.interests,
                (&self.known.0.library, &self.known.1),
            )?;
            for change in changes {
                let (method, page) = match change {
                    Change::Lost(pages) => {
                        return self.forget(&pages).and(Err(Failure::NoSuchPage(scopewell_store::Outcome::Denied)));
                    }
                    Change::Page(uri, fingerprint) => ("notifications/resources/updated", Some((uri, fingerprint))),
                    Change::List => ("notifications/resources/list_changed", None),
                };
                let uri = page.as_ref().map(|(uri, _)| uri);
                let event = Event {
                    target: uri.map(PageUri::to_string),
                    project: uri.map(|uri| uri.project.to_string()),
                    ..self.event_for(method)
                };
                if node
                    .ledger
                    .commit(Some(event), Some(snapshot.epoch.clone()))
                    .await
                    .map_err(|_| Failure::Unavailable)?
                    == Committed::Stale
                {
                    snapshot = node.directory.snapshot(self.subject.tenant(), Some(&snapshot))?;
                    continue 'deciding;
                }
                let message = mcp::notification(
                    method,
                    uri.map_or(json!({}), |uri| json!({"uri": uri})),
                    self.request_id.as_ref(),
                );
                if page.map_or(Ok(true), |(uri, fingerprint)| self.claim(uri, fingerprint))? {
                    sender.try_send(message).map_err(|_| Failure::TooMany("notifications are unread"))?;
                }
            }
            self.known = (snapshot, grant);
            return Ok(());
        }
    }

    fn claim(&mut self, uri: PageUri, fingerprint: Fingerprint) -> Result<bool, Failure> {
        let Some(session) = &self.session else { return Ok(self.interests.pages.insert(uri, fingerprint).is_some()) };
        block_in_place(|| self.node.store.claim_change(session, &uri, fingerprint)).map_err(Failure::internal)
    }

    /// A subscription does not come back with the access that it lost.
    fn forget(&self, pages: &[PageUri]) -> Result<(), Failure> {
        let Some(session) = &self.session else { return Ok(()) };
        block_in_place(|| pages.iter().try_for_each(|uri| self.node.store.unsubscribe(session, uri)))
            .map_err(Failure::internal)
    }

    fn event_for(&self, method: &str) -> Event {
        let Event { tenant, session, user, client, credential, .. } = self.event.clone();
        Event { session, user, client, credential, ..Event::begin(tenant, method) }
    }
}
