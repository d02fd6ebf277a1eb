//! Who Scopewell is at an authorization server: a client that the operator registered, or one of its own (RFC 7591).

use scopewell_egress::Destination;
use scopewell_egress::http::HeaderMap;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use crate::discovery::ProviderMetadata;
use crate::error::OAuthError;
use crate::server::{JSON, ProtectedServer};

const IN_HEADER: &str = "client_secret_basic";
const IN_FORM: &str = "client_secret_post";

/// All that is needed in order to ask for a token. It may hold a secret, and so has no `Debug`.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Registration {
    pub(crate) issuer: String,
    pub(crate) token_endpoint: Url,
    pub(crate) client_id: String,
    /// Only one that the server issued. The operator's is read at each use.
    issued_secret: Option<String>,
    pub(crate) sends_secret_in_form: bool,
}

impl ProtectedServer {
    pub(crate) async fn register(
        &self,
        provider: &ProviderMetadata,
        redirect: &Url,
    ) -> Result<Registration, OAuthError> {
        let offers =
            |method: &str| provider.token_endpoint_auth_methods_supported.iter().flatten().any(|own| own == method);
        let with_secret = if offers(IN_FORM) && !offers(IN_HEADER) { IN_FORM } else { IN_HEADER };
        let registration = |client_id: &str, issued_secret: Option<&str>, method: &str| Registration {
            issuer: provider.issuer.clone(),
            token_endpoint: provider.token_endpoint.clone(),
            client_id: client_id.to_owned(),
            issued_secret: issued_secret.filter(|_| method != "none").map(str::to_owned),
            sends_secret_in_form: method == IN_FORM,
        };
        if let Some(client_id) = &self.config.client_id {
            return Ok(registration(client_id, None, with_secret));
        }
        let Some(endpoint) = &provider.registration_endpoint else {
            return Err(OAuthError::unusable(format!(
                "its authorization server registers no clients, so register one that redirects to {redirect}, and give \
                 its client id"
            )));
        };
        let is_native = Destination::of(redirect)?.is_loopback() && redirect.scheme() == "http";
        let wanted = if offers("none") { "none" } else { with_secret };
        let metadata = json!({
            "client_name": "Scopewell", "redirect_uris": [redirect], "response_types": ["code"],
            "grant_types": ["authorization_code", "refresh_token"], "token_endpoint_auth_method": wanted,
            "application_type": if is_native { "native" } else { "web" },
        });
        let answer = self.post(endpoint, HeaderMap::new(), (JSON, metadata.to_string())).await?;
        let fields: Value = serde_json::from_slice(&answer.body).unwrap_or_default();
        let text = |name| fields.get(name).and_then(Value::as_str);
        match (text("client_id"), text("error")) {
            (Some(id), _) => {
                Ok(registration(id, text("client_secret"), text("token_endpoint_auth_method").unwrap_or(wanted)))
            }
            (None, Some(word)) => Err(OAuthError::refused(word)),
            (None, None) => {
                Err(OAuthError::unusable(format!("registering a client was answered with {}", answer.status)))
            }
        }
    }

    /// The operator's secret goes only to the operator's issuer, for the operator's client.
    pub(crate) fn secret_of(&self, registration: &Registration) -> Result<Option<String>, OAuthError> {
        let issuer = self.config.issuer.as_deref().and_then(|issuer| Url::parse(issuer).ok());
        let is_operators = self.config.client_id.as_ref() == Some(&registration.client_id)
            && issuer == Url::parse(&registration.issuer).ok();
        match self.config.secret.as_ref().filter(|_| is_operators) {
            Some(secret) => Ok(Some(secret.read()?)),
            None => Ok(registration.issued_secret.clone()),
        }
    }
}
