//! What an upstream is shown in place of the client's token (K2).

use std::sync::Arc;
use std::time::{Duration, Instant};

use moka::sync::Cache;
use scopewell_client::{HeaderMap, HeaderValue};
use scopewell_egress::http::{HeaderName, Method, header};
use scopewell_egress::{Client, Destination, Dialler, Limits, Policy};
use scopewell_store::SecretDigest;
use serde_json::Value;
use url::Url;

use crate::config::CredentialConfig;
use crate::oauth::Token;
use crate::outbound::{form_request, json_from};

const LIMITS: Limits = Limits { time: Duration::from_secs(10), bytes: 1 << 20 };
const CACHED_TOKENS: u64 = 10_000;
const UNSTATED_LIFETIME_SECONDS: u64 = 60;
const LONGEST_LIFETIME_SECONDS: u64 = 3600;
const ACCESS_TOKEN: &str = "urn:ietf:params:oauth:token-type:access_token";

pub(super) struct Credential {
    config: CredentialConfig,
    resource: Url,
    client: Client,
    /// Under the token that each was exchanged for, if any, with the time to get another.
    tokens: Cache<Option<SecretDigest>, (Arc<str>, Instant)>,
}

impl Credential {
    pub(super) fn new(config: CredentialConfig, resource: Url) -> Result<Self, String> {
        config.secret.read()?;
        let named = config.token_url.iter().filter_map(|url| Destination::of(url).ok());
        let client = Client::new(Dialler::new(Policy::naming(named)));
        Ok(Self { config, resource, client, tokens: Cache::new(CACHED_TOKENS) })
    }

    pub(super) fn is_per_user(&self) -> bool {
        self.config.exchange_for.is_some()
    }

    /// A token goes back only to the issuer that the configuration names.
    pub(super) fn suits(&self, token: Option<&Token>) -> bool {
        self.config
            .exchange_for
            .as_ref()
            .is_none_or(|name| token.is_some_and(|token| token.issuer.name.as_str() == name))
    }

    pub(super) async fn headers(&self, token: Option<&Token>) -> Result<HeaderMap, String> {
        let secret = match &self.config.token_url {
            None => self.config.secret.read()?.into(),
            Some(_) if !self.suits(token) => return Err("the caller has no token that can be exchanged".to_owned()),
            Some(url) => match self.tokens.get(&self.key(token)).filter(|(_, until)| Instant::now() < *until) {
                Some((known, _)) => known,
                None => self
                    .fetch(url, token)
                    .await
                    .map_err(|cause| format!("its token endpoint gave no token: {cause}"))?,
            },
        };
        let (name, value) = match self.config.header.as_ref().and_then(|name| name.parse::<HeaderName>().ok()) {
            Some(name) => (name, HeaderValue::from_str(&secret)),
            None => (header::AUTHORIZATION, HeaderValue::from_str(&format!("Bearer {secret}"))),
        };
        Ok(HeaderMap::from_iter([(name, value.map_err(|_| "its credential cannot be put in a header")?)]))
    }

    pub(super) fn forget(&self, token: Option<&Token>) {
        self.tokens.invalidate(&self.key(token));
    }

    fn key(&self, token: Option<&Token>) -> Option<SecretDigest> {
        token.filter(|_| self.is_per_user()).map(|token| SecretDigest::of(&token.text))
    }

    async fn fetch(&self, url: &Url, token: Option<&Token>) -> Result<Arc<str>, String> {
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
        let (headers, body) = form_request(client_id.as_deref().unwrap_or_default(), &secret.read()?, &fields);
        let answer = json_from(self.client.exchange(Method::POST, url, headers, body, LIMITS).await)?;
        let issued: Arc<str> = answer.get("access_token").and_then(Value::as_str).ok_or("its answer has none")?.into();
        if token.is_some_and(|token| token.text == issued) {
            return Err("it returned the client's own".to_owned());
        }
        let seconds = answer.get("expires_in").and_then(Value::as_u64).unwrap_or(UNSTATED_LIFETIME_SECONDS);
        let until = Instant::now() + Duration::from_secs(seconds.min(LONGEST_LIFETIME_SECONDS)).mul_f32(0.8);
        self.tokens.insert(self.key(token), (Arc::clone(&issued), until));
        Ok(issued)
    }
}
