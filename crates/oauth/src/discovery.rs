//! Finding a server's authorization server (RFC 9728), and that one's endpoints (RFC 8414).

use scopewell_egress::http::{HeaderMap, HeaderValue, header};
use scopewell_egress::is_confidential;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use url::Url;

use crate::error::OAuthError;
use crate::server::{JSON, ProtectedServer};

const PING: &str = r#"{"jsonrpc":"2.0","id":0,"method":"ping"}"#;
const OFFLINE_SCOPE: &str = "offline_access";

scopewell_page::patterns! {
    PARAMETER = r#"(?i)\b(resource_metadata|scope)\s*=\s*(?:"([^"]*)"|([^\s,"]+))"#;
}

/// Where a person signs in for a server, and what is asked for there.
pub(crate) struct Discovered {
    pub(crate) resource: String,
    pub(crate) scopes: Vec<String>,
    pub(crate) provider: ProviderMetadata,
}

#[derive(Deserialize)]
struct ResourceMetadata {
    resource: String,
    authorization_servers: Option<Vec<String>>,
    scopes_supported: Option<Vec<String>>,
}

#[derive(Deserialize)]
pub(crate) struct ProviderMetadata {
    pub(crate) issuer: String,
    pub(crate) authorization_endpoint: Url,
    pub(crate) token_endpoint: Url,
    pub(crate) registration_endpoint: Option<Url>,
    pub(crate) token_endpoint_auth_methods_supported: Option<Vec<String>>,
    pub(crate) authorization_response_iss_parameter_supported: Option<bool>,
    code_challenge_methods_supported: Option<Vec<String>>,
    scopes_supported: Option<Vec<String>>,
}

impl Discovered {
    /// An OpenID provider gives a refresh token only for this scope, and only if it asks the person.
    pub(crate) fn asks_for_offline_access(&self) -> bool {
        self.scopes.iter().any(|scope| scope == OFFLINE_SCOPE)
    }
}

impl ProtectedServer {
    pub(crate) async fn discover(&self) -> Result<Discovered, OAuthError> {
        let challenge = self.challenge().await?;
        let described = self.describe(parameter(&challenge, "resource_metadata")).await?;
        // A server of the revision 2025-03-26 has no such document, and is its own issuer.
        let named = described.authorization_servers.into_iter().flatten().next();
        let issuer = self.config.issuer.clone().or(named).unwrap_or_else(|| self.url.origin().ascii_serialization());
        let provider = self.provider(&issuer).await?;

        let mut scopes = match self.config.scope.as_deref().or(parameter(&challenge, "scope")) {
            Some(scope) => scope.split_whitespace().map(str::to_owned).collect(),
            None => described.scopes_supported.unwrap_or_default(),
        };
        let is_offline = |scope: &String| scope == OFFLINE_SCOPE;
        let may_add = self.config.scope.is_none() && !scopes.is_empty() && !scopes.iter().any(is_offline);
        if may_add && provider.scopes_supported.iter().flatten().any(is_offline) {
            scopes.push(OFFLINE_SCOPE.to_owned());
        }
        Ok(Discovered { resource: described.resource, scopes, provider })
    }

    /// What the server says to a request with no token.
    async fn challenge(&self) -> Result<String, OAuthError> {
        let accepted = HeaderValue::from_static("application/json, text/event-stream");
        let headers = HeaderMap::from_iter([(header::ACCEPT, accepted)]);
        let answer = self.post(&self.url, headers, (JSON, PING.to_owned())).await?;
        let lines = answer.headers.get_all(header::WWW_AUTHENTICATE).iter().filter_map(|line| line.to_str().ok());
        Ok(Vec::from_iter(lines).join(", "))
    }

    async fn describe(&self, named: Option<&str>) -> Result<ResourceMetadata, OAuthError> {
        const KIND: &str = "/.well-known/oauth-protected-resource";
        let (origin, path) = (self.url.origin().ascii_serialization(), self.url.path().trim_end_matches('/'));
        let places = match named {
            Some(named) => vec![named.to_owned()],
            None => vec![format!("{origin}{KIND}{path}"), format!("{origin}{KIND}")],
        };
        let Some(described) = self.first_document::<ResourceMetadata>(&places).await? else {
            let resource = format!("{origin}{}", self.url.path());
            return Ok(ResourceMetadata { resource, authorization_servers: None, scopes_supported: None });
        };
        // Otherwise it could get a token that is meant for another server.
        let is_own = described.resource.parse().is_ok_and(|resource: Url| {
            let start = format!("{}/", resource.path().trim_end_matches('/'));
            resource.origin() == self.url.origin() && format!("{path}/").starts_with(&start)
        });
        if is_own { Ok(described) } else { Err(OAuthError::unusable("its metadata is about another server")) }
    }

    async fn provider(&self, issuer: &str) -> Result<ProviderMetadata, OAuthError> {
        let url = Url::parse(issuer).map_err(|_| OAuthError::unusable("its authorization server has no URL"))?;
        let (origin, path) = (url.origin().ascii_serialization(), url.path().trim_end_matches('/'));
        let mut places = vec![
            format!("{origin}/.well-known/oauth-authorization-server{path}"),
            format!("{origin}/.well-known/openid-configuration{path}"),
            format!("{origin}{path}/.well-known/openid-configuration"),
        ];
        places.dedup();
        let provider: ProviderMetadata = self
            .first_document(&places)
            .await?
            .ok_or_else(|| OAuthError::unusable(format!("{origin} has no metadata of an authorization server")))?;
        // Some libraries add a slash to a bare origin in one document and not in the other.
        let fault = if Url::parse(&provider.issuer).ok().as_ref() != Some(&url) {
            "names another issuer in its metadata"
        } else if !provider.code_challenge_methods_supported.iter().flatten().any(|method| method == "S256") {
            "does not offer PKCE with S256"
        } else if !is_confidential(&provider.authorization_endpoint) || !is_confidential(&provider.token_endpoint) {
            "has an endpoint without https"
        } else {
            return Ok(provider);
        };
        Err(OAuthError::unusable(format!("the authorization server at {origin} {fault}")))
    }

    async fn first_document<T: DeserializeOwned>(&self, places: &[String]) -> Result<Option<T>, OAuthError> {
        for place in places.iter().filter_map(|place| Url::parse(place).ok()) {
            let answer = self.get(&place).await?;
            if let Some(document) = serde_json::from_slice(&answer.body).ok().filter(|_| answer.status.is_success()) {
                return Ok(Some(document));
            }
        }
        Ok(None)
    }
}

fn parameter<'a>(challenge: &'a str, name: &str) -> Option<&'a str> {
    let mut all = PARAMETER.captures_iter(challenge);
    let found = all.find(|found| found.get(1).is_some_and(|own| own.as_str().eq_ignore_ascii_case(name)))?;
    Some(found.get(2).or(found.get(3))?.as_str())
}
