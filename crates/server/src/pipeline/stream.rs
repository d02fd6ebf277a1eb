//! One open stream. Each notification is decided afresh and committed to the ledger, like any reply.

use std::sync::Arc;
use std::time::Duration;

use scopewell_scope::{Grant, PageUri};
use scopewell_store::{Committed, Event, Fingerprint, Session, Snapshot};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::task::block_in_place;

use super::Admitted;
use super::streams::Slot;
use crate::docs::{self, Change, Interests};
use crate::mcp::{self, Failure};

/// More than one publish can cause. A client that is further behind is dropped.
const BACKLOG: usize = 256;
const LONGEST_SLEEP: Duration = Duration::from_hours(1);

#[derive(Debug)]
pub(crate) struct Notifications {
    pub(crate) messages: mpsc::Receiver<String>,
    /// What tells a client of the modern era that the stream has ended.
    pub(crate) farewell: Option<String>,
    /// It belongs to one call, and is not a subscription.
    pub(crate) ends_in_reply: bool,
}

pub(super) struct Stream {
    /// The request that opened it.
    pub(super) admitted: Admitted,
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
                Box::pin(self.record_end(failure)).await;
            }
        });
        Notifications { messages, farewell, ends_in_reply: false }
    }

    async fn record_end(&self, failure: Failure) {
        let mut event = self.event_for("subscriptions/closed");
        failure.record_in(&mut event);
        let _turn = self.admitted.node.streams.turns.acquire().await;
        self.admitted.node.refuse(failure, event).await;
    }

    /// Ends well when the client leaves.
    async fn run(&mut self, sender: &mpsc::Sender<String>) -> Result<(), Failure> {
        loop {
            let (node, (known, _)) = (Arc::clone(&self.admitted.node), &self.known);
            let snapshot = Arc::clone(if self.admitted.snapshot.epoch.is_before(&known.epoch) {
                known
            } else {
                &self.admitted.snapshot
            });
            // Before waiting for a turn, so that a stream whose credential has lapsed closes at once.
            node.directory.grant(&self.admitted.subject, &snapshot)?;
            let turn = node.streams.turns.acquire().await;
            // Boxed, so that a stream that waits does not carry room for this.
            Box::pin(self.announce(snapshot, sender)).await?;
            drop(turn);
            tokio::select! {
                () = sender.closed() => return Ok(()),
                changed = self.admitted.await_change(&mut self.slot, LONGEST_SLEEP) => changed?,
            }
        }
    }

    async fn announce(&mut self, mut snapshot: Arc<Snapshot>, sender: &mpsc::Sender<String>) -> Result<(), Failure> {
        let node = Arc::clone(&self.admitted.node);

        'deciding: loop {
            let grant = node.directory.grant(&self.admitted.subject, &snapshot)?.into_owned();
            if let Some(session) = &self.session {
                self.interests.pages = self.admitted.session(&session.id)?.subscriptions;
            }
            let mut scratch = self.admitted.event.clone();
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
                    snapshot = node.directory.snapshot(self.admitted.subject.tenant(), Some(&snapshot))?;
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
        block_in_place(|| self.admitted.node.store.claim_change(session, &uri, fingerprint)).map_err(Failure::internal)
    }

    /// A subscription does not come back with the access that it lost.
    fn forget(&self, pages: &[PageUri]) -> Result<(), Failure> {
        let Some(session) = &self.session else { return Ok(()) };
        block_in_place(|| pages.iter().try_for_each(|uri| self.admitted.node.store.unsubscribe(session, uri)))
            .map_err(Failure::internal)
    }

    fn event_for(&self, method: &str) -> Event {
        let Event { tenant, session, user, client, credential, .. } = self.admitted.event.clone();
        Event { session, user, client, credential, ..Event::begin(tenant, method) }
    }
}
