//! The server that a token is wanted for, and which hosts may be asked for one.

use std::time::Duration;

use scopewell_egress::http::{HeaderMap, HeaderValue, Method, header};
use scopewell_egress::{Client, Destination, Dialler, Fetched, Limits, Policy, SecretSource, is_confidential};
use serde::Deserialize;
use url::Url;

use crate::error::OAuthError;

const LIMITS: Limits = Limits { time: Duration::from_secs(10), bytes: 1 << 20 };
pub(crate) const JSON: &str = "application/json";

/// An upstream's `oauth` table. With none of its keys, all is found out from the server.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OAuthConfig {
    /// The only authorization server that is used, whatever the server names.
    pub issuer: Option<String>,
    /// Of a client that was registered by hand.
    pub client_id: Option<String>,
    pub secret: Option<SecretSource>,
    pub scope: Option<String>,
    /// Further hosts of the authorization server that are not on the public internet.
    pub hosts: Vec<Destination>,
}

/// An MCP server at which people sign in.
#[derive(Clone)]
pub struct ProtectedServer {
    pub(crate) url: Url,
    pub(crate) config: OAuthConfig,
}

impl ProtectedServer {
    /// Nothing is contacted yet.
    pub fn new(url: Url, config: OAuthConfig) -> Result<Self, OAuthError> {
        let is_sound = |issuer: &String| issuer.parse().is_ok_and(|issuer| is_confidential(&issuer));
        if !is_confidential(&url) || !config.issuer.iter().all(is_sound) {
            return Err(OAuthError::unusable("a sign-in needs the server and its issuer on https, or on loopback"));
        }
        if let Some(secret) = &config.secret {
            // Otherwise the server could name where the secret goes.
            if config.issuer.is_none() || config.client_id.is_none() {
                return Err(OAuthError::unusable("an OAuth client's secret needs its client id and its issuer"));
            }
            secret.read()?;
        }
        Ok(Self { url, config })
    }

    pub(crate) async fn get(&self, url: &Url) -> Result<Fetched, OAuthError> {
        let headers = HeaderMap::from_iter([(header::ACCEPT, HeaderValue::from_static(JSON))]);
        Ok(self.client_for(url)?.get(url, headers, LIMITS).await?)
    }

    /// No redirect is followed.
    pub(crate) async fn post(
        &self,
        url: &Url,
        mut headers: HeaderMap,
        (media_type, body): (&'static str, String),
    ) -> Result<Fetched, OAuthError> {
        headers.entry(header::ACCEPT).or_insert(HeaderValue::from_static(JSON));
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(media_type));
        Ok(self.client_for(url)?.exchange(Method::POST, url, headers, body.into_bytes(), LIMITS).await?)
    }

    /// A host that only the server has named must be on the public internet, or on loopback like the server itself.
    fn client_for(&self, url: &Url) -> Result<Client, OAuthError> {
        let wanted = Destination::of(url)?;
        if !is_confidential(url) {
            return Err(OAuthError::unusable(format!("the sign-in would use {wanted} without https")));
        }
        let own = Destination::of(&self.url)?;
        let mut named = self.config.hosts.clone();
        named.extend(self.config.issuer.iter().filter_map(|issuer| Destination::of(&issuer.parse().ok()?).ok()));
        named.extend((own.is_loopback() && wanted.is_loopback()).then(|| wanted.clone()));
        named.push(own);
        Ok(Client::new(Dialler::new(Policy::naming(named).with_public(wanted))))
    }
}
