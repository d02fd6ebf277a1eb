//! What a request changes besides the log. It is done only once the request is in the ledger.

use std::sync::Arc;

use scopewell_scope::PageUri;
use scopewell_store::{Fingerprint, Session};
use tokio::task::block_in_place;

use super::stream::Stream;
use super::streams::Slot;
use super::{Decided, Node, Outgoing, Subject};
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
        self: &Arc<Self>,
        decided: Decided,
        subject: Subject,
        message: &Message,
        session: Option<Session>,
        slot: Option<Slot>,
    ) -> Outgoing {
        let Decided { result, effect, event, snapshot, grant } = decided;
        let mut begun_session = None;
        let done = match (effect, session, slot) {
            (Some(Effect::Listen(interests)), session, Some(slot)) => {
                let stream = Stream {
                    node: Arc::clone(self),
                    request_id: message.id.clone(),
                    subject,
                    event,
                    session,
                    interests,
                    slot,
                    known: (snapshot, grant),
                };
                return Outgoing { status: 200, stream: Some(stream.open(result)), ..Outgoing::default() };
            }
            (Some(Effect::BeginSession(session)), ..) => {
                block_in_place(|| self.store.begin_session(&session)).map(|()| begun_session = Some(session.id))
            }
            (Some(Effect::EndSession), Some(session), _) => block_in_place(|| self.store.end_session(&session)),
            (Some(Effect::Subscribe(uri, fingerprint)), Some(session), _) => {
                block_in_place(|| self.store.subscribe(&session, &uri, fingerprint))
            }
            (Some(Effect::Unsubscribe(uri)), Some(session), _) => {
                block_in_place(|| self.store.unsubscribe(&session, &uri))
            }
            _ => Ok(()),
        };
        Outgoing { begun_session, ..message.reply(done.map(|()| result).map_err(Failure::internal)) }
    }
}
