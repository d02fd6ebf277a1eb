//! What a listening server's handlers share, and who sent an HTTP request, as far as its headers say.

use std::net::IpAddr;
use std::time::Duration;

use axum::extract::Request;
use axum::http::HeaderMap;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use scopewell_gate::{Caller, Failure};
use scopewell_identity::{Presented, Proof};
use scopewell_scope::Tenant;
use scopewell_store::{SecretDigest, SecretKind};
use tokio::sync::watch;

use crate::config::ServerConfig;
use crate::hosts::Hosts;
use crate::node::Node;

pub(crate) const MCP: &str = "/mcp";
/// The same pages, through the tools `search` and `fetch`.
pub(crate) const RESEARCH: &str = "/research/mcp";
/// The pages and every guarded server.
pub(crate) const ALL: &str = "/all/mcp";

pub(crate) struct Frontend {
    pub(crate) node: Node,
    pub(crate) settings: ServerConfig,
    pub(crate) hosts: Hosts,
    /// Changes when the server stops.
    pub(crate) stopping: watch::Receiver<()>,
    pub(crate) connections: Gauge,
    pub(crate) responses: Family<[(&'static str, u16); 1], Counter>,
}

/// The address at the other end of a request's connection.
#[derive(Clone, Copy)]
pub(crate) struct Peer(pub(crate) IpAddr);

/// Marks a request to a route that the site which it came from may call.
#[derive(Clone, Copy)]
pub(crate) struct WelcomeOrigin;

impl Frontend {
    /// For a handshake and a first request's headers.
    pub(crate) fn patience(&self) -> Duration {
        Duration::from_secs(self.settings.client_seconds.get().into())
    }

    /// For a body, or for a write that the client does not read.
    pub(crate) fn body_time(&self) -> Duration {
        3 * self.patience()
    }

    pub(crate) fn count_response(&self, status: u16) {
        self.responses.get_or_create(&[("status", status)]).inc();
    }

    /// The nearest address that is no trusted proxy's. What stands before it in the header is that client's own claim.
    /// A request for another host, or from a site that is not welcome, has none.
    pub(crate) fn address_of(&self, request: &Request) -> Result<IpAddr, Failure> {
        let is_welcome = request.extensions().get::<WelcomeOrigin>().is_some();
        let origins = if is_welcome { Vec::new() } else { values(request.headers(), "origin") };
        self.hosts.check(&values(request.headers(), "host"), &origins)?;
        let &Peer(mut address) = request.extensions().get().ok_or(Failure::NoCredential)?;
        let is_trusted = |address: IpAddr| {
            self.settings.trusted_proxies.iter().any(|proxies| proxies.contains(&address.to_canonical()))
        };
        if is_trusted(address) {
            let forwarded = values(request.headers(), "x-forwarded-for").join(",");
            let mut hops = forwarded.rsplit(',').map_while(|hop| hop.trim().parse().ok());
            while is_trusted(address)
                && let Some(hop) = hops.next()
            {
                address = hop;
            }
        }
        Ok(address)
    }

    /// The public URL, as this request's client knows it. With the built-in sign-in, a server on this machine's own
    /// address sends people to `localhost`, so their clients may call it that.
    pub(crate) fn base_for(&self, request: &Request) -> String {
        let base = self.node.gate.public_url();
        let is_localhost = values(request.headers(), "host").iter().any(|host| host.starts_with("localhost:"));
        let site = self.node.sign_in.as_ref().filter(|_| is_localhost).and_then(|server| server.passkey_site());
        site.map_or_else(|| base.to_owned(), |site| site.base)
    }

    /// Anything that looks like an attempt to present a credential either is one or is refused; it is never anonymous.
    pub(crate) fn caller_of(&self, request: &Request) -> Result<Caller, Failure> {
        let address = self.address_of(request)?;
        let path = request.uri().path();
        let (endpoint, rest) = split_tenant(path)?;
        let mut query = url::form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes());
        if query.any(|(name, value)| {
            name.to_lowercase().contains("token") || SecretKind::any_in(&value) || value.starts_with("eyJ")
        }) {
            return Err(Failure::BadCredential("in the query string"));
        }
        let authorization = values(request.headers(), "authorization");
        let (scheme, secret) = match authorization.as_slice() {
            [] => return endpoint.map(|tenant| Caller::Anonymous { tenant, address }).ok_or(Failure::NoCredential),
            [value] => value.split_once(' ').unwrap_or_default(),
            _ => return Err(Failure::BadCredential("several")),
        };
        let secret = secret.trim();
        // A key is never shown to an issuer.
        let proof = match (scheme.to_ascii_lowercase().as_str(), SecretKind::Key.is_in(secret)) {
            ("bearer", true) => return Ok(Caller::RemoteKey { secret: SecretDigest::of(secret), endpoint, address }),
            ("bearer", false) => None,
            ("dpop", false) => {
                Some(Proof { headers: values(request.headers(), "dpop"), http_method: request.method().to_string() })
            }
            _ => return Err(Failure::BadCredential("not a bearer token")),
        };
        let is_cited = rest.starts_with("/read/") && self.node.main_guard.is_none();
        let also_accepts = if is_cited { cites_reader_pages } else { |_: &str| false };
        let main_path = [MCP, RESEARCH, ALL, "/read/"].iter().any(|start| rest.starts_with(start)).then_some(MCP);
        // An endpoint is the same resource with a final slash.
        let path = path.trim_end_matches('/').to_owned();
        let presented = Presented { token: secret.into(), proof, path, also_accepts, main_path };
        Ok(Caller::Token { presented, endpoint, address })
    }
}

/// The tenant whose own endpoint `path` is, if any, and the rest of it. Nothing is decoded, so that a path has one
/// spelling for a proxy's rules and for a token's audience.
pub(crate) fn split_tenant(path: &str) -> Result<(Option<Tenant>, &str), Failure> {
    let Some(named) = path.strip_prefix("/t/") else { return Ok((None, path)) };
    let (tenant, rest) = named.split_at(named.find('/').unwrap_or_default());
    Ok((Some(tenant.parse().map_err(|_| Failure::NoSuchRoute)?), rest))
}

/// A token for such an endpoint opens the pages that its replies cite.
fn cites_reader_pages(endpoint: &str) -> bool {
    matches!(split_tenant(endpoint), Ok((_, MCP | RESEARCH | ALL)))
}

pub(crate) fn values(headers: &HeaderMap, name: &str) -> Vec<String> {
    headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned()).collect()
}
