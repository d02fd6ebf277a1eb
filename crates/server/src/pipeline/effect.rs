//! What a request changes besides the log. It is done only once the request is in the ledger.

use std::sync::Arc;

use scopewell_scope::{Grant, PageUri};
use scopewell_store::{Fingerprint, Session};
use serde_json::Value;
use tokio::task::block_in_place;

use super::stream::Stream;
use super::streams::Slot;
use super::{Admitted, Node, Outgoing};
use crate::docs::Interests;
use crate::mcp::{Failure, Message};

pub(crate) enum Effect {
    BeginSession(Session),
    EndSession,
    Subscribe(PageUri, Fingerprint),
    Unsubscribe(PageUri),
    Listen(Interests),
}

impl Node {
    pub(super) fn carry_out(
        &self,
        admitted: Admitted,
        message: &Message,
        result: Value,
        (effect, grant): (Effect, Grant),
        session: Option<Session>,
        slot: Option<Slot>,
    ) -> Outgoing {
        let mut begun_session = None;
        let done = match (effect, session, slot) {
            (Effect::Listen(interests), session, Some(slot)) => {
                let known = (Arc::clone(&admitted.snapshot), grant);
                let stream = Stream { admitted, request_id: message.id.clone(), session, interests, slot, known };
                return Outgoing { status: 200, stream: Some(stream.open(result)), ..Outgoing::default() };
            }
            (Effect::BeginSession(session), ..) => {
                block_in_place(|| self.store.begin_session(&session)).map(|()| begun_session = Some(session.id))
            }
            (Effect::EndSession, Some(session), _) => block_in_place(|| self.store.end_session(&session)),
            (Effect::Subscribe(uri, fingerprint), Some(session), _) => {
                block_in_place(|| self.store.subscribe(&session, &uri, fingerprint))
            }
            (Effect::Unsubscribe(uri), Some(session), _) => block_in_place(|| self.store.unsubscribe(&session, &uri)),
            _ => Ok(()),
        };
        Outgoing { begun_session, ..message.reply(done.map(|()| result).map_err(Failure::internal)) }
    }
}
