//! The shapes of requests that are made of OAuth providers.

use base64::prelude::{BASE64_STANDARD, Engine};
use http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use serde_json::Value;
use url::Url;
use url::form_urlencoded::{Serializer, byte_serialize};

use crate::client::{Client, Fetched, Limits};
use crate::destination::EgressError;
use crate::secret::{SecretError, SecretSource};

/// Why a provider gave no usable answer. None quotes its reply, which may hold a token.
#[derive(Debug, thiserror::Error)]
pub enum ProviderError {
    #[error(transparent)]
    Secret(#[from] SecretError),
    #[error(transparent)]
    Egress(#[from] EgressError),
    #[error("it answered {0}")]
    Status(StatusCode),
    #[error("{0}")]
    Unusable(&'static str),
    #[error("its metadata has no https `{0}`")]
    NoEndpoint(&'static str),
}

impl Client {
    /// Fetches a document of a provider's.
    pub async fn get_json(&self, url: &Url, limits: Limits) -> Result<Value, ProviderError> {
        json_in(&self.get(url, HeaderMap::new(), limits).await?)
    }

    /// Posts a form as an OAuth client that authenticates with HTTP Basic (RFC 6749, 2.3.1).
    pub async fn post_form(
        &self,
        url: &Url,
        (client_id, secret): (&str, &SecretSource),
        fields: &[(&str, &str)],
        limits: Limits,
    ) -> Result<Value, ProviderError> {
        let pair =
            [client_id, &secret.read()?].map(|part| byte_serialize(part.as_bytes()).collect::<String>()).join(":");
        let mut headers = HeaderMap::new();
        headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/x-www-form-urlencoded"));
        if let Ok(basic) = HeaderValue::try_from(format!("Basic {}", BASE64_STANDARD.encode(pair))) {
            headers.insert(header::AUTHORIZATION, basic);
        }
        let body = Serializer::new(String::new()).extend_pairs(fields).finish().into_bytes();
        json_in(&self.exchange(Method::POST, url, headers, body, limits).await?)
    }
}

fn json_in(fetched: &Fetched) -> Result<Value, ProviderError> {
    if !fetched.status.is_success() {
        return Err(ProviderError::Status(fetched.status));
    }
    serde_json::from_slice(&fetched.body).map_err(|_| ProviderError::Unusable("its answer is not JSON"))
}
