//! The listening socket and its connections.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::Request;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use url::Url;

use super::hosts::Hosts;
use super::routes::{Peer, Shared, routes};
use crate::problem::report;
use crate::{Node, Problem};

/// For a request's headers, which is also how long an idle connection is kept.
const HEADER_TIME: Duration = Duration::from_secs(120);

const SHUTDOWN_TIME: Duration = Duration::from_secs(5);
const MAX_HEADER_BYTES: usize = 64 << 10;

pub struct HttpServer {
    listener: TcpListener,
    hosts: Hosts,
}

impl HttpServer {
    pub async fn bind(address: &str, public_url: Option<Url>) -> Result<Self, Problem> {
        let cannot_listen = |error: std::io::Error| {
            let help = match error.kind() {
                std::io::ErrorKind::AddrInUse => {
                    "stop what uses that port, or choose another with --listen, such as 127.0.0.1:0 for any"
                }
                _ => "give --listen an address of this machine and a port, such as 127.0.0.1:7878",
            };
            Problem::new(format!("cannot listen on {address}: {error}"), help)
        };
        let listener = TcpListener::bind(address).await.map_err(cannot_listen)?;
        Ok(Self { hosts: Hosts { bound: listener.local_addr().map_err(cannot_listen)?, public_url }, listener })
    }

    pub fn address(&self) -> SocketAddr {
        self.hosts.bound
    }

    /// Where clients reach it, without a final slash.
    pub fn base_url(&self) -> String {
        match (&self.hosts.public_url, self.hosts.bound) {
            (Some(public), _) => public.as_str().trim_end_matches('/').to_owned(),
            (None, bound) if bound.ip().is_unspecified() => format!("http://localhost:{}", bound.port()),
            (None, bound) => format!("http://{bound}"),
        }
    }

    /// Serves until `stop` completes, then lets the requests in flight finish.
    pub async fn run(self, node: Arc<Node>, stop: impl Future<Output = ()>) {
        node.upstreams.probe();
        let (stop_streams, stopping) = tokio::sync::watch::channel(());
        let routes = routes(Shared { node: Arc::clone(&node), hosts: self.hosts, stopping });
        let mut http = hyper::server::conn::http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(HEADER_TIME).max_buf_size(MAX_HEADER_BYTES);

        let connections = GracefulShutdown::new();
        let mut stop = std::pin::pin!(stop);
        loop {
            let accepted = tokio::select! {
                accepted = self.listener.accept() => accepted,
                () = &mut stop => break,
            };
            match accepted.and_then(|(stream, peer)| stream.set_nodelay(true).map(|()| (stream, Peer(peer.ip())))) {
                Ok((stream, peer)) => {
                    let routes = TowerToHyperService::new(routes.clone());
                    let service = service_fn(move |mut request: Request<_>| {
                        request.extensions_mut().insert(peer);
                        routes.call(request)
                    });
                    tokio::spawn(connections.watch(http.serve_connection(TokioIo::new(stream), service)));
                }
                Err(error) => {
                    report(format_args!("warning: cannot accept a connection: {error}"));
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            }
        }
        drop((self.listener, stop_streams));
        let _ = tokio::time::timeout(SHUTDOWN_TIME, connections.shutdown()).await;
        node.close().await;
    }
}
