//! The HTTP+SSE transport of revision 2024-11-05: one stream brings all that the server says, and names where to post.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use scopewell_egress::http::{HeaderMap, HeaderValue, Method, header};
use tokio::task::AbortHandle;

use crate::body::Body;
use crate::call::Source;
use crate::events::Events;
use crate::http::EVENT_STREAM;
use crate::routes::Routes;
use crate::{Answer, Call, ClientError, Endpoint};

const PING_TIME: Duration = Duration::from_secs(8);

/// The stream is the session, and both end when this is dropped.
pub(crate) struct SseSession {
    pub(crate) inbox: Inbox,
    pub(crate) routes: Routes,
    reader: AbortHandle,
}

/// Where the server takes messages.
#[derive(Clone)]
pub(crate) struct Inbox {
    endpoint: Endpoint,
    /// With the newest credential, for answering a ping.
    last_headers: Arc<Mutex<HeaderMap>>,
}

impl SseSession {
    /// The inner error is the server's answer, if that is not such a stream. The caller limits the time.
    pub(crate) async fn open(endpoint: &Endpoint, headers: &HeaderMap) -> Result<Result<Self, Answer>, ClientError> {
        let mut accepting = headers.clone();
        accepting.insert(header::ACCEPT, HeaderValue::from_static(EVENT_STREAM));
        let call = endpoint.send(Method::GET, accepting, Vec::new()).await?;
        let answer = Answer { status: call.status, headers: call.headers, ..Answer::default() };
        let (200, Source::Http(body)) = (call.status, call.source) else { return Ok(Err(answer)) };
        let Body::Stream { mut events, .. } = *body else { return Ok(Err(answer)) };
        let place = loop {
            match events.next().await? {
                Some(event) if event.is_endpoint => break event.data,
                Some(_) => {}
                None => return Ok(Err(answer)),
            }
        };
        let endpoint = endpoint.moved_to(&place)?.following_redirects();
        let inbox = Inbox { endpoint, last_headers: Arc::new(Mutex::new(headers.clone())) };
        let routes = Routes::default();
        let reader = tokio::spawn(read(events, routes.clone(), inbox.clone())).abort_handle();
        Ok(Ok(Self { inbox, routes, reader }))
    }

    pub(crate) fn close(&self) {
        self.reader.abort();
        self.routes.end(ended());
    }
}

impl Inbox {
    pub(crate) async fn post(&self, headers: HeaderMap, message: Vec<u8>) -> Result<Call, ClientError> {
        self.last_headers.lock().clone_from(&headers);
        self.endpoint.send(Method::POST, headers, message).await
    }
}

async fn read(mut events: Events, routes: Routes, inbox: Inbox) {
    let end = loop {
        match events.next().await {
            Ok(Some(event)) => {
                if let Some(answer) = routes.deliver(event.data).await {
                    let headers = inbox.last_headers.lock().clone();
                    let _ = tokio::time::timeout(PING_TIME, inbox.post(headers, answer.to_string().into())).await;
                }
            }
            Ok(None) => break ended(),
            Err(error) => break error,
        }
    };
    routes.end(end);
}

pub(crate) fn ended() -> ClientError {
    ClientError::Protocol("its SSE stream has ended".to_owned())
}

impl Drop for SseSession {
    fn drop(&mut self) {
        self.close();
    }
}
