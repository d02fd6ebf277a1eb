//! An HTTP proxy for a program that has no other way out. It reaches only what its [`Dialler`] allows.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::header::{self, HeaderName, HeaderValue};
use http::{Method, Request, Response, StatusCode};
use http_body_util::{Either, Full};
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use url::{Position, Url};

use crate::{Destination, Dialler, EgressError};

const MAX_CONNECTIONS: usize = 128;
const MAX_HEAD_BYTES: usize = 64 << 10;
const HEAD_TIME: Duration = Duration::from_secs(30);
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);
/// These are meant for the proxy, and not for the server behind it.
const OWN_HEADERS: [HeaderName; 4] =
    [header::CONNECTION, header::PROXY_AUTHORIZATION, header::UPGRADE, HeaderName::from_static("proxy-connection")];

type Body = Either<Incoming, Full<Bytes>>;

/// Carries `CONNECT` tunnels, and requests for `http` URLs.
#[derive(Clone)]
pub struct Proxy {
    dialler: Dialler,
    report: Arc<dyn Fn(&EgressError) + Send + Sync>,
}

impl Proxy {
    /// `report` is told of each request that is refused or fails.
    pub fn new(dialler: Dialler, report: impl Fn(&EgressError) + Send + Sync + 'static) -> Self {
        Self { dialler, report: Arc::new(report) }
    }

    /// Serves whoever can reach `listener`, until it is dropped.
    pub async fn serve(self, listener: TcpListener) {
        let permits = Arc::new(Semaphore::new(MAX_CONNECTIONS));
        loop {
            let Ok((client, _)) = listener.accept().await else {
                tokio::time::sleep(ACCEPT_PAUSE).await;
                continue;
            };
            match Arc::clone(&permits).try_acquire_owned() {
                Ok(permit) => drop(tokio::spawn(self.clone().converse(client, Arc::new(permit)))),
                Err(_) => {
                    (self.report)(&EgressError::Failed(format!("{MAX_CONNECTIONS} connections are open already")))
                }
            }
        }
    }

    async fn converse(self, client: TcpStream, permit: Arc<OwnedSemaphorePermit>) {
        let _ = client.set_nodelay(true);
        let service = service_fn(|request| self.answer(request, Arc::clone(&permit)));
        // A broken connection is for the program to report.
        let _ = hyper::server::conn::http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(HEAD_TIME)
            .max_buf_size(MAX_HEAD_BYTES)
            .serve_connection(TokioIo::new(client), service)
            .with_upgrades()
            .await;
    }

    async fn answer(
        &self,
        request: Request<Incoming>,
        permit: Arc<OwnedSemaphorePermit>,
    ) -> Result<Response<Body>, Infallible> {
        let answered = if request.method() == Method::CONNECT {
            self.tunnel(request, permit).await
        } else {
            self.forward(request).await
        };
        Ok(answered.unwrap_or_else(|error| {
            (self.report)(&error);
            refusal(&error)
        }))
    }

    async fn tunnel(
        &self,
        request: Request<Incoming>,
        permit: Arc<OwnedSemaphorePermit>,
    ) -> Result<Response<Body>, EgressError> {
        let authority = request.uri().authority().ok_or(EgressError::Scheme)?;
        let url = Url::parse(&format!("https://{authority}")).map_err(|_| EgressError::Scheme)?;
        let mut server = self.dialler.dial(&Destination::of(&url)?).await?;
        tokio::spawn(async move {
            if let Ok(client) = hyper::upgrade::on(request).await {
                let _ = tokio::io::copy_bidirectional(&mut TokioIo::new(client), &mut server).await;
            }
            drop(permit);
        });
        Ok(Response::new(Either::Right(Full::default())))
    }

    /// Each request has a connection of its own, since the next may be for another host.
    async fn forward(&self, mut request: Request<Incoming>) -> Result<Response<Body>, EgressError> {
        let url = Url::parse(&request.uri().to_string()).map_err(|_| EgressError::Scheme)?;
        if url.scheme() != "http" {
            return Err(EgressError::Failed("only an http URL is forwarded; any other needs CONNECT".to_owned()));
        }
        let server = self.dialler.dial(&Destination::of(&url)?).await?;

        let host = HeaderValue::from_str(&url[Position::BeforeHost..Position::AfterPort]);
        request.headers_mut().insert(header::HOST, host.map_err(|error| EgressError::inside(&error))?);
        for name in OWN_HEADERS {
            request.headers_mut().remove(name);
        }
        *request.uri_mut() = request.uri().path_and_query().cloned().map(Into::into).unwrap_or_default();

        let handshake = hyper::client::conn::http1::handshake(TokioIo::new(server)).await;
        let (mut sender, connection) = handshake.map_err(|error| EgressError::inside(&error))?;
        tokio::spawn(connection);
        let response = sender.send_request(request).await.map_err(|error| EgressError::inside(&error))?;
        Ok(response.map(Either::Left))
    }
}

fn refusal(error: &EgressError) -> Response<Body> {
    let mut response = Response::new(Either::Right(Full::from(format!("{error}\n"))));
    *response.status_mut() = match error {
        EgressError::NotAllowed(_) | EgressError::NotPublic { .. } => StatusCode::FORBIDDEN,
        EgressError::Scheme | EgressError::UserInUrl => StatusCode::BAD_REQUEST,
        _ => StatusCode::BAD_GATEWAY,
    };
    response
}
