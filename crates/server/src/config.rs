//! The configuration file. A key that is not known is an error, since it may be a misspelt safeguard.

use std::collections::{BTreeMap, BTreeSet};
use std::num::{NonZeroU16, NonZeroU32};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use ipnet::IpNet;
use scopewell_admin::{PushConfig, SearchConfig, SourceConfig, SyncedSource};
use scopewell_egress::{Destination, SecretSource, is_confidential, optional_web_url, parse_web_url};
use scopewell_gate::Rates;
use scopewell_guard::UpstreamConfig;
use scopewell_identity::{IssuerConfig, Issuers};
use scopewell_problem::Problem;
use scopewell_scope::{Environment, Project, Tenant};
use scopewell_sign_in::{PasskeySite, SignInConfig};
use scopewell_store::{Durability, Redaction};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use url::Url;

use crate::log::LogFormat;
use crate::settings_file::SettingsFile;

const MIN_SEAL_BYTES: usize = 32;
/// A user's limit is this many credentials' worth, unless it is configured.
const CREDENTIALS_PER_USER: NonZeroU32 = NonZeroU32::MIN.saturating_add(4);
const ANONYMOUS_RATE: NonZeroU32 = NonZeroU32::MIN.saturating_add(49);

/// The whole file, which docs/configuration.md describes.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub server: ServerConfig,
    pub audit: AuditConfig,
    pub egress: EgressConfig,
    pub search: SearchConfig,
    pub sign_in: SignInConfig,
    #[serde(rename = "issuer")]
    pub issuers: Vec<IssuerConfig>,
    #[serde(rename = "source")]
    pub sources: Vec<SourceConfig>,
    #[serde(rename = "upstream")]
    pub upstreams: BTreeMap<Project, UpstreamConfig>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServerConfig {
    pub listen: String,
    #[serde(deserialize_with = "optional_web_url")]
    pub public_url: Option<Url>,
    /// Whether it is its own OAuth authorization server.
    pub sign_in: bool,
    /// The other sites whose scripts may call the MCP and OAuth endpoints.
    pub allowed_origins: Vec<Origin>,
    pub rate_limit: RateLimit,
    pub user_rate_limit: Option<RateLimit>,
    pub anonymous_rate_limit: Option<RateLimit>,
    /// A key works only in the environment that it was made for.
    pub environment: String,
    pub cache_mib: u32,
    pub tls: Option<TlsConfig>,
    /// Their `X-Forwarded-For` is believed.
    #[serde(deserialize_with = "networks")]
    pub trusted_proxies: Vec<IpNet>,
    pub metrics_token: Option<SecretSource>,
    pub log_format: LogFormat,
    /// In flight at once. A tenant may have half.
    pub max_requests: NonZeroU16,
    /// For a handshake and a first request's headers. A body, or a write that the client does not read, has three times as long.
    pub client_seconds: NonZeroU16,
    /// At `/all/mcp`, a caller who has more of the upstreams' tools gets a search over them.
    pub max_listed_tools: Option<usize>,
}

/// A certificate chain and its private key, both in PEM.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TlsConfig {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AuditConfig {
    pub sync: Durability,
    pub redact: Redaction,
    pub retention_days: Option<NonZeroU16>,
    pub push: Option<PushConfig>,
    /// Encrypts the log's secrets in PostgreSQL and in backups.
    pub seal: Option<SecretSource>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EgressConfig {
    /// Hosts that may be contacted besides a publish's source, an issuer's own and a model's hub, at any address.
    pub allow: Vec<Destination>,
}

/// A site, spelt as a browser names it in an `Origin` header.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Origin(pub(crate) String);

/// Requests a second.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RateLimit(pub(crate) Option<NonZeroU32>);

impl Default for ServerConfig {
    fn default() -> Self {
        let rate_limit = RateLimit(NonZeroU32::new(200));
        Self {
            listen: "127.0.0.1:7878".to_owned(),
            public_url: None,
            sign_in: false,
            allowed_origins: Vec::new(),
            rate_limit,
            user_rate_limit: None,
            anonymous_rate_limit: None,
            environment: "default".to_owned(),
            cache_mib: 256,
            tls: None,
            trusted_proxies: Vec::new(),
            metrics_token: None,
            log_format: LogFormat::Text,
            max_requests: NonZeroU16::MIN.saturating_add(1023),
            client_seconds: NonZeroU16::MIN.saturating_add(9),
            max_listed_tools: None,
        }
    }
}

