//! The OAuth resource server: tokens from the configured issuers become known subjects.

mod claims;
mod code_flow;
mod dpop;
mod provider;

use std::sync::Arc;
use std::time::{Duration, Instant};

pub(crate) use claims::Token;
pub(crate) use code_flow::CodeFlow;
use jiff::Timestamp;
use moka::sync::Cache;
use provider::Provider;
use scopewell_scope::Tenant;
use scopewell_store::{SecretDigest, Store};
use serde_json::{Value, json};

use crate::mcp::Failure;
use crate::transport::cites;
use crate::{Config, Diagnosis};

const MAX_TOKEN_BYTES: usize = 16 << 10;
const CACHED_TOKENS: u64 = 20_000;
/// How far an issuer's clock may be ahead of this one.
const CLOCK_LEAD: Duration = Duration::from_secs(5);

/// A token as a request gave it.
#[derive(Clone)]
pub struct Presented {
    pub(crate) token: Arc<str>,
    /// Set if it came under the DPoP scheme: the proof headers, and the request's method.
    pub(crate) proof: Option<(Vec<String>, String)>,
    pub(crate) path: String,
}

pub(crate) struct Issuers {
    providers: Vec<Arc<Provider>>,
    /// The server's public URL, without a final slash.
    base: String,
    /// Each with the moment at which its issuer must be asked again.
    verified: Cache<SecretDigest, (Arc<Token>, Instant)>,
}

impl Issuers {
    pub(crate) fn new(config: &Config) -> Self {
        let providers =
            config.issuers.iter().map(|issuer| Arc::new(Provider::new(issuer.clone(), &config.egress.allow)));
        Self {
            providers: providers.collect(),
            base: config.venue().audience.unwrap_or_default(),
            verified: Cache::new(CACHED_TOKENS),
        }
    }

    /// The token, if its issuer vouches for it. `admit` is asked before any work that a stranger could cause.
    pub(crate) async fn identify(
        &self,
        token: &Arc<str>,
        endpoint: Option<&Tenant>,
        admit: impl FnOnce() -> Result<(), Failure>,
    ) -> Result<Arc<Token>, Failure> {
        let digest = SecretDigest::of(token);
        if let Some((known, _)) = self.verified.get(&digest).filter(|(_, until)| Instant::now() < *until) {
            return Ok(known);
        } else if self.providers.is_empty() || token.len() > MAX_TOKEN_BYTES {
            return Err(Failure::BadCredential("unknown"));
        }
        admit()?;
        let mut known = match jsonwebtoken::dangerous::insecure_decode_claims::<Value>(token.as_bytes()) {
            Ok(unverified) => {
                let provider = self
                    .providers
                    .iter()
                    .find(|provider| unverified.get("iss").is_some_and(|issuer| *issuer == provider.config.url));
                provider.ok_or(Failure::BadCredential("issuer"))?.verify(token).await?
            }
            Err(_) => {
                let mut candidates = self.serving(endpoint).filter(|provider| provider.config.introspection.is_some());
                let only = candidates.next().filter(|_| candidates.next().is_none() && token.matches('.').count() != 2);
                only.ok_or(Failure::BadCredential("malformed"))?.introspect(token).await?
            }
        };
        // Nothing is served on a token before its own time, so a sign-out covers every token that was ever served.
        if let Some(lead) =
            known.starts.and_then(|starts| Duration::try_from(starts.duration_since(Timestamp::now())).ok())
        {
            if lead > CLOCK_LEAD {
                return Err(Failure::BadCredential("not yet valid"));
            }
            known.issued = known.issued.and_then(|issued| issued.checked_sub(CLOCK_LEAD).ok());
            tokio::time::sleep(lead).await;
        }
        let known = Arc::new(known);
        self.verified.insert(digest, (Arc::clone(&known), Instant::now() + known.trusted_for));
        Ok(known)
    }

