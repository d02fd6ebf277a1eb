//! Who sent an HTTP request, as far as its headers say.

use std::net::IpAddr;

use axum::extract::Request;
use scopewell_scope::Tenant;
use scopewell_store::{KEY_PREFIX, SecretDigest};

use super::routes::{Peer, Shared, values};
use crate::Caller;
use crate::mcp::Failure;
use crate::oauth::Presented;

impl Shared {
    pub(crate) fn check_host(&self, request: &Request) -> Result<(), Failure> {
        self.hosts.check(&values(request.headers(), "host"), &values(request.headers(), "origin"))
    }

    /// The nearest address that is no trusted proxy's. What stands before it in the header is that client's own claim.
    pub(crate) fn address_of(&self, request: &Request) -> Result<IpAddr, Failure> {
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
    pub(crate) fn caller_of(&self, request: &Request, endpoint: Option<Tenant>) -> Result<Caller, Failure> {
        self.check_host(request)?;
        let mut query = url::form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes());
        if query.any(|(name, value)| {
            name.to_lowercase().contains("token") || value.contains(KEY_PREFIX) || value.starts_with("eyJ")
        }) {
            return Err(Failure::BadCredential("in the query string"));
        }
        let address = self.address_of(request)?;
        let authorization = values(request.headers(), "authorization");
        let (scheme, secret) = match authorization.as_slice() {
            [] => return endpoint.map(|tenant| Caller::Anonymous { tenant, address }).ok_or(Failure::NoCredential),
            [value] => value
                .split_once(' ')
                .map(|(scheme, secret)| (scheme.to_ascii_lowercase(), secret.trim()))
                .unwrap_or_default(),
            _ => return Err(Failure::BadCredential("several")),
        };
        // A key is never shown to an issuer.
        let proof = match (scheme.as_str(), secret.contains(KEY_PREFIX)) {
            ("bearer", true) => return Ok(Caller::Key { secret: SecretDigest::of(secret), endpoint }),
            ("bearer", false) => None,
            ("dpop", false) => Some((values(request.headers(), "dpop"), request.method().to_string())),
            _ => return Err(Failure::BadCredential("not a bearer token")),
        };
        Ok(Caller::Token {
            presented: Presented { token: secret.into(), proof, path: request.uri().path().to_owned() },
            endpoint,
            address,
        })
    }
}
