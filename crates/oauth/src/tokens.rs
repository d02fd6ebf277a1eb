//! Getting tokens at the token endpoint, and refreshing them.

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::{SignedDuration, Timestamp};
use scopewell_egress::http::{HeaderMap, HeaderValue, header};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;
use url::form_urlencoded::{Serializer, byte_serialize};

use crate::error::OAuthError;
use crate::registration::Registration;
use crate::server::ProtectedServer;

const FORM: &str = "application/x-www-form-urlencoded";
/// A token is refreshed this long before it expires, or after four fifths of a shorter life.
const MARGIN_SECONDS: i64 = 60;

/// One person's sign-in at one server. It holds secrets, and so has no `Debug`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Tokens {
    access: String,
    refresh: Option<String>,
    renew_at: Option<Timestamp>,
    /// The only URL that they are sent to.
    server: Url,
    resource: String,
    registration: Registration,
}

impl Tokens {
    /// The bearer token.
    pub fn access(&self) -> &str {
        &self.access
    }

    /// Whether it is time to refresh them.
    pub fn are_due(&self) -> bool {
        self.renew_at.is_some_and(|time| time <= Timestamp::now())
    }
}

impl ProtectedServer {
    /// Whether they were given for this server, and not for one that had its name before.
    pub fn takes(&self, tokens: &Tokens) -> bool {
        tokens.server == self.url
    }

    /// Nothing if the sign-in has ended. An error leaves it as it was.
    pub async fn refresh(&self, tokens: &Tokens) -> Result<Option<Tokens>, OAuthError> {
        let Some(refresh) = &tokens.refresh else { return Ok(None) };
        let fields = [("grant_type", "refresh_token"), ("refresh_token", refresh)];
        match self.fetch_tokens(&tokens.registration, &tokens.resource, &fields).await {
            Ok(new) => Ok(Some(Tokens { refresh: new.refresh.clone().or(Some(refresh.clone())), ..new })),
            // The operator can mend their own client, and nobody should have to sign in again for that.
            Err(OAuthError::Refused(word)) if word != "invalid_client" || self.config.secret.is_none() => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub(crate) async fn fetch_tokens(
        &self,
        registration: &Registration,
        resource: &str,
        fields: &[(&str, &str)],
    ) -> Result<Tokens, OAuthError> {
        let (headers, form) = self.token_request(registration, resource, fields)?;
        let answer = self.post(&registration.token_endpoint, headers, (FORM, form)).await?;
        let fields: Value = serde_json::from_slice(&answer.body).unwrap_or_default();
        let text = |name| fields.get(name).and_then(Value::as_str).filter(|text| !text.is_empty());
        let is_passing = answer.status.is_server_error() || answer.status == 429;
        // GitHub refuses with the status 200.
        let access = match (text("access_token"), text("error")) {
            (Some(access), None) if answer.status.is_success() => access.to_owned(),
            (_, Some(word)) if !is_passing => return Err(OAuthError::refused(word)),
            _ => return Err(OAuthError::unusable(format!("its token endpoint gave no token ({})", answer.status))),
        };
        let lifetime = fields.get("expires_in").and_then(Value::as_i64).or_else(|| text("expires_in")?.parse().ok());
        let renew_at = lifetime.filter(|seconds| *seconds > 0).and_then(|seconds| {
            Timestamp::now().checked_add(SignedDuration::from_secs(seconds - MARGIN_SECONDS.min(seconds / 5))).ok()
        });
        Ok(Tokens {
            access,
            refresh: text("refresh_token").map(str::to_owned),
            renew_at,
            server: self.url.clone(),
            resource: resource.to_owned(),
            registration: registration.clone(),
        })
    }

    fn token_request(
        &self,
        registration: &Registration,
        resource: &str,
        fields: &[(&str, &str)],
    ) -> Result<(HeaderMap, String), OAuthError> {
        let mut headers = HeaderMap::new();
        let mut form = Serializer::new(String::new());
        form.extend_pairs(fields).append_pair("resource", resource).append_pair("client_id", &registration.client_id);
        match self.secret_of(registration)? {
            Some(secret) if registration.sends_secret_in_form => {
                form.append_pair("client_secret", &secret);
            }
            Some(secret) => {
                let pair =
                    [&registration.client_id, &secret].map(|part| String::from_iter(byte_serialize(part.as_bytes())));
                let basic = HeaderValue::try_from(format!("Basic {}", BASE64_STANDARD.encode(pair.join(":"))));
                headers.insert(header::AUTHORIZATION, basic.map_err(OAuthError::unusable)?);
            }
            None => {}
        }
        Ok((headers, form.finish()))
    }
}