impl Config {
    /// Paths in it mean the same from whichever folder the server is started.
    pub fn read(file: &Path) -> Result<Self, Problem> {
        Self::parse(file, &SettingsFile::configuration(file).text()?).map(|(config, _)| config)
    }

    /// With all that `text` says besides its upstreams' policies.
    pub(crate) fn parse(file: &Path, text: &str) -> Result<(Self, Value), Problem> {
        let settings = SettingsFile::configuration(file);
        let (mut config, mut written): (Self, Value) = (settings.parse(text)?, settings.parse(text)?);
        for (name, table) in written.get_mut("upstream").and_then(Value::as_object_mut).into_iter().flatten() {
            if let Some(upstream) = name.parse().ok().and_then(|name: Project| config.upstreams.get_mut(&name)) {
                upstream.take_policy_from(table);
            }
        }
        let whole = std::path::absolute(file).unwrap_or_default();
        let folder = whole.parent().unwrap_or(&whole);
        for upstream in config.upstreams.values_mut() {
            upstream.settle_in(folder);
        }
        config.search.settle_in(folder);
        config.sources.iter_mut().for_each(|source| source.settle_in(folder));
        if let Some(tls) = &mut config.server.tls {
            tls.certificate = folder.join(&tls.certificate);
            tls.key = folder.join(&tls.key);
        }
        match config.fault() {
            Some(fault) => Err(settings.wrong(&fault)),
            None => Ok((config, written)),
        }
    }

    /// Keeps `own` and each file that this names out of every sandbox.
    pub fn protect(&mut self, own: &[PathBuf]) {
        let secrets = self.secrets().chain(&self.audit.seal);
        let mut files = own.to_vec();
        files.extend(secrets.filter_map(SecretSource::file).map(Path::to_owned));
        files.extend(self.server.tls.iter().map(|tls| tls.key.clone()));
        files.extend(self.upstreams.values().flat_map(UpstreamConfig::files));
        for upstream in self.upstreams.values_mut() {
            upstream.protected = files.iter().filter_map(|file| std::path::absolute(file).ok()).collect();
        }
    }

    /// Where this server is, for keys that are bound to one place.
    pub fn environment(&self) -> Environment {
        let audience = self.server.public_url.as_ref().map(|url| url.as_str().trim_end_matches('/').to_owned());
        Environment { name: self.server.environment.clone(), audience }
    }

    pub(crate) fn open_issuers(&self) -> Issuers {
        Issuers::new(&self.issuers, &self.egress.allow, self.environment().audience.unwrap_or_default())
    }

    /// Finds a missing secret when the server starts, and not at the first request that needs it.
    pub fn check_secrets(&self) -> Result<(), Problem> {
        for source in self.secrets() {
            source.read().map_err(|cause| Problem::new(cause, "provide the secret that the configuration names"))?;
        }
        self.sources.iter().try_for_each(|source| source.webhook_secret().map(drop))
    }

    fn secrets(&self) -> impl Iterator<Item = &SecretSource> {
        let of_issuers = self.issuers.iter().flat_map(IssuerConfig::secrets);
        of_issuers.chain(self.sources.iter().flat_map(SourceConfig::secrets)).chain(&self.server.metrics_token)
    }

    /// `home` is the tenant of those that name none.
    pub fn synced_sources(&self, home: &Tenant) -> Vec<SyncedSource> {
        self.sources.iter().map(|source| SyncedSource::new(source, home, &self.egress.allow)).collect()
    }

