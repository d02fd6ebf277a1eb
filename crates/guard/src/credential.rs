//! What an upstream is shown in place of the client's token (K2).

use std::sync::Arc;
use std::time::{Duration, Instant};

use moka::sync::Cache;
use scopewell_egress::http::HeaderName;
use scopewell_egress::{Client, Destination, Limits, ProviderError, SecretError};
use scopewell_identity::Token;
use scopewell_store::SecretDigest;
use serde_json::Value;
use url::Url;

use crate::config::CredentialConfig;

const LIMITS: Limits = Limits { time: Duration::from_secs(10), bytes: 1 << 20 };
const CACHED_TOKENS: u64 = 10_000;
const UNSTATED_LIFETIME_SECONDS: u64 = 60;
const LONGEST_LIFETIME_SECONDS: u64 = 3600;
const ACCESS_TOKEN: &str = "urn:ietf:params:oauth:token-type:access_token";

pub(crate) struct UpstreamCredential {
    config: CredentialConfig,
    resource: Url,
    client: Client,
    /// Under the token that each was exchanged for, if any, with the time to get another.
    tokens: Cache<Option<SecretDigest>, (Arc<str>, Instant)>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum CredentialError {
    #[error(transparent)]
    Secret(#[from] SecretError),
    #[error("its token endpoint gave no token: {0}")]
    Provider(#[from] ProviderError),
    #[error("the caller has no token that can be exchanged")]
    NothingToExchange,
}

impl UpstreamCredential {
    pub(crate) fn new(config: CredentialConfig, resource: Url) -> Result<Self, SecretError> {
        config.secret.read()?;
        let client = Client::naming(config.token_url.iter().filter_map(|url| Destination::of(url).ok()));
        Ok(Self { config, resource, client, tokens: Cache::new(CACHED_TOKENS) })
    }

    pub(crate) fn is_per_user(&self) -> bool {
        self.config.exchange_for.is_some()
    }

    /// A token goes back only to the issuer that the configuration names.
    pub(crate) fn suits(&self, token: Option<&Token>) -> bool {
        let issuer = token.and_then(|token| token.issuer.as_ref());
        self.config.exchange_for.as_ref().is_none_or(|name| issuer.is_some_and(|issuer| issuer.name.as_str() == name))
    }

    /// The header that it is sent in, unless it is a bearer token.
    pub(crate) fn header(&self) -> Option<HeaderName> {
        self.config.header.as_ref()?.parse().ok()
    }

    pub(crate) async fn secret(&self, token: Option<&Token>) -> Result<String, CredentialError> {
        match &self.config.token_url {
            None => Ok(self.config.secret.read()?),
            Some(_) if !self.suits(token) => Err(CredentialError::NothingToExchange),
            Some(url) => match self.tokens.get(&self.key(token)) {
                Some((known, until)) if Instant::now() < until => Ok(known.to_string()),
                _ => Ok(self.fetch(url, token).await?.to_string()),
            },
        }
    }

    pub(crate) fn forget(&self, token: Option<&Token>) {
        self.tokens.invalidate(&self.key(token));
    }

    fn key(&self, token: Option<&Token>) -> Option<SecretDigest> {
        token.filter(|_| self.is_per_user()).map(|token| SecretDigest::of(&token.text))
    }

    async fn fetch(&self, url: &Url, token: Option<&Token>) -> Result<Arc<str>, ProviderError> {
        let CredentialConfig { secret, client_id, scope, audience, .. } = &self.config;
        let mut fields = match token.filter(|_| self.is_per_user()) {
            Some(token) => vec![
                ("grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"),
                ("subject_token", &token.text),
                ("subject_token_type", ACCESS_TOKEN),
                ("requested_token_type", ACCESS_TOKEN),
            ],
            None => vec![("grant_type", "client_credentials")],
        };
        fields.extend(scope.as_deref().map(|scope| ("scope", scope)));
        fields
            .push(audience.as_deref().map_or(("resource", self.resource.as_str()), |audience| ("audience", audience)));
        let answer =
            self.client.post_form(url, (client_id.as_deref().unwrap_or_default(), secret), &fields, LIMITS).await?;
        let issued = answer.get("access_token").and_then(Value::as_str);
        let issued: Arc<str> = issued.ok_or(ProviderError::Unusable("its answer has none"))?.into();
        if token.is_some_and(|token| token.text == issued) {
            return Err(ProviderError::Unusable("it returned the client's own"));
        }
        let seconds = answer.get("expires_in").and_then(Value::as_u64).unwrap_or(UNSTATED_LIFETIME_SECONDS);
        let until = Instant::now() + Duration::from_secs(seconds.min(LONGEST_LIFETIME_SECONDS)).mul_f32(0.8);
        self.tokens.insert(self.key(token), (Arc::clone(&issued), until));
        Ok(issued)
    }
}
