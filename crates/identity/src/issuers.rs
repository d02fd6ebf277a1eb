//! The OAuth resource server: tokens from the configured issuers, and from the built-in sign-in, become known subjects.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::{BoxFuture, join_all};
use jiff::{SignedDuration, Timestamp};
use moka::sync::Cache;
use scopewell_egress::Destination;
use scopewell_problem::Diagnosis;
use scopewell_scope::{CLOCK_TOLERANCE, Project, Tenant};
use scopewell_store::{SecretDigest, SecretKind, Store};
use serde_json::{Value, json};

use crate::claims::Token;
use crate::config::{IssuerConfig, READ_SCOPE};
use crate::error::TokenError;
use crate::jws::{ALGORITHMS, Jws};
use crate::provider::Provider;
use crate::verifier::{Presented, Verifier};

const MAX_TOKEN_BYTES: usize = 16 << 10;
const CACHED_TOKENS: u64 = 20_000;

/// The identity providers that the configuration names.
pub struct Issuers {
    pub(crate) providers: Vec<Provider>,
    /// The server's public URL, without a final slash.
    pub(crate) base: String,
    /// Where the built-in sign-in's tokens are, if it is on.
    pub(crate) own_tokens: Option<Arc<Store>>,
    /// The guarded server that takes the documentation's place, if one does.
    pub(crate) main_guard: Option<Project>,
    /// Each with the moment at which its issuer must be asked again.
    verified: Cache<SecretDigest, (Arc<Token>, Instant)>,
}

/// What an endpoint asks of a token, besides what every endpoint does.
#[derive(Default)]
pub struct Needs {
    /// Each gives more there.
    pub scopes: Vec<String>,
    /// Only an identity provider's token is of any use there.
    pub provider: bool,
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
            // None of this server's own secrets is ever shown to an issuer.
            let is_own = SecretKind::any_in(token);
            if (self.providers.is_empty() && !is_own) || token.len() > MAX_TOKEN_BYTES {
                return Err(TokenError::Invalid("unknown"));
            }
            admit().map_err(TokenError::RateLimited)?;
            let known = if is_own {
                Arc::new(Box::pin(self.find_own(token)).await?)
            } else {
                Arc::new(Box::pin(self.ask_issuer(token, tenant)).await?)
            };
            self.verified.insert(digest, (Arc::clone(&known), Instant::now() + known.trusted_for));
            Ok(known)
        })
    }

    fn check_use(&self, token: &Token, presented: &Presented, store: &Store) -> Result<(), TokenError> {
        if !token.audiences.iter().any(|audience| self.is_for(audience, token, presented)) {
            return Err(TokenError::Invalid("audience"));
        }
        let must_be_bound = token.issuer.as_ref().is_some_and(|issuer| issuer.require_dpop);
        match (&token.bound_to, &presented.proof) {
            (Some(thumbprint), Some(proof)) => {
                let url = format!("{}{}", self.base, presented.path);
                proof.spend(&url, Some(&presented.token), Some(thumbprint), store)?;
            }
            (None, None) if !must_be_bound => {}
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
        Self { providers, base, own_tokens: None, main_guard: None, verified: Cache::new(CACHED_TOKENS) }
    }

    /// Takes the tokens of the built-in sign-in too. `main_guard` is the guarded server at `/mcp`, unless pages are.
    #[must_use]
    pub fn with_own_tokens(self, store: Arc<Store>, main_guard: Option<Project>) -> Self {
        Self { own_tokens: Some(store), main_guard, ..self }
    }

    async fn ask_issuer(&self, token: &Arc<str>, tenant: Option<&Tenant>) -> Result<Token, TokenError> {
        let mut known = match Jws::parse(token) {
            Some(parts) => {
                let provider = self.providers.iter().find(|provider| provider.config.url == parts.text("iss"));
                provider.ok_or(TokenError::Invalid("issuer"))?.verify(token, &parts).await?
            }
            None => {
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

    /// RFC 9728, for the resource with this URL. There is none if nobody issues tokens for `tenant`.
    pub fn metadata(&self, resource: &str, tenant: Option<&Tenant>, needs: &Needs) -> Option<Value> {
        let mut servers: Vec<_> = self.serving(tenant).map(|provider| &provider.config.url).collect();
        // Clients take the first. The built-in sign-in leads on to the providers, so it serves everyone.
        if self.offers_own(needs) {
            servers.insert(0, &self.base);
        }
        if servers.is_empty() {
            return None;
        }
        let all_bind = !self.offers_own(needs) && self.serving(tenant).all(|provider| provider.config.require_dpop);
        Some(json!({
            "resource": resource,
            "resource_name": "Scopewell",
            "authorization_servers": servers,
            "scopes_supported": self.scopes(tenant, needs),
            "bearer_methods_supported": ["header"],
            "dpop_signing_alg_values_supported": ALGORITHMS,
            "dpop_bound_access_tokens_required": all_bind,
        }))
    }

    /// What a client should ask for. There is nothing if nobody issues tokens for `tenant`.
    pub fn scopes(&self, tenant: Option<&Tenant>, needs: &Needs) -> Vec<String> {
        let mut scopes = BTreeSet::new();
        for Provider { config, .. } in self.serving(tenant) {
            let prefix = config.scope_prefix();
            scopes.extend(config.request_scope.as_deref().unwrap_or(config.scope()).split(' ').map(str::to_owned));
            scopes.extend(needs.scopes.iter().map(|scope| format!("{prefix}{}", scope.trim_start_matches(prefix))));
        }
        // The built-in sign-in takes any scope, and a provider may refuse one that it does not know.
        if scopes.is_empty() && self.offers_own(needs) {
            scopes.insert(READ_SCOPE.to_owned());
        }
        scopes.into_iter().collect()
    }

    fn offers_own(&self, needs: &Needs) -> bool {
        self.own_tokens.is_some() && !needs.provider
    }

    /// Whether a token with this audience may be used where it was presented.
    fn is_for(&self, audience: &String, token: &Token, presented: &Presented) -> bool {
        let path = audience.trim_end_matches('/').strip_prefix(&self.base);
        let is_named = |path| path == presented.path || (presented.also_accepts)(path);
        let Some(issuer) = &token.issuer else { return path.is_some_and(is_named) };
        path.is_some_and(|path| path.is_empty() || is_named(path) || presented.main_path == Some(path))
            || issuer.audiences.contains(audience)
    }

    pub(crate) fn serving(&self, tenant: Option<&Tenant>) -> impl Iterator<Item = &Provider> {
        self.providers.iter().filter(move |provider| tenant.is_none_or(|tenant| provider.config.speaks_for(tenant)))
    }
}
