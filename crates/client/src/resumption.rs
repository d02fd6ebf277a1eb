//! Picking a call's stream up again where it was closed. The request itself is never sent again.

use std::pin::Pin;

use parking_lot::Mutex;
use scopewell_egress::http::{HeaderMap, HeaderName, Method};

use crate::events::{Bookmark, Events};
use crate::{ClientError, Endpoint};

/// It names the last event that a client has of a stream.
pub const LAST_EVENT_HEADER: HeaderName = HeaderName::from_static("last-event-id");
/// In a row. A server that accepts each one may close it again for as long as the call has time.
const MAX_ATTEMPTS: usize = 5;

type Reopening = Pin<Box<dyn Future<Output = Result<Events, ClientError>> + Send>>;

pub(crate) struct Resumption {
    endpoint: Endpoint,
    headers: HeaderMap,
    /// Kept here so that its pause goes on when a wait for it is given up. The lock only lets a call be shared.
    reopening: Mutex<Option<Reopening>>,
    pub(crate) was_used: bool,
}

impl Resumption {
    /// `headers` are those of the request.
    pub(crate) fn new(endpoint: Endpoint, headers: HeaderMap) -> Self {
        Self { endpoint, headers, reopening: Mutex::default(), was_used: false }
    }

    pub(crate) fn is_under_way(&mut self) -> bool {
        self.reopening.get_mut().is_some()
    }

    /// The rest of the stream. It is safe to cancel.
    pub(crate) async fn resume(&mut self, bookmark: &Bookmark) -> Result<Events, ClientError> {
        let reopening = self.reopening.get_mut();
        let begin = || Box::pin(reopen(self.endpoint.clone(), self.headers.clone(), bookmark.clone())) as Reopening;
        let events = reopening.get_or_insert_with(begin).await;
        *reopening = None;
        self.was_used = true;
        events
    }
}

async fn reopen(endpoint: Endpoint, mut headers: HeaderMap, bookmark: Bookmark) -> Result<Events, ClientError> {
    headers.extend(bookmark.last_event.clone().map(|id| (LAST_EVENT_HEADER, id)));
    let mut cause = String::new();
    for _ in 0..MAX_ATTEMPTS {
        tokio::time::sleep(bookmark.pause).await;
        match endpoint.reply(Method::GET, headers.clone(), Vec::new()).await {
            Ok(reply) if reply.status == 200 && Endpoint::is_stream(&reply) => {
                return Ok(Events::new(reply, bookmark, endpoint.max_bytes));
            }
            Ok(reply) => {
                cause = format!("status {}", reply.status.as_u16());
                // 409 says that the server has not yet noticed that the earlier connection is gone.
                if !matches!(reply.status.as_u16(), 409 | 429 | 500..) {
                    break;
                }
            }
            Err(error) => cause = error.to_string(),
        }
    }
    Err(ClientError::Protocol(format!("it closed a stream before its answer, and did not resume it ({cause})")))
}
