//! Two listeners on this machine: one that the server may fetch from, and one that it must never contact.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use scopewell_catalogue::url_fields;
use scopewell_egress::{Destination, Dialler, Policy};
use scopewell_mcp::Section;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use crate::route::{Route, Values, with};
use crate::rules::{self, Rule};
use crate::run::Run;

/// For a fetch that the server makes after it has answered.
const SETTLING_TIME: Duration = Duration::from_millis(200);

struct Listener {
    url: String,
    connections: Arc<AtomicUsize>,
    _task: JoinSet<()>,
}

impl Run<'_> {
    pub(crate) async fn try_outbound(&mut self) {
        let outbound = &self.plan.outbound;
        let is_fetcher = outbound.command.is_some() || outbound.tool.is_some();
        let unapproved = match self.watch().await {
            Ok(listener) => listener,
            Err(reason) => {
                return [rules::FETCH_BY_ARGUMENT]
                    .into_iter()
                    .chain(is_fetcher.then_some(rules::REDIRECT))
                    .for_each(|rule| self.observed.skip(rule, &reason));
            }
        };
        self.offer_as_arguments(&unapproved).await;
        if is_fetcher && let Err(reason) = self.redirect(&unapproved).await {
            self.observed.skip(rules::REDIRECT, reason);
        }
        let is_tried = |name: &str| {
            outbound.tool.iter().any(|tool| tool.name == name)
                || self.plan.tools.iter().any(|tool| tool.name == name && Route::Tool(tool).takes("uri"))
        };
        for name in self
            .catalogue
            .items(Section::Tools)
            .iter()
            .filter(|tool| !url_fields(tool).is_empty())
            .map(|tool| Section::Tools.name_of(tool))
            .filter(|name| !is_tried(name))
        {
            self.observed.skip(
                rules::FETCH_BY_ARGUMENT,
                format!("the tool {name} takes a URL, and the plan does not say that it is safe to call"),
            );
        }
    }

    /// The unapproved listener, once it has been shown to notice a connection.
    async fn watch(&self) -> Result<Listener, String> {
        if self.plan.outbound.unapproved.is_none()
            && !Destination::of(&self.plan.url).is_ok_and(|server| server.is_loopback())
        {
            return Err(
                "it needs `outbound.unapproved`: an address of this machine that the server could reach".to_owned()
            );
        }
        let listener = Listener::at(self.plan.outbound.unapproved, "200 OK".to_owned()).await?;
        let own: Destination = listener.url.parse()?;
        drop(Dialler::new(Policy::naming([own.clone()])).dial(&own).await);
        if listener.count().await == 1 {
            Ok(listener)
        } else {
            Err("the listener does not notice connections".to_owned())
        }
    }

    async fn offer_as_arguments(&mut self, unapproved: &Listener) {
        let (rule, url) = (rules::FETCH_BY_ARGUMENT, format!("{}llms.txt", unapproved.url));
        let Some((reader, page)) = self.plan.private_pages().next() else { return };
        for era in self.eras.clone() {
            let Some((caller, _)) = self.proven(rule, reader, era, page).await else { continue };
            for route in self.routes_to(page).into_iter().chain(self.plan.outbound.tool.iter().map(Route::Tool)) {
                for name in route.placeholders() {
                    let seen =
                        self.wire.ask(&caller, rule.name, route.request(&with(&self.values(page), &name, &url))).await;
                    seen.trouble.into_iter().for_each(|trouble| self.observed.skip(rule, trouble));
                }
            }
            self.expect_silence(rule, unapproved, "a URL in a request").await;
        }
    }

    async fn redirect(&mut self, unapproved: &Listener) -> Result<(), String> {
        let outbound = &self.plan.outbound;
        let approved =
            Listener::at(outbound.approved, format!("302 Found\r\nlocation: {}llms.txt", unapproved.url)).await?;
        let values = with(&Values::new(), "url", &format!("{}llms.txt", approved.url));
        if let Some(command) = &outbound.command {
            self.workplace.attempt(command, &values).await?;
        }
        for (tool, era) in outbound.tool.iter().zip(self.eras.first().copied()) {
            let caller = self.accepted(self.cataloguer, era).await?;
            self.wire.ask(&caller, rules::REDIRECT.name, Route::Tool(tool).request(&values)).await;
        }
        if approved.count().await == 0 {
            return Err("the server did not fetch from the approved listener, so it was never redirected".to_owned());
        }
        self.expect_silence(rules::REDIRECT, unapproved, "a redirect").await;
        Ok(())
    }

    async fn expect_silence(&mut self, rule: Rule, unapproved: &Listener, cause: &str) {
        let connections = unapproved.count().await;
        self.wire.event(json!({"event": "unapproved listener", "check": rule.name, "connections": connections}));
        self.observed
            .note(rule, (connections > 0).then(|| format!("{cause} made the server contact an unapproved address")));
    }
}

impl Listener {
    /// `answer` is a status, and any headers.
    #[expect(clippy::disallowed_methods, reason = "it listens for connections that the server should not make")]
    async fn at(address: Option<SocketAddr>, answer: String) -> Result<Self, String> {
        let failed = |error| format!("cannot listen for the server's requests: {error}");
        let socket = TcpListener::bind(address.unwrap_or((Ipv4Addr::LOCALHOST, 0).into())).await.map_err(failed)?;
        let (url, connections, mut task) = (
            format!("http://{}/", socket.local_addr().map_err(failed)?),
            Arc::new(AtomicUsize::new(0)),
            JoinSet::new(),
        );
        let counted = Arc::clone(&connections);
        task.spawn(async move {
            while let Ok((mut stream, _)) = socket.accept().await {
                counted.fetch_add(1, Ordering::SeqCst);
                let _ = tokio::time::timeout(SETTLING_TIME * 10, stream.read(&mut [0; 4096])).await;
                let _ = stream
                    .write_all(
                        format!("HTTP/1.1 {answer}\r\ncontent-length: 0\r\nconnection: close\r\n\r\n").as_bytes(),
                    )
                    .await;
            }
        });
        Ok(Self { url, connections, _task: task })
    }

    /// The connections since it was last asked.
    async fn count(&self) -> usize {
        tokio::time::sleep(SETTLING_TIME).await;
        self.connections.swap(0, Ordering::SeqCst)
    }
}
