//! The OAuth resource server: tokens from the configured issuers become known subjects.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::{BoxFuture, join_all};
use jiff::{SignedDuration, Timestamp};
use moka::sync::Cache;
use scopewell_egress::Destination;
use scopewell_problem::Diagnosis;
use scopewell_scope::{CLOCK_TOLERANCE, Tenant};
use scopewell_store::{SecretDigest, Store};
use serde_json::{Value, json};

use crate::claims::Token;
use crate::config::IssuerConfig;
use crate::dpop;
use crate::error::TokenError;
use crate::provider::{ALGORITHMS, Provider};
use crate::verifier::{Presented, Verifier};

const MAX_TOKEN_BYTES: usize = 16 << 10;
const CACHED_TOKENS: u64 = 20_000;

/// The identity providers that the configuration names.
pub struct Issuers {
    pub(crate) providers: Vec<Provider>,
    /// The server's public URL, without a final slash.
    base: String,
    /// Each with the moment at which its issuer must be asked again.
    verified: Cache<SecretDigest, (Arc<Token>, Instant)>,
}

impl Verifier for Issuers {
    fn verify<'a>(
        &'a self,
        token: &'a Arc<str>,
        tenant: Option<&'a Tenant>,
        admit: &'a (dyn Fn() -> Result<(), Duration> + Sync),
    ) -> BoxFuture<'a, Result<Arc<Token>, TokenError>> {
        Box::pin(async move {
            let digest = SecretDigest::of(token);
            if let Some((known, _)) = self.verified.get(&digest).filter(|(_, until)| Instant::now() < *until) {
                return Ok(known);
            }
            if self.providers.is_empty() || token.len() > MAX_TOKEN_BYTES {
                return Err(TokenError::Invalid("unknown"));
            }
            admit().map_err(TokenError::RateLimited)?;
            let known = Arc::new(Box::pin(self.ask_issuer(token, tenant)).await?);
            self.verified.insert(digest, (Arc::clone(&known), Instant::now() + known.trusted_for));
            Ok(known)
        })
    }

    fn check_use(&self, token: &Token, presented: &Presented, store: &Store) -> Result<(), TokenError> {
        let is_ours = |audience: &String| {
            let path = audience.trim_end_matches('/').strip_prefix(&self.base);
            path.is_some_and(|path| path.is_empty() || path == presented.path || (presented.also_accepts)(path))
                || token.issuer.audiences.contains(audience)
        };
        if !token.audiences.iter().any(is_ours) {
            return Err(TokenError::Invalid("audience"));
        }
        match (&token.bound_to, &presented.proof) {
            (Some(thumbprint), Some(proof)) => {
                dpop::check(proof, &format!("{}{}", self.base, presented.path), &presented.token, thumbprint, store)?;
            }
            (None, None) if !token.issuer.require_dpop => {}
            (None, _) => return Err(TokenError::Invalid("not bound to a key")),
            (Some(_), None) => return Err(TokenError::Invalid("bound, but sent with no proof")),
        }
        if token.has_scope() { Ok(()) } else { Err(TokenError::InsufficientScope) }
    }

    fn longest_lifetime(&self) -> SignedDuration {
        self.providers.iter().map(|provider| provider.config.longest_lifetime()).max().unwrap_or_default()
    }
}

impl Issuers {
    /// `allowed` may be contacted besides each issuer's own hosts. `base` is the server's public URL.
    pub fn new(configs: &[IssuerConfig], allowed: &[Destination], base: String) -> Self {
        let providers = configs.iter().map(|config| Provider::new(config.clone(), allowed)).collect();
        Self { providers, base, verified: Cache::new(CACHED_TOKENS) }
    }

    async fn ask_issuer(&self, token: &Arc<str>, tenant: Option<&Tenant>) -> Result<Token, TokenError> {
        let mut known = match jsonwebtoken::dangerous::insecure_decode_claims::<Value>(token.as_bytes()) {
            Ok(unverified) => {
                let named = unverified.get("iss").and_then(Value::as_str);
                let provider = self.providers.iter().find(|provider| Some(provider.config.url.as_str()) == named);
                provider.ok_or(TokenError::Invalid("issuer"))?.verify(token).await?
            }
            Err(_) => {
                let mut candidates = self.serving(tenant).filter(|provider| provider.config.introspection.is_some());
                let only = candidates.next().filter(|_| candidates.next().is_none() && token.matches('.').count() != 2);
                only.ok_or(TokenError::Invalid("malformed"))?.introspect(token).await?
            }
        };
        // Nothing is served on a token before its own time, so a sign-out covers every token that was ever served.
        let lead = known.starts.map(|starts| starts.duration_since(Timestamp::now())).unwrap_or_default();
        if lead > CLOCK_TOLERANCE {
            return Err(TokenError::Invalid("not yet valid"));
        }
        if lead.is_positive() {
            known.claims.issued = known.claims.issued.and_then(|issued| issued.checked_sub(CLOCK_TOLERANCE).ok());
            tokio::time::sleep(lead.unsigned_abs()).await;
        }
        Ok(known)
    }

    /// Asks each of them all that a server would, with no token.
    pub async fn examine(&self) -> Vec<Diagnosis> {
        let name = |provider: &Provider| format!("issuer {}", provider.config.name);
        let examined =
            self.providers.iter().map(|provider| async { Diagnosis::of(name(provider), provider.examine().await) });
        let mut found = join_all(examined).await;
        for provider in &self.providers {
            if provider.config.console.is_none() && !provider.config.require_dpop {
                found.push(Diagnosis::warning(
                    name(provider),
                    "its users cannot sign in to open a cited reader page in a browser",
                    "set `console`, unless every project has a site of its own",
                ));
            }
        }
        found
    }

    /// RFC 9728, for the resource at `path`. There is none if no issuer serves `tenant`.
    pub fn metadata(&self, path: &str, tenant: Option<&Tenant>, further_scopes: &[&str]) -> Option<Value> {
        let issuers: Vec<_> = self.serving(tenant).map(|provider| &provider.config.url).collect();
        if issuers.is_empty() {
            return None;
        }
        Some(json!({
            "resource": format!("{}{path}", self.base),
            "resource_name": "Scopewell",
            "authorization_servers": issuers,
            "scopes_supported": self.scopes(tenant, further_scopes),
            "bearer_methods_supported": ["header"],
            "dpop_signing_alg_values_supported": ALGORITHMS,
            "dpop_bound_access_tokens_required": self.serving(tenant).all(|provider| provider.config.require_dpop),
        }))
    }

    /// What a client should ask for. There is nothing if no issuer serves `tenant`.
    pub fn scopes<'a>(&'a self, tenant: Option<&Tenant>, further: &[&'a str]) -> Vec<&'a str> {
        let mut scopes = BTreeSet::new();
        for Provider { config, .. } in self.serving(tenant) {
            scopes.extend(config.request_scope.as_deref().unwrap_or(config.scope()).split(' '));
            scopes.extend(further);
        }
        scopes.into_iter().collect()
    }

    fn serving(&self, tenant: Option<&Tenant>) -> impl Iterator<Item = &Provider> {
        self.providers.iter().filter(move |provider| tenant.is_none_or(|tenant| provider.config.speaks_for(tenant)))
    }
}
