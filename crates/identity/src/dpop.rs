//! Proof that a token's holder has the key that it is bound to (RFC 9449).

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::{SignedDuration, Timestamp};
use jsonwebtoken::jwk::ThumbprintHash;
use scopewell_store::Store;
use serde_json::Value;
use sha2::{Digest, Sha256};
use url::Url;

use crate::error::TokenError;
use crate::provider::signed_claims;
use crate::verifier::Proof;

/// A proof is good for this long on either side of its own time.
const WINDOW: SignedDuration = SignedDuration::from_secs(60);

pub(crate) fn check(proof: &Proof, url: &str, token: &str, thumbprint: &str, store: &Store) -> Result<(), TokenError> {
    let method = &proof.http_method;
    let [proof] = proof.headers.as_slice() else { return Err(TokenError::BadProof("not exactly one proof")) };
    let header = jsonwebtoken::decode_header(proof).ok().filter(|header| header.typ.as_deref() == Some("dpop+jwt"));
    let (key, header) = header
        .as_ref()
        .and_then(|header| header.jwk.as_ref().zip(Some(header)))
        .ok_or(TokenError::BadProof("malformed proof"))?;
    let claims = signed_claims(proof, header, key).ok_or(TokenError::BadProof("proof's signature"))?;
    let text = |name| claims.get(name).and_then(Value::as_str).unwrap_or_default();
    let made =
        claims.get("iat").and_then(Value::as_f64).and_then(|seconds| Timestamp::from_second(seconds as i64).ok());
    let made = made
        .filter(|made| made.duration_since(Timestamp::now()).abs() <= WINDOW)
        .ok_or(TokenError::BadProof("expired proof"))?;
    let place = |url: &str| Url::parse(url).ok().map(|url| (url.origin(), url.path().to_owned()));
    let faults = [
        (key.thumbprint(ThumbprintHash::SHA256).ok().as_deref() != Some(thumbprint), "proof by another key"),
        (text("htm") != method || place(text("htu")) != place(url), "proof for another request"),
        (text("ath") != BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(token)), "proof for another token"),
        (text("jti").is_empty(), "malformed proof"),
    ];
    if let Some((_, fault)) = faults.into_iter().find(|(is_there, _)| *is_there) {
        return Err(TokenError::BadProof(fault));
    }
    let is_first =
        store.use_once(&format!("dpop {thumbprint} {}", text("jti")), made + WINDOW * 2).map_err(TokenError::Store)?;
    if is_first { Ok(()) } else { Err(TokenError::BadProof("replayed proof")) }
}
