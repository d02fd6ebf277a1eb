//! Streamable HTTP, from the client's side. Only the endpoint's own host is contacted, and no redirect is followed.

use scopewell_egress::http::{HeaderMap, HeaderValue, Method, header};
use scopewell_egress::{Client, Destination, Reply};
use serde_json::Value;
use url::Url;

use crate::call::Source;
use crate::{Call, ClientError};

#[derive(Clone)]
pub struct Endpoint {
    pub url: Url,
    client: Client,
    max_bytes: usize,
}

pub(crate) struct Body {
    reply: Reply,
    pub(crate) is_events: bool,
    /// Bytes that are not yet a whole line, of which `searched` hold no line end.
    unread: Vec<u8>,
    searched: usize,
    data: Vec<u8>,
    max_bytes: usize,
}

impl Endpoint {
    /// The operator named this URL, so it may be at any address.
    pub fn new(url: Url, max_bytes: usize) -> Result<Self, ClientError> {
        Ok(Self { client: Client::naming([Destination::of(&url)?]), url, max_bytes })
    }

    /// Another path or query on the same server.
    #[must_use]
    pub fn at(&self, url: Url) -> Self {
        Self { url, ..self.clone() }
    }

    pub async fn send(&self, method: Method, mut headers: HeaderMap, body: Vec<u8>) -> Result<Call, ClientError> {
        headers.insert(header::ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        headers.extend(
            (method == Method::POST).then_some((header::CONTENT_TYPE, HeaderValue::from_static("application/json"))),
        );
        let mut reply = self.client.send(method, &self.url, headers, body).await?;
        let (status, headers) = (reply.status.as_u16(), std::mem::take(&mut reply.headers));
        let is_events = headers
            .get(header::CONTENT_TYPE)
            .is_some_and(|media_type| media_type.as_bytes().starts_with(b"text/event-stream"));
        let body =
            Body { reply, is_events, unread: Vec::new(), searched: 0, data: Vec::new(), max_bytes: self.max_bytes };
        Ok(Call { status, headers, id: Value::Null, source: Source::Http(Box::new(body)) })
    }
}

impl Body {
    pub(crate) async fn next(&mut self) -> Result<Option<Value>, ClientError> {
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
