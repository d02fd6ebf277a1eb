//! The messages that answer one request, as they arrive.

use std::time::Duration;

use scopewell_egress::http::{HeaderMap, Method};
use serde_json::Value;

use crate::body::Body;
use crate::resumption::Resumption;
use crate::routes::Route;
use crate::{Bookmark, ClientError, Endpoint, Received};

/// A request that has been sent.
pub struct Call {
    /// 200 on stdio.
    pub status: u16,
    pub headers: HeaderMap,
    pub id: Value,
    pub(crate) source: Source,
}

pub(crate) enum Source {
    Http(Box<Body>),
    Routed(Route),
}

/// A call's end.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    /// The JSON-RPC response, or the text of a body that is not JSON, or null.
    pub message: Value,
}

impl Endpoint {
    /// Sends these very bytes.
    pub async fn send(&self, method: Method, headers: HeaderMap, body: Vec<u8>) -> Result<Call, ClientError> {
        let reply = self.reply(method, headers, body).await?;
        let (status, headers) = (reply.status.as_u16(), reply.headers.clone());
        Ok(Call { status, headers, id: Value::Null, source: Source::Http(Box::new(Body::new(reply, self.max_bytes))) })
    }
}

impl Call {
    pub(crate) fn routed(id: Value, route: Route) -> Self {
        Self { status: 200, headers: HeaderMap::new(), id, source: Source::Routed(route) }
    }

    /// If its stream is closed before the response, it is picked up again.
    pub(crate) fn resume_by(&mut self, way: Resumption) {
        if let Source::Http(body) = &mut self.source
            && let Body::Stream { resumption, .. } = &mut **body
        {
            *resumption = Some(Box::new(way));
        }
    }

    /// How far its stream has been read.
    pub fn bookmark(&self) -> Bookmark {
        match &self.source {
            Source::Http(body) if let Body::Stream { events, .. } = &**body => events.bookmark.clone(),
            _ => Bookmark::default(),
        }
    }

    /// The next notification, request or response. It is safe to cancel.
    pub async fn next(&mut self) -> Result<Option<Value>, ClientError> {
        self.next_message().await?.as_ref().map(parsed).transpose()
    }

    /// The same, not parsed.
    pub async fn next_message(&mut self) -> Result<Option<Received>, ClientError> {
        match &mut self.source {
            Source::Http(body) => body.next(&self.id).await,
            Source::Routed(route) => route.messages.recv().await.transpose(),
        }
    }

    pub fn is_stream(&self) -> bool {
        !matches!(&self.source, Source::Http(body) if matches!(**body, Body::Whole { .. }))
    }

    /// Waits for the response, and drops what comes before it.
    pub async fn answer(mut self, within: Duration) -> Result<Answer, ClientError> {
        let response = async {
            loop {
                match self.next_message().await? {
                    Some(message) if message.method.is_some() => {}
                    Some(message) => return parsed(&message),
                    None => return Ok(Value::Null),
                }
            }
        };
        let message =
            tokio::time::timeout(within, response).await.map_err(|_| ClientError::TooSlow(within.as_secs()))??;
        Ok(Answer { status: self.status, headers: self.headers, message })
    }
}

fn parsed(message: &Received) -> Result<Value, ClientError> {
    message.json().to_value().ok_or_else(|| ClientError::Protocol("a message of its cannot be read".to_owned()))
}

impl Answer {
    pub fn result(&self) -> Option<&Value> {
        self.message.get("result")
    }

    pub fn error_code(&self) -> Option<i64> {
        self.message.pointer("/error/code")?.as_i64()
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
    }

    pub fn into_result(mut self, method: &str) -> Result<Value, ClientError> {
        match (self.message.get_mut("result").map(Value::take), self.status, self.error_code()) {
            (Some(result), ..) => Ok(result),
            (_, 401 | 403, _) => Err(ClientError::Unauthorized(self.status)),
            (_, 300..=399, _) if !self.header("location").is_empty() => {
                // Its query may hold a secret.
                let place = self.header("location").split(['?', '#']).next().unwrap_or_default();
                Err(ClientError::Protocol(format!("it redirects {method} to {place:.200}")))
            }
            (_, _, Some(code)) => Err(ClientError::Protocol(format!("{method} failed with the error {code}"))),
            (_, status, None) => {
                Err(ClientError::Protocol(format!("the answer to {method} is not MCP (status {status})")))
            }
        }
    }
}
