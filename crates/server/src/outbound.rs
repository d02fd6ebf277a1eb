//! The shapes of requests that the server makes of OAuth providers.

use base64::prelude::{BASE64_STANDARD, Engine};
use scopewell_egress::http::{HeaderMap, HeaderValue, header};
use scopewell_egress::{EgressError, Fetched};
use serde_json::Value;
use url::form_urlencoded::{Serializer, byte_serialize};

/// A form, from an OAuth client that authenticates with HTTP Basic (RFC 6749, 2.3.1).
pub(crate) fn form_request(client_id: &str, secret: &str, fields: &[(&str, &str)]) -> (HeaderMap, Vec<u8>) {
    let pair = [client_id, secret].map(|part| byte_serialize(part.as_bytes()).collect::<String>()).join(":");
    let mut headers =
        HeaderMap::from_iter([(header::CONTENT_TYPE, HeaderValue::from_static("application/x-www-form-urlencoded"))]);
    headers.extend(
        HeaderValue::from_str(&format!("Basic {}", BASE64_STANDARD.encode(pair)))
            .map(|value| (header::AUTHORIZATION, value)),
    );
    (headers, Serializer::new(String::new()).extend_pairs(fields).finish().into_bytes())
}

/// No error quotes the reply, which may hold a token.
pub(crate) fn json_from(fetched: Result<Fetched, EgressError>) -> Result<Value, String> {
    match fetched.map_err(|error| error.to_string())? {
        Fetched { status, body, .. } if status.is_success() => {
            serde_json::from_slice(&body).map_err(|_| "its answer is not JSON".to_owned())
        }
        Fetched { status, .. } => Err(format!("it answered {status}")),
    }
}
