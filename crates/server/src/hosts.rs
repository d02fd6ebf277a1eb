//! Host and Origin checks, which keep a web page from reaching the server through a visitor's browser.

use std::net::{IpAddr, SocketAddr};

use scopewell_gate::Failure;
use url::{Host, Url};

pub(crate) struct Hosts {
    pub(crate) bound: SocketAddr,
    pub(crate) public_url: Option<Url>,
    pub(crate) scheme: &'static str,
}

impl Hosts {
    pub(crate) fn base_url(&self) -> String {
        match (&self.public_url, self.bound) {
            (Some(public), _) => public.as_str().trim_end_matches('/').to_owned(),
            (None, bound) if bound.ip().is_unspecified() => format!("{}://localhost:{}", self.scheme, bound.port()),
            (None, bound) => format!("{}://{bound}", self.scheme),
        }
    }

    pub(crate) fn check(&self, hosts: &[String], origins: &[String]) -> Result<(), Failure> {
        let asked = match hosts {
            [host] if !host.contains(['@', '/', '\\', '?', '#']) => Url::parse(&format!("http://{host}")).ok(),
            _ => None,
        };
        let is_public = |url: &Url| self.public_url.as_ref().is_some_and(|public| public.host() == url.host());
        if !asked.is_some_and(|url| self.is_this_machine(&url) || is_public(&url)) {
            return Err(Failure::ForeignHost);
        }

        let is_own = |url: Url| {
            self.public_url.as_ref().is_some_and(|public| public.origin() == url.origin())
                || (url.scheme() == self.scheme
                    && self.is_this_machine(&url)
                    && url.port_or_known_default() == Some(self.bound.port()))
        };
        if origins.iter().all(|origin| Url::parse(origin).is_ok_and(is_own)) {
            Ok(())
        } else {
            Err(Failure::ForeignOrigin)
        }
    }

    /// These names cannot be pointed here by someone else's DNS.
    fn is_this_machine(&self, url: &Url) -> bool {
        let is_own =
            |address: IpAddr| address.is_loopback() || (address == self.bound.ip() && !address.is_unspecified());
        match url.host() {
            Some(Host::Domain(name)) => name == "localhost",
            Some(Host::Ipv4(address)) => is_own(address.into()),
            Some(Host::Ipv6(address)) => is_own(address.into()),
            None => false,
        }
    }
}
