//! The messages that answer one request, as they arrive.

use std::time::Duration;

use scopewell_egress::Reply;
use scopewell_egress::http::HeaderMap;
use serde_json::Value;

use crate::child::Route;
use crate::received::gather;
use crate::{ClientError, Received};

const DATA: &[u8] = b"data:";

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
        self.next_message().await?.as_ref().map(parsed).transpose()
    }

    /// The same, not parsed.
    pub async fn next_message(&mut self) -> Result<Option<Received>, ClientError> {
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

    async fn next(&mut self) -> Result<Option<Received>, ClientError> {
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
                Some(chunk) => gather(&mut self.unread, &chunk, self.max_bytes),
                None if self.is_events || self.unread.is_empty() => return Ok(None),
                None => {
                    let whole = std::mem::take(&mut self.unread);
                    return Ok(Some(Received::parse(whole).unwrap_or_else(|text| Received::text(&text))));
                }
            }
        }
    }

    fn next_event(&mut self) -> Option<Received> {
        while let Some(end) = self.unread.get(self.searched..)?.iter().position(|&byte| byte == b'\n') {
            let rest = self.unread.split_off(std::mem::take(&mut self.searched) + end + 1);
            let mut line = std::mem::replace(&mut self.unread, rest);
            if line.starts_with(DATA) && self.data.is_empty() {
                // Most messages are one line, which is then not copied.
                line.drain(..DATA.len());
                self.data = line;
            } else if let Some(data) = line.strip_prefix(DATA) {
                gather(&mut self.data, data, self.max_bytes);
            } else if line.trim_ascii().is_empty()
                && let Ok(message) = Received::parse(std::mem::take(&mut self.data))
            {
                return Some(message);
            }
        }
        self.searched = self.unread.len();
        None
    }
}
