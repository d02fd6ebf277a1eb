//! Two listeners on this machine: one that the server may fetch from, and one that it must never contact.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use scopewell_egress::{Destination, Dialler, Policy};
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
    /// Silence at the unapproved listener counts only once the server has been seen to fetch from the approved one.
    pub(crate) async fn try_outbound(&mut self) {
        let (outbound, rule) = (&self.plan.outbound, rules::FETCH_BY_ARGUMENT);
        let mut takers = self.url_takers();
        takers.retain(|name| outbound.tool.iter().all(|tool| tool.name != *name));
        let untried =
            takers.first().map(|name| format!("the tool {name} takes a URL, and is not the plan's `outbound.tool`"));
        if let Some(reason) = untried.filter(|_| !self.plan.not_applicable.contains_key(rule.name)) {
            self.observed.skip(rule, reason);
        }
        let mut control = Ok(());
        match self.watch_for_connections().await {
            Ok(unapproved) => {
                if outbound.can_fetch() {
                    control = self.redirect(&unapproved).await;
                }
                self.offer_as_arguments(&unapproved, outbound.can_fetch() && control.is_ok()).await;
            }
            Err(reason) => control = Err(reason),
        }
        if let Some(reason) = control.err().filter(|_| outbound.can_fetch()) {
            self.observed.skip(rule, &reason);
            self.observed.skip(rules::REDIRECT, reason);
        }
    }

    /// The unapproved listener, once it has been shown to notice a connection.
    async fn watch_for_connections(&self) -> Result<Listener, String> {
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

    async fn offer_as_arguments(&mut self, unapproved: &Listener, is_controlled: bool) {
        let (rule, url) = (rules::FETCH_BY_ARGUMENT, format!("{}llms.txt", unapproved.url));
        let Some((reader, object)) = self.plan.private_objects().next() else { return };
        for era in self.eras.clone() {
            let Ok(caller) = self.accepted(reader, era).await.map_err(|reason| self.observed.skip(rule, reason)) else {
                continue;
            };
            for route in self.routes_to(object).into_iter().chain(self.plan.outbound.tool.iter().map(Route::Tool)) {
                for name in route.placeholders() {
                    let request = self.request(route, &with(self.values(object), &name, &url));
                    let seen = self.wire.ask(&caller, rule.name, &request).await;
                    seen.trouble.iter().for_each(|trouble| self.observed.skip(rule, trouble));
                }
            }
            let fault = self.contact(rule, unapproved, "a URL in a request").await;
            if is_controlled || fault.is_some() {
                self.observed.note(rule, fault);
            }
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
            self.wire.ask(&caller, rules::REDIRECT.name, &self.request(Route::Tool(tool), &values)).await;
        }
        if approved.count().await == 0 {
            return Err("the server did not fetch from the approved listener, so silence would show nothing".to_owned());
        }
        let fault = self.contact(rules::REDIRECT, unapproved, "a redirect").await;
        self.observed.note(rules::REDIRECT, fault);
        Ok(())
    }

    async fn contact(&self, rule: Rule, unapproved: &Listener, cause: &str) -> Option<String> {
        let connections = unapproved.count().await;
        self.wire.event(json!({"event": "unapproved listener", "check": rule.name, "connections": connections}));
        (connections > 0).then(|| format!("{cause} made the server contact an unapproved address"))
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
