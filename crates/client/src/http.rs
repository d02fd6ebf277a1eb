//! Streamable HTTP, from the client's side. Only the endpoint's own host is contacted, and no redirect is followed.

use scopewell_egress::http::{HeaderMap, HeaderValue, Method, header};
use scopewell_egress::{Client, Destination};
use serde_json::Value;
use url::Url;

use crate::call::{Body, Source};
use crate::{Call, ClientError};

#[derive(Clone)]
pub struct Endpoint {
    pub url: Url,
    client: Client,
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
        let body = Body::new(reply, is_events, self.max_bytes);
        Ok(Call { status, headers, id: Value::Null, source: Source::Http(Box::new(body)) })
    }
}