    /// What its issuer says now of a token that has passed [`Self::check`].
    pub(crate) async fn identify_again(&self, known: &Token) -> Result<Arc<Token>, Failure> {
        let now = self.identify(&known.text, Some(&known.tenant), || Ok(())).await?;
        let is_same = (&now.tenant, &now.user, &now.audiences, &now.bound_to)
            == (&known.tenant, &known.user, &known.audiences, &known.bound_to)
            && (&now.projects, &now.groups, &now.scopes) == (&known.projects, &known.groups, &known.scopes);
        if is_same && now.has_scope() { Ok(now) } else { Err(Failure::BadCredential("changed at its issuer")) }
    }

    /// Whether a known token may be used for this request.
    pub(crate) fn check(&self, token: &Token, presented: &Presented, store: &Store) -> Result<(), Failure> {
        let (config, resource) = (&token.issuer, format!("{}{}", self.base, presented.path));
        let is_ours = |audience: &String| {
            let path = audience.trim_end_matches('/').strip_prefix(&self.base);
            path.is_some_and(|path| path.is_empty() || path == presented.path || cites(path, &presented.path))
                || config.audiences.contains(audience)
        };
        if !token.audiences.iter().any(is_ours) {
            return Err(Failure::BadCredential("audience"));
        }
        match (&token.bound_to, &presented.proof) {
            (Some(thumbprint), Some((proofs, method))) => {
                dpop::check(proofs, method, &resource, &presented.token, thumbprint, store)?
            }
            (None, None) if !config.require_dpop => {}
            (None, _) => return Err(Failure::BadCredential("not bound to a key")),
            (Some(_), None) => return Err(Failure::BadCredential("bound, but sent with no proof")),
        }
        if token.has_scope() { Ok(()) } else { Err(Failure::InsufficientScope) }
    }

    pub(crate) async fn examine(&self) -> Vec<Diagnosis> {
        let mut found = futures_util::future::join_all(self.providers.iter().map(|provider| async {
            Diagnosis::of(format!("issuer {}", provider.config.name), provider.examine().await)
        }))
        .await;
        let configs = self.providers.iter().map(|provider| &provider.config);
        found.extend(configs.filter(|config| config.console.is_none() && !config.require_dpop).map(|config| {
            Diagnosis::warning(
                format!("issuer {}", config.name),
                "its users cannot sign in to open a cited reader page in a browser",
                "set `console`, unless every project has a site of its own",
            )
        }));
        found
    }

    /// RFC 9728, for the endpoint at `path`.
    pub(crate) fn metadata(&self, path: &str, endpoint: Option<&Tenant>, further_scopes: &[&str]) -> Option<Value> {
        let issuers: Vec<_> = self.serving(endpoint).map(|provider| &provider.config.url).collect();
        (!issuers.is_empty()).then(|| {
            json!({
                "resource": format!("{}{path}", self.base),
                "resource_name": "Scopewell",
                "authorization_servers": issuers,
                "scopes_supported": self.scopes(endpoint, further_scopes),
                "bearer_methods_supported": ["header"],
                "dpop_signing_alg_values_supported": provider::ALGORITHMS,
                "dpop_bound_access_tokens_required": self.serving(endpoint).all(|provider| provider.config.require_dpop),
            })
        })
    }

    /// What a challenge adds, so that a client can find where to sign in.
    pub(crate) fn challenge(&self, path: &str, endpoint: Option<&Tenant>, further_scopes: &[&str]) -> Option<String> {
        let scopes = self.scopes(endpoint, further_scopes).join(" ");
        (!scopes.is_empty()).then(|| {
            format!(
                r#", scope="{scopes}", resource_metadata="{}/.well-known/oauth-protected-resource{path}""#,
                self.base
            )
        })
    }

    fn scopes<'a>(&'a self, endpoint: Option<&Tenant>, further: &[&'a str]) -> Vec<&'a str> {
        let scopes = self.serving(endpoint).flat_map(|provider| {
            provider
                .config
                .request_scope
                .as_deref()
                .unwrap_or(provider.config.scope())
                .split(' ')
                .chain(further.iter().copied())
        });
        scopes.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    fn serving(&self, endpoint: Option<&Tenant>) -> impl Iterator<Item = &Arc<Provider>> {
        self.providers.iter().filter(move |provider| endpoint.is_none_or(|tenant| provider.config.speaks_for(tenant)))
    }
}
