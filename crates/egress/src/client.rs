//! HTTP over the dialler. It knows no proxy, and follows a redirect only in [`Client::get`] and [`Client::open`].

use std::pin::Pin;
use std::sync::{Arc, LazyLock};
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Method, Request, StatusCode, Uri, header};
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use rustls::{ClientConfig, RootCertStore};
use tokio::net::TcpStream;
use url::Url;

use crate::{Destination, Dialler, EgressError, Policy};

const MAX_REDIRECTS: usize = 5;
const USER_AGENT: HeaderValue = HeaderValue::from_static(concat!("scopewell/", env!("CARGO_PKG_VERSION")));

/// The system's certificate authorities, or those in `SSL_CERT_FILE`.
static ROOTS: LazyLock<Arc<RootCertStore>> = LazyLock::new(|| {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    Arc::new(roots)
});

#[derive(Clone)]
pub struct Client(legacy::Client<HttpsConnector<Dialler>, Full<Bytes>>);

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// For the whole exchange.
    pub time: Duration,
    pub bytes: u64,
}

/// A reply whose body is still to be read.
pub struct Reply {
    pub status: StatusCode,
    pub headers: HeaderMap,
    body: Incoming,
}

#[derive(Debug)]
pub struct Fetched {
    /// After any redirects.
    pub url: Url,
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Client {
    /// One that reaches only these destinations, which an operator has named, at any address.
    pub fn naming(destinations: impl IntoIterator<Item = Destination>) -> Self {
        Self::new(Dialler::new(Policy::naming(destinations)))
    }

    #[expect(clippy::disallowed_methods, reason = "its connector is the dialler")]
    #[expect(clippy::expect_used, reason = "the provider is compiled in, and has every default version")]
    pub fn new(dialler: Dialler) -> Self {
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let tls = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .expect("a version of TLS")
            .with_root_certificates(Arc::clone(&ROOTS))
            .with_no_client_auth();
        let connector =
            HttpsConnectorBuilder::new().with_tls_config(tls).https_or_http().enable_http1().wrap_connector(dialler);
        let mut builder = legacy::Client::builder(TokioExecutor::new());
        Self(builder.pool_timer(TokioTimer::new()).pool_idle_timeout(Duration::from_secs(30)).build(connector))
    }

    /// The whole reply that [`Client::open`] leads to.
    pub async fn get(&self, url: &Url, credentials: HeaderMap, limits: Limits) -> Result<Fetched, EgressError> {
        let fetch = async {
            let (url, reply) = self.open(url, credentials).await?;
            reply.whole(url, limits.bytes).await
        };
        limits.in_time(fetch).await
    }

    /// Follows redirects, each under the policy, and gives the last URL and its reply. `credentials` are sent to the
    /// first origin alone. The caller limits the time and size.
    pub async fn open(&self, url: &Url, mut credentials: HeaderMap) -> Result<(Url, Reply), EgressError> {
        let mut url = url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let reply = self.send(Method::GET, &url, credentials.clone(), Vec::new()).await?;
            let location = reply.headers.get(header::LOCATION).filter(|_| reply.status.is_redirection());
            let Some(next) = location.and_then(|location| url.join(str::from_utf8(location.as_bytes()).ok()?).ok())
            else {
                return Ok((url, reply));
            };
            if (url.scheme(), next.scheme()) == ("https", "http") {
                return Err(EgressError::Downgrade);
            }
            if next.origin() != url.origin() {
                credentials.clear();
            }
            url = next;
        }
        Err(EgressError::TooManyRedirects(MAX_REDIRECTS))
    }

    /// One request and its whole reply.
    pub async fn exchange(
        &self,
        method: Method,
        url: &Url,
        headers: HeaderMap,
        body: Vec<u8>,
        limits: Limits,
    ) -> Result<Fetched, EgressError> {
        limits
            .in_time(async { self.send(method, url, headers, body).await?.whole(url.clone(), limits.bytes).await })
            .await
    }

    /// One request, for a reply that may be a stream. The caller limits its time and size.
    pub async fn send(
        &self,
        method: Method,
        url: &Url,
        headers: HeaderMap,
        body: Vec<u8>,
    ) -> Result<Reply, EgressError> {
        Destination::of(url)?;
        let request = Request::builder().method(method).uri(url.as_str()).header(header::USER_AGENT, USER_AGENT);
        let mut request = request.body(Full::from(body)).map_err(|error| EgressError::inside(&error))?;
        request.headers_mut().extend(headers);
        let (head, body) = self.0.request(request).await.map_err(|error| EgressError::inside(&error))?.into_parts();
        Ok(Reply { status: head.status, headers: head.headers, body })
    }
}

impl Limits {
    async fn in_time<T>(self, work: impl Future<Output = Result<T, EgressError>>) -> Result<T, EgressError> {
        tokio::time::timeout(self.time, work).await.map_err(|_| EgressError::TooSlow(self.time))?
    }
}

impl Reply {
    /// The next part of the body, or `None` at its end.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, EgressError> {
        let frame = self.body.frame().await.transpose().map_err(|error| EgressError::inside(&error))?;
        Ok(frame.map(|frame| frame.into_data().unwrap_or_default()))
    }

    async fn whole(mut self, url: Url, max_bytes: u64) -> Result<Fetched, EgressError> {
        let mut body = Vec::new();
        while let Some(chunk) = self.chunk().await? {
            body.extend_from_slice(&chunk);
            if body.len() as u64 > max_bytes {
                return Err(EgressError::TooLarge(max_bytes));
            }
        }
        Ok(Fetched { url, status: self.status, headers: self.headers, body })
    }
}

impl tower_service::Service<Uri> for Dialler {
    type Response = TokioIo<TcpStream>;
    type Error = EgressError;
    type Future = Pin<Box<dyn Future<Output = Result<Self::Response, EgressError>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), EgressError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, uri: Uri) -> Self::Future {
        let dialler = self.clone();
        Box::pin(async move {
            let url = Url::parse(&uri.to_string()).map_err(|_| EgressError::Scheme)?;
            dialler.dial(&Destination::of(&url)?).await.map(TokioIo::new)
        })
    }
}
