//! The authorization code flow: where a browser is sent, and what it comes back with.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use url::Url;

use crate::error::OAuthError;
use crate::registration::Registration;
use crate::server::ProtectedServer;
use crate::tokens::Tokens;

/// A sign-in whose person is at the authorization server. It holds secrets, and so has no `Debug`.
#[derive(Serialize, Deserialize)]
pub struct Pending {
    state: String,
    verifier: String,
    redirect: Url,
    resource: String,
    registration: Registration,
    /// The provider says that it names itself in each answer (RFC 9207).
    needs_issuer: bool,
}

impl Pending {
    /// Whether a browser that came back with this query was sent by this sign-in.
    pub fn is_answered_by(&self, query: &str) -> bool {
        field(query, "state").is_some_and(|state| Sha256::digest(state) == Sha256::digest(&self.state))
    }
}

impl ProtectedServer {
    /// Where to send the person's browser, which will come back to `redirect`.
    pub async fn begin(&self, redirect: Url) -> Result<(Url, Pending), OAuthError> {
        let found = self.discover().await?;
        let pending = Pending {
            state: random_text()?,
            verifier: random_text()?,
            registration: self.register(&found.provider, &redirect).await?,
            redirect,
            resource: found.resource.clone(),
            needs_issuer: found.provider.authorization_response_iss_parameter_supported == Some(true),
        };
        let mut url = found.provider.authorization_endpoint.clone();
        url.query_pairs_mut()
            .extend_pairs([
                ("response_type", "code"),
                ("client_id", &pending.registration.client_id),
                ("redirect_uri", pending.redirect.as_str()),
                ("resource", &pending.resource),
                ("state", &pending.state),
                ("code_challenge", &BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&pending.verifier))),
                ("code_challenge_method", "S256"),
            ])
            .extend_pairs((!found.scopes.is_empty()).then(|| ("scope", found.scopes.join(" "))))
            .extend_pairs(found.asks_for_offline_access().then_some(("prompt", "consent")));
        Ok((url, pending))
    }

    /// `query` is what the browser came back with.
    pub async fn finish(&self, pending: &Pending, query: &str) -> Result<Tokens, OAuthError> {
        let is_from_issuer =
            field(query, "iss").map_or(!pending.needs_issuer, |own| own == pending.registration.issuer);
        if !pending.is_answered_by(query) || !is_from_issuer {
            return Err(OAuthError::unusable("the answer is not to this sign-in, or is from another issuer"));
        }
        let Some(code) = field(query, "code") else {
            return Err(OAuthError::refused(&field(query, "error").unwrap_or_default()));
        };
        let fields = [
            ("grant_type", "authorization_code"),
            ("code", &code),
            ("redirect_uri", pending.redirect.as_str()),
            ("code_verifier", &pending.verifier),
        ];
        self.fetch_tokens(&pending.registration, &pending.resource, &fields).await
    }
}

fn field(query: &str, name: &str) -> Option<String> {
    url::form_urlencoded::parse(query.as_bytes()).find(|(own, _)| own == name).map(|(_, value)| value.into_owned())
}

pub(crate) fn random_text() -> Result<String, OAuthError> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(OAuthError::unusable)?;
    Ok(BASE64_URL_SAFE_NO_PAD.encode(bytes))
}
