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
use scopewell_store::{SecretDigest, holds_key};
use tokio::sync::watch;

use crate::config::ServerConfig;
use crate::hosts::Hosts;
use crate::node::Node;

pub(crate) const MCP: &str = "/mcp";
/// The same pages, through the tools `search` and `fetch`.
pub(crate) const RESEARCH: &str = "/research/mcp";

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
    /// A request for another host, or from another site, has none.
    pub(crate) fn address_of(&self, request: &Request) -> Result<IpAddr, Failure> {
        self.hosts.check(&values(request.headers(), "host"), &values(request.headers(), "origin"))?;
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

    /// Anything that looks like an attempt to present a credential either is one or is refused; it is never anonymous.
    pub(crate) fn caller_of(&self, request: &Request) -> Result<Caller, Failure> {
        let address = self.address_of(request)?;
        let path = request.uri().path();
        let (endpoint, rest) = split_tenant(path)?;
        let mut query = url::form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes());
        if query
            .any(|(name, value)| name.to_lowercase().contains("token") || holds_key(&value) || value.starts_with("eyJ"))
        {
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
        let proof = match (scheme.to_ascii_lowercase().as_str(), holds_key(secret)) {
            ("bearer", true) => return Ok(Caller::RemoteKey { secret: SecretDigest::of(secret), endpoint, address }),
            ("bearer", false) => None,
            ("dpop", false) => {
                Some(Proof { headers: values(request.headers(), "dpop"), http_method: request.method().to_string() })
            }
            _ => return Err(Failure::BadCredential("not a bearer token")),
        };
        let also_accepts = if rest.starts_with("/read/") { cites_reader_pages } else { |_: &str| false };
        let presented = Presented { token: secret.into(), proof, path: path.to_owned(), also_accepts };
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
    matches!(split_tenant(endpoint), Ok((_, MCP | RESEARCH)))
}

pub(crate) fn values(headers: &HeaderMap, name: &str) -> Vec<String> {
    headers.get_all(name).iter().map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned()).collect()
}
