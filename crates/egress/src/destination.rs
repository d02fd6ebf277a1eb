//! Where a connection may go, and why one is refused or fails.

use std::collections::HashMap;
use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;
use std::time::Duration;

use url::{Host, Url};

/// A host and a port, in the one spelling that the URL standard gives them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Destination {
    pub(crate) host: Host,
    pub(crate) port: u16,
}

/// Nothing is allowed until it is added.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    destinations: HashMap<Destination, Reach>,
    domains: Vec<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    PublicOnly,
    Anywhere,
}

/// No variant quotes a URL, which may be signed.
#[derive(Clone, Debug, thiserror::Error)]
pub enum EgressError {
    #[error("only http and https URLs are fetched")]
    Scheme,
    #[error("a URL may not hold a user name or a password")]
    UserInUrl,
    #[error("{0} is not an allowed destination")]
    NotAllowed(Destination),
    #[error("{destination} leads to {address}, which is not on the public internet")]
    NotPublic { destination: Destination, address: IpAddr },
    #[error("cannot reach {destination}: {cause}")]
    Unreachable { destination: Destination, cause: String },
    #[error("the exchange failed: {0}")]
    Failed(String),
    #[error("there was no whole answer within {} seconds", .0.as_secs_f32())]
    TooSlow(Duration),
    #[error("the answer is larger than {0} bytes")]
    TooLarge(u64),
    #[error("it redirects more than {0} times")]
    TooManyRedirects(usize),
    #[error("it redirects from https to http")]
    Downgrade,
    #[error("git failed: {0}")]
    Git(String),
}

impl Destination {
    pub fn of(url: &Url) -> Result<Self, EgressError> {
        match (url.scheme(), url.host(), url.port_or_known_default()) {
            _ if !url.username().is_empty() || url.password().is_some() => Err(EgressError::UserInUrl),
            ("http" | "https", Some(host), Some(port)) => Ok(Self { host: host.to_owned(), port }),
            _ => Err(EgressError::Scheme),
        }
    }

    pub fn is_loopback(&self) -> bool {
        match &self.host {
            Host::Domain(name) => name == "localhost",
            Host::Ipv4(address) => address.is_loopback(),
            Host::Ipv6(address) => address.is_loopback(),
        }
    }
}

impl Policy {
    /// Destinations that the operator named exactly. They may be at any address.
    pub fn naming(destinations: impl IntoIterator<Item = Destination>) -> Self {
        let destinations = destinations.into_iter().map(|destination| (destination, Reach::Anywhere)).collect();
        Self { destinations, domains: Vec::new() }
    }

    /// Adds port 443 of every host under a domain, whose names may lead only to the public internet.
    #[must_use]
    pub fn with_hosts_under(mut self, domain: &'static str) -> Self {
        self.domains.push(domain);
        self
    }

    /// Adds someone's site, whose name may lead only to the public internet, unless it plainly says loopback.
    pub fn with_site(mut self, url: &Url) -> Result<Self, EgressError> {
        let site = Destination::of(url)?;
        let reach = if site.is_loopback() { Reach::Anywhere } else { Reach::PublicOnly };
        if site.port == 80 {
            self.destinations.entry(Destination { port: 443, ..site.clone() }).or_insert(Reach::PublicOnly);
        }
        self.destinations.entry(site).or_insert(reach);
        Ok(self)
    }

    /// Adds a place that a stranger has named. It must be on the public internet, unless the operator named it too.
    #[must_use]
    pub fn with_public(mut self, destination: Destination) -> Self {
        self.destinations.entry(destination).or_insert(Reach::PublicOnly);
        self
    }

    pub(crate) fn reach(&self, destination: &Destination) -> Result<Reach, EgressError> {
        if let Some(reach) = self.destinations.get(destination) {
            return Ok(*reach);
        }
        if let (Host::Domain(name), 443) = (&destination.host, destination.port)
            && self.domains.iter().any(|domain| name.strip_suffix(domain).is_some_and(|start| start.ends_with('.')))
        {
            return Ok(Reach::PublicOnly);
        }
        Err(EgressError::NotAllowed(destination.clone()))
    }
}

impl EgressError {
    /// The destination that the operator would have to name.
    pub fn refused_destination(&self) -> Option<&Destination> {
        match self {
            Self::NotAllowed(destination) | Self::NotPublic { destination, .. } => Some(destination),
            _ => None,
        }
    }

    /// The refusal inside a library's error if there is one, else that error's deepest cause.
    pub(crate) fn inside(error: &(dyn std::error::Error + 'static)) -> Self {
        let mut causes = std::iter::successors(Some(error), |error| error.source());
        let deepest = causes.clone().last().map(ToString::to_string).unwrap_or_default();
        causes.find_map(|cause| cause.downcast_ref::<Self>()).cloned().unwrap_or(Self::Failed(deepest))
    }
}

impl FromStr for Destination {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let url = if text.contains("://") { Url::parse(text) } else { Url::parse(&format!("https://{text}")) };
        let url = url.ok().filter(|url| url.path() == "/" && !text.contains('*'));
        url.and_then(|url| Self::of(&url).ok())
            .ok_or("expected one host, or a host and a port, such as cdn.example.com:443")
    }
}

impl TryFrom<String> for Destination {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.host, self.port)
    }
}

/// A URL for a message or a log: without the parts that may hold a password or a signature.
pub fn without_secrets(url: &Url) -> String {
    let origin = if url.has_host() { url.origin().ascii_serialization() } else { format!("{}://", url.scheme()) };
    origin + url.path()
}

/// Whether a secret may be sent there, and keys trusted from there.
pub fn is_confidential(url: &Url) -> bool {
    Destination::of(url).is_ok_and(|destination| url.scheme() == "https" || destination.is_loopback())
}

/// An address that can be shown to readers: it can carry no password and no signature.
pub fn parse_web_url(text: &str) -> Result<Url, &'static str> {
    let is_plain = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && url.username().is_empty()
            && url.password().or(url.query()).or(url.fragment()).is_none()
    };
    Url::parse(text)
        .ok()
        .filter(is_plain)
        .ok_or("expected a URL such as https://docs.example.com, with no user, query or fragment")
}

/// The same, for a setting that may be left out.
pub fn optional_web_url<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<Url>, D::Error> {
    let text: String = serde::Deserialize::deserialize(deserializer)?;
    parse_web_url(&text).map(Some).map_err(serde::de::Error::custom)
}
