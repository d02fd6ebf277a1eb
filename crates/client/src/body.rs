//! The messages in an HTTP reply.

use scopewell_egress::Reply;
use serde_json::Value;

use crate::events::{Bookmark, Events};
use crate::received::{Unreadable, gather};
use crate::resumption::Resumption;
use crate::{ClientError, Endpoint, Received};

pub(crate) enum Body {
    Whole { reply: Reply, gathered: Vec<u8>, max_bytes: usize },
    Stream { events: Events, resumption: Option<Box<Resumption>> },
}

impl Body {
    pub(crate) fn new(reply: Reply, max_bytes: usize) -> Self {
        if Endpoint::is_stream(&reply) {
            Self::Stream { events: Events::new(reply, Bookmark::default(), max_bytes), resumption: None }
        } else {
            Self::Whole { reply, gathered: Vec::new(), max_bytes }
        }
    }

    /// `id` is the request's. It is safe to cancel.
    pub(crate) async fn next(&mut self, id: &Value) -> Result<Option<Received>, ClientError> {
        match self {
            Self::Whole { reply, gathered, max_bytes } => whole(reply, gathered, *max_bytes).await,
            Self::Stream { events, resumption } => {
                let message = next_resuming(events, resumption.as_deref_mut(), id).await?;
                if message.as_ref().is_some_and(|message| message.method.is_none()) {
                    *resumption = None;
                }
                Ok(message)
            }
        }
    }
}

async fn whole(reply: &mut Reply, gathered: &mut Vec<u8>, max_bytes: usize) -> Result<Option<Received>, ClientError> {
    while let Some(chunk) = reply.chunk().await? {
        if gathered.len() + chunk.len() > max_bytes {
            return Err(ClientError::TooLarge(max_bytes));
        }
        gather(gathered, &chunk, max_bytes);
    }
    if gathered.is_empty() {
        return Ok(None);
    }
    Ok(Some(Received::parse(std::mem::take(gathered)).unwrap_or_else(Unreadable::into_text)))
}

async fn next_resuming(
    events: &mut Events,
    resumption: Option<&mut Resumption>,
    id: &Value,
) -> Result<Option<Received>, ClientError> {
    let Some(resumption) = resumption else { return next_in(events, None).await };
    loop {
        if !resumption.is_under_way() {
            // Some servers replay the events of other streams too, and so the answers to other calls.
            match next_in(events, id.as_u64().filter(|_| resumption.was_used)).await {
                Ok(None) | Err(ClientError::Egress(_)) if events.bookmark.last_event.is_some() => {}
                next => return next,
            }
        }
        *events = resumption.resume(&events.bookmark).await?;
    }
}

/// It passes over events that are not JSON-RPC, and with `only` the responses to any other request.
async fn next_in(events: &mut Events, only: Option<u64>) -> Result<Option<Received>, ClientError> {
    let is_wanted = |answered: Option<u64>| only.is_none() || answered == only;
    while let Some(event) = events.next().await? {
        // A server of the HTTP+SSE transport has taken the request for the opening of its stream.
        if event.is_endpoint {
            break;
        }
        match Received::parse(event.data) {
            Ok(message) if message.method.is_some() => return Ok(Some(message)),
            Ok(message) if message.is_response() && is_wanted(message.answered()) => return Ok(Some(message)),
            Err(text) if text.answered().is_some_and(|answered| is_wanted(Some(answered))) => {
                return Err(Unreadable::error());
            }
            _ => {}
        }
    }
    Ok(None)
}
