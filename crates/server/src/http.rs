//! The listening socket and its connections.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use axum::Router;
use axum::extract::Request;
use futures_util::TryFutureExt;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::{GracefulShutdown, Watcher};
use hyper_util::service::TowerToHyperService;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use scopewell_problem::Problem;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;

use crate::config::{Config, ServerConfig};
use crate::frontend::{Frontend, Peer};
use crate::hosts::Hosts;
use crate::node::Node;
use crate::routes::routes;
use crate::self_wakes;
use crate::socket::Socket;
use crate::tls::Tls;

/// How long a connection is kept between requests. A proxy must give up its own sooner.
const IDLE_TIME: Duration = Duration::from_secs(120);
const SHUTDOWN_TIME: Duration = Duration::from_secs(20);
const MAX_HEADER_BYTES: usize = 64 << 10;
const MAX_CONNECTIONS: u64 = 30_000;
/// Kept from clients, for the database, upstreams and issuers.
const SPARE_FILES: u64 = 1000;
const OVERLOADED: &[u8] =
    b"HTTP/1.1 503 Service Unavailable\r\nretry-after: 1\r\ncontent-length: 0\r\nconnection: close\r\n\r\n";

/// A port that has been taken.
pub struct HttpServer {
    listener: TcpListener,
    hosts: Hosts,
    settings: ServerConfig,
    tls: Option<Tls>,
}

/// One client's connection. It counts as open until it is dropped.
struct Connection {
    frontend: Arc<Frontend>,
    routes: Router,
    peer: IpAddr,
}

impl HttpServer {
    /// Takes the port. Nothing is accepted yet.
    #[expect(clippy::disallowed_methods, reason = "this is the server")]
    pub async fn bind(Config { server: settings, .. }: &Config) -> Result<Self, Problem> {
        let cannot_listen = |error: std::io::Error| {
            let help = match error.kind() {
                std::io::ErrorKind::AddrInUse => {
                    "stop what uses that port, or choose another with --listen, such as 127.0.0.1:0 for any"
                }
                _ => "give --listen an address of this machine and a port, such as 127.0.0.1:7878",
            };
            Problem::new(format!("cannot listen on {}: {error}", settings.listen), help)
        };
        let tls = settings.tls.as_ref().map(Tls::load).transpose()?;
        let listener = TcpListener::bind(&settings.listen).await.map_err(cannot_listen)?;
        let bound = listener.local_addr().map_err(cannot_listen)?;
        let hosts = Hosts {
            bound,
            public_url: settings.public_url.clone(),
            scheme: if tls.is_some() { "https" } else { "http" },
        };
        Ok(Self { hosts, listener, settings: settings.clone(), tls })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.hosts.bound
    }

    /// Where clients reach it, without a final slash.
    pub fn base_url(&self) -> String {
        self.hosts.base_url()
    }

    /// Serves until `stop` completes, then lets the requests in flight finish.
    pub async fn run(self, node: Node, stop: impl Future<Output = ()>) {
        let Self { listener, hosts, settings, mut tls } = self;
        node.backends.upstreams.probe();
        node.gate.watch_database();
        let most = most_connections();
        let (stop_streams, stopping) = tokio::sync::watch::channel(());
        let frontend = Arc::new(Frontend {
            node,
            settings,
            hosts,
            stopping,
            connections: Default::default(),
            responses: Default::default(),
        });
        let routes = routes(&frontend);
        let connections = GracefulShutdown::new();
        let mut stop = std::pin::pin!(stop);
        loop {
            let accepted = tokio::select! {
                accepted = listener.accept() => accepted,
                () = &mut stop => break,
            };
            match accepted.and_then(|(stream, peer)| stream.set_nodelay(true).map(|()| (stream, peer.ip()))) {
                Ok((stream, _)) if frontend.connections.get() >= most => {
                    frontend.count_response(503);
                    let plain = stream.into_std().ok().filter(|_| tls.is_none());
                    let _ = plain.map(|mut stream| std::io::Write::write(&mut stream, OVERLOADED));
                }
                Ok((stream, peer)) => {
                    frontend.connections.inc();
                    let connection = Connection { frontend: Arc::clone(&frontend), routes: routes.clone(), peer };
                    tokio::spawn(connection.open(stream, tls.as_mut().map(Tls::acceptor), connections.watcher()));
                }
                Err(error) => {
                    tracing::warn!("cannot accept a connection: {error}");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            }
        }
        drop((listener, stop_streams));
        let _ = tokio::time::timeout(SHUTDOWN_TIME, connections.shutdown()).await;
        frontend.node.close().await;
    }
}

/// Takes all the open files that the system allows this process.
fn most_connections() -> i64 {
    let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
    let wanted = maximum.unwrap_or(u64::MAX).min(MAX_CONNECTIONS + SPARE_FILES).max(current.unwrap_or(0));
    let _ = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), maximum });
    let files = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    (files - SPARE_FILES.min(files / 4)).min(MAX_CONNECTIONS) as i64
}

impl Connection {
    async fn open(self, stream: TcpStream, tls: Option<TlsAcceptor>, watcher: Watcher) {
        let socket = Socket::new(stream, self.frontend.body_time());
        let Some(tls) = tls else { return self.serve(socket, watcher).await };
        // Boxed, so that a connection without TLS does not carry room for it.
        let secured = async {
            if let Ok(Ok(stream)) = tokio::time::timeout(self.frontend.patience(), tls.accept(socket)).await {
                self.serve(stream, watcher).await;
            }
        };
        Box::pin(secured).await;
    }

    async fn serve(&self, stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static, watcher: Watcher) {
        let routes = TowerToHyperService::new(self.routes.clone());
        let has_asked = AtomicBool::new(false);
        let service = service_fn(|mut request: Request<_>| {
            has_asked.store(true, Ordering::Relaxed);
            request.extensions_mut().insert(Peer(self.peer));
            routes.call(request).inspect_ok(|response| self.frontend.count_response(response.status().as_u16()))
        });
        let mut http = hyper::server::conn::http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(IDLE_TIME);
        // A read may fill the buffer past its size, so that alone is no limit on headers.
        http.max_buf_size(MAX_HEADER_BYTES).max_header_size(MAX_HEADER_BYTES);
        let served = std::pin::pin!(watcher.watch(http.serve_connection(TokioIo::new(stream), service)));
        let mut served = std::pin::pin!(self_wakes::absorbing(served));
        if tokio::time::timeout(self.frontend.patience(), &mut served).await.is_err()
            && has_asked.load(Ordering::Relaxed)
        {
            let _ = served.await;
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.frontend.connections.dec();
    }
}
