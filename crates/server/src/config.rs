//! The configuration file. A key that is not known is an error, since it may be a misspelt safeguard.

use std::num::NonZeroU32;
use std::path::Path;
use std::str::FromStr;

use scopewell_egress::Destination;
use scopewell_store::{Durability, Redaction};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use url::Url;

use crate::Problem;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub server: ServerConfig,
    pub audit: AuditConfig,
    pub egress: EgressConfig,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServerConfig {
    pub listen: String,
    #[serde(deserialize_with = "web_url")]
    pub public_url: Option<Url>,
    pub rate_limit: RateLimit,
    pub cache_mib: u32,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AuditConfig {
    pub sync: Durability,
    pub redact: Redaction,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EgressConfig {
    /// Hosts that a publish may contact besides its source, at any address.
    pub allow: Vec<Destination>,
}

/// Requests a second for each key and each anonymous address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RateLimit(pub(crate) Option<NonZeroU32>);

impl Default for ServerConfig {
    fn default() -> Self {
        let rate_limit = RateLimit(NonZeroU32::new(200));
        Self { listen: "127.0.0.1:7878".to_owned(), public_url: None, rate_limit, cache_mib: 512 }
    }
}

impl Config {
    pub fn read(file: &Path) -> Result<Self, Problem> {
        let text = std::fs::read_to_string(file).map_err(|error| {
            Problem::new(
                format!("cannot read the configuration {}: {error}", file.display()),
                "name a UTF-8 TOML file with --config",
            )
        })?;
        toml::from_str(&text).map_err(|error: toml::de::Error| {
            let message = format!("the configuration {} is wrong: {}", file.display(), error.to_string().trim_end());
            Problem::new(message, "correct that line; docs/configuration.md lists every key")
        })
    }
}

impl FromStr for RateLimit {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.eq_ignore_ascii_case("off") {
            return Ok(Self(None));
        }
        let rate = text.parse().ok().filter(|rate: &NonZeroU32| rate.get() <= 1_000_000);
        rate.map(|rate| Self(Some(rate))).ok_or("a rate limit is 1 to 1000000 requests a second, or \"off\"")
    }
}

impl<'de> Deserialize<'de> for RateLimit {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = toml::Value::deserialize(deserializer)?;
        value.as_str().map_or_else(|| value.to_string(), str::to_owned).parse().map_err(D::Error::custom)
    }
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

fn web_url<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Url>, D::Error> {
    parse_web_url(&String::deserialize(deserializer)?).map(Some).map_err(D::Error::custom)
}
