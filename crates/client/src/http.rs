//! A server's URL, and one request to it. Only that URL's own origin is contacted.

use scopewell_egress::http::{HeaderMap, HeaderValue, Method, header};
use scopewell_egress::{Client, Destination, EgressError, Reply};
use url::Url;

use crate::ClientError;

pub(crate) const MAX_REDIRECTS: usize = 5;
pub(crate) const EVENT_STREAM: &str = "text/event-stream";

/// Where a server takes requests. One that is newly made gives each answer as it comes, a redirect too.
#[derive(Clone)]
pub struct Endpoint {
    pub url: Url,
    client: Client,
    pub(crate) max_bytes: usize,
    follows_redirects: bool,
}

impl Endpoint {
    /// The operator named this URL, so it may be at any address.
    pub fn new(url: Url, max_bytes: usize) -> Result<Self, ClientError> {
        Ok(Self { client: Client::naming([Destination::of(&url)?]), url, max_bytes, follows_redirects: false })
    }

    /// Another path or query on the same server.
    #[must_use]
    pub fn at(&self, url: Url) -> Self {
        Self { url, ..self.clone() }
    }

    /// The same, following 307 and 308. Only those two say that a request was not acted on, and is to be repeated.
    pub(crate) fn following_redirects(&self) -> Self {
        Self { follows_redirects: true, ..self.clone() }
    }

    /// The place that the server has named, unless that is at another origin.
    pub(crate) fn moved_to(&self, place: &[u8]) -> Result<Self, ClientError> {
        let url = self.url.join(&String::from_utf8_lossy(place));
        let url = url.map_err(|_| ClientError::Protocol("it names an address that is not a URL".to_owned()))?;
        if url.origin() != self.url.origin() {
            return Err(ClientError::OtherOrigin(format!("{:.200}", scopewell_egress::without_secrets(&url))));
        }
        Ok(self.at(url))
    }

    pub(crate) async fn reply(
        &self,
        method: Method,
        mut headers: HeaderMap,
        body: Vec<u8>,
    ) -> Result<Reply, ClientError> {
        headers.entry(header::ACCEPT).or_insert(HeaderValue::from_static("application/json, text/event-stream"));
        if method == Method::POST {
            headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
        }
        if !self.follows_redirects {
            return Ok(self.client.send(method, &self.url, headers, body).await?);
        }
        let mut moved = None;
        for _ in 0..=MAX_REDIRECTS {
            let here = moved.as_ref().unwrap_or(self);
            let reply = self.client.send(method.clone(), &here.url, headers.clone(), body.clone()).await?;
            match (reply.status.as_u16(), reply.headers.get(header::LOCATION)) {
                (307 | 308, Some(place)) => moved = Some(here.moved_to(place.as_bytes())?),
                _ => return Ok(reply),
            }
        }
        Err(EgressError::TooManyRedirects(MAX_REDIRECTS).into())
    }

    pub(crate) fn is_stream(reply: &Reply) -> bool {
        let media_type = reply.headers.get(header::CONTENT_TYPE).map(HeaderValue::as_bytes).unwrap_or_default();
        media_type.get(..EVENT_STREAM.len()).is_some_and(|start| start.eq_ignore_ascii_case(EVENT_STREAM.as_bytes()))
    }
}