    /// Warnings about the built-in sign-in at the server with this public URL, or why it cannot be there at all.
    pub fn check_sign_in(&self, base: &str) -> Result<Vec<Problem>, Problem> {
        if !self.server.sign_in {
            return Ok(Vec::new());
        }
        if !Url::parse(base).is_ok_and(|url| is_confidential(&url)) {
            let cause = format!("the built-in sign-in would send tokens unencrypted to {base}");
            return Err(Problem::new(cause, "give --public-url an https URL, or listen on loopback"));
        }
        let mut warnings = Vec::new();
        if PasskeySite::of(base).is_none() {
            let cause = "a passkey does not work at an IP address, so nobody can accept an invitation";
            warnings.push(Problem::new(cause, "give `public_url` a host name"));
        }
        for IssuerConfig { name, .. } in self.issuers.iter().filter(|issuer| issuer.console.is_none()) {
            let cause = format!("clients now begin at the built-in sign-in, which cannot send people on to {name}");
            warnings.push(Problem::new(cause, "set that issuer's `console`"));
        }
        Ok(warnings)
    }

    /// What encrypts the log's secrets, if anything does.
    pub fn seal(&self) -> Result<Option<String>, Problem> {
        const HELP: &str = "provide the seal; `openssl rand -hex 32` makes a new one";
        let Some(source) = &self.audit.seal else { return Ok(None) };
        let seal = source.read().map_err(|cause| Problem::new(cause, HELP))?;
        if seal.len() < MIN_SEAL_BYTES {
            return Err(Problem::new(format!("the seal has fewer than {MIN_SEAL_BYTES} characters"), HELP));
        }
        Ok(Some(seal))
    }

    fn fault(&self) -> Option<String> {
        if self.audit.push.as_ref().is_some_and(|push| !is_confidential(&push.url)) {
            return Some("the `url` of [audit.push] must be https, or http on loopback".to_owned());
        }
        if let Some(fault) = self.sign_in.fault() {
            return Some(format!("in [sign_in], {fault}"));
        }
        for (number, issuer) in self.issuers.iter().enumerate() {
            if let Some(fault) = issuer.fault(self.issuers.split_at(number).0) {
                return Some(format!("in the issuer {}, {fault}", issuer.name));
            }
        }
        let mut names = BTreeSet::new();
        for source @ SourceConfig { tenant, project, name, .. } in &self.sources {
            let is_repeated = !names.insert((tenant.clone().unwrap_or_default(), project, name));
            let repeated = || is_repeated.then(|| "it is there twice; give each its own `name`".to_owned());
            if let Some(fault) = source.fault().or_else(repeated) {
                return Some(format!("in the source {name} of {project}, {fault}"));
            }
        }
        None
    }
}

impl ServerConfig {
    /// What it speaks at `listen`.
    pub fn scheme(&self) -> &'static str {
        if self.tls.is_some() { "https" } else { "http" }
    }

    pub(crate) fn rates(&self) -> Rates {
        let rate = self.rate_limit.0;
        let per_user = RateLimit(rate.map(|rate| rate.saturating_mul(CREDENTIALS_PER_USER)));
        let anonymous = RateLimit(rate.map(|rate| rate.min(ANONYMOUS_RATE)));
        Rates {
            per_credential: rate,
            per_user: self.user_rate_limit.unwrap_or(per_user).0,
            per_anonymous_network: self.anonymous_rate_limit.unwrap_or(anonymous).0,
        }
    }
}

impl TryFrom<String> for Origin {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let url = parse_web_url(&text).ok().filter(|url| url.path() == "/" && !text.contains('*'));
        url.map(|url| Self(url.origin().ascii_serialization()))
            .ok_or("an allowed origin is one site, such as http://localhost:6274, with no path or wildcard")
    }
}

impl RateLimit {
    pub const OFF: Self = Self(None);
}

impl FromStr for RateLimit {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.eq_ignore_ascii_case("off") {
            return Ok(Self::OFF);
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

/// Each is a network, or one address.
fn networks<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<IpNet>, D::Error> {
    let parse = |text: &String| text.parse().or_else(|_| text.parse::<std::net::IpAddr>().map(IpNet::from));
    let networks = Vec::<String>::deserialize(deserializer)?.iter().map(parse).collect::<Result<_, _>>();
    networks.map_err(|_| D::Error::custom("a trusted proxy is an address or a network, such as 10.0.0.0/8"))
}
