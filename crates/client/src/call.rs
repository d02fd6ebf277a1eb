//! The messages that answer one request, as they arrive.

use std::time::Duration;

use scopewell_egress::Reply;
use scopewell_egress::http::HeaderMap;
use serde_json::Value;

use crate::ClientError;
use crate::child::Route;

pub struct Call {
    /// 200 on stdio.
    pub status: u16,
    pub headers: HeaderMap,
    pub id: Value,
    pub(crate) source: Source,
}

pub(crate) enum Source {
    Http(Box<Body>),
    Child(Route),
}

pub(crate) struct Body {
    reply: Reply,
    is_events: bool,
    /// Bytes that are not yet a whole line, of which `searched` hold no line end.
    unread: Vec<u8>,
    searched: usize,
    data: Vec<u8>,
    max_bytes: usize,
}

/// A call's end.
#[derive(Clone, Debug, Default)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    /// The JSON-RPC response, or the text of a body that is not JSON, or null.
    pub message: Value,
}

impl Call {
    /// The next notification, request or response. It is safe to cancel.
    pub async fn next(&mut self) -> Result<Option<Value>, ClientError> {
        match &mut self.source {
            Source::Http(body) => body.next().await,
            Source::Child(route) => route.messages.recv().await.transpose(),
        }
    }

    pub fn is_stream(&self) -> bool {
        !matches!(&self.source, Source::Http(body) if !body.is_events)
    }

    /// Waits for the response, and drops what comes before it.
    pub async fn answer(mut self, within: Duration) -> Result<Answer, ClientError> {
        let response = async {
            loop {
                match self.next().await? {
                    Some(message) if message.get("method").is_some() => {}
                    message => return Ok::<_, ClientError>(message.unwrap_or_default()),
                }
            }
        };
        let message =
            tokio::time::timeout(within, response).await.map_err(|_| ClientError::TooSlow(within.as_secs()))??;
        Ok(Answer { status: self.status, headers: self.headers, message })
    }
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
            (_, _, Some(code)) => Err(ClientError::Protocol(format!("{method} failed with the error {code}"))),
            (_, status, None) => {
                Err(ClientError::Protocol(format!("the answer to {method} is not MCP (status {status})")))
            }
        }
    }
}

impl Body {
    pub(crate) fn new(reply: Reply, is_events: bool, max_bytes: usize) -> Self {
        Self { reply, is_events, unread: Vec::new(), searched: 0, data: Vec::new(), max_bytes }
    }

    async fn next(&mut self) -> Result<Option<Value>, ClientError> {
        loop {
            if self.is_events
                && let Some(message) = self.next_event()
            {
                return Ok(Some(message));
            }
            match self.reply.chunk().await? {
                Some(chunk) if self.unread.len() + self.data.len() + chunk.len() > self.max_bytes => {
                    return Err(ClientError::TooLarge(self.max_bytes));
                }
                Some(chunk) => self.unread.extend_from_slice(&chunk),
                None if self.is_events || self.unread.is_empty() => return Ok(None),
                None => {
                    let whole = std::mem::take(&mut self.unread);
                    return Ok(Some(
                        serde_json::from_slice(&whole).unwrap_or_else(|_| String::from_utf8_lossy(&whole).into()),
                    ));
                }
            }
        }
    }

    fn next_event(&mut self) -> Option<Value> {
        while let Some(end) = self.unread.get(self.searched..)?.iter().position(|&byte| byte == b'\n') {
            let line: Vec<_> = self.unread.drain(..=std::mem::take(&mut self.searched) + end).collect();
            if let Some(data) = line.strip_prefix(b"data:") {
                self.data.extend_from_slice(data);
            } else if line.trim_ascii().is_empty()
                && let Ok(message) = serde_json::from_slice(&std::mem::take(&mut self.data))
            {
                return Some(message);
            }
        }
        self.searched = self.unread.len();
        None
    }
}
