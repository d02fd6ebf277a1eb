//! What an issuer says, mapped as the configuration says. A claim that it does not map gives nothing.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use scopewell_scope::{ClientName, Limit, Tenant, TokenClaims};
use scopewell_store::token_id;
use serde_json::Value;

use crate::config::{IssuerConfig, ProjectChoice};
use crate::error::TokenError;

/// A token that its issuer vouches for.
pub struct Token {
    pub claims: TokenClaims,
    pub tenant: Tenant,
    pub client: Option<ClientName>,
    pub issuer: Arc<IssuerConfig>,
    /// The token itself, so that an open stream can have it checked again.
    pub text: Arc<str>,
    /// How long what is known of it may be trusted.
    pub trusted_for: Duration,
    pub(crate) starts: Option<Timestamp>,
    pub(crate) audiences: Vec<String>,
    pub scopes: BTreeSet<String>,
    /// The thumbprint of the key that its holder must prove.
    pub(crate) bound_to: Option<String>,
}

impl Token {
    /// Whether it still gives what it gave when its issuer was last asked.
    pub fn gives_the_same_as(&self, earlier: &Self) -> bool {
        (&self.tenant, &self.claims.user, &self.claims.id)
            == (&earlier.tenant, &earlier.claims.user, &earlier.claims.id)
            && (&self.claims.projects, &self.claims.groups) == (&earlier.claims.projects, &earlier.claims.groups)
            && (&self.audiences, &self.bound_to, &self.scopes)
                == (&earlier.audiences, &earlier.bound_to, &earlier.scopes)
    }

    pub(crate) fn has_scope(&self) -> bool {
        self.scopes.contains(self.issuer.scope())
    }

    /// `fallback_id` names a token that has no `jti`.
    pub(crate) fn of(
        claims: &Value,
        issuer: &Arc<IssuerConfig>,
        token: &Arc<str>,
        fallback_id: &str,
        trusted_for: Duration,
    ) -> Result<Self, TokenError> {
        let missing = TokenError::Invalid;
        let text = |name: &str| claim(claims, name)?.as_str();
        let time = |name| Timestamp::from_second(claims.get(name)?.as_f64()? as i64).ok();
        let tenant = issuer.tenant.as_ref().or_else(|| issuer.tenants.get(text(issuer.tenant_claim.as_deref()?)?));
        // A name is trimmed, so a subject with outer spaces would be taken for another.
        let subject = text(issuer.user_claim.as_deref().unwrap_or("sub"))
            .filter(|subject| !subject.is_empty() && subject.trim() == *subject);
        let user = subject.and_then(|subject| format!("{}:{subject}", issuer.name).parse().ok());
        let client = issuer
            .client_claim
            .as_deref()
            .map_or_else(|| ["client_id", "azp", "cid", "appid"].into_iter().find_map(text), text);
        let mappings: Vec<_> = texts(claims, issuer.groups_claim.as_deref().unwrap_or("groups"))
            .filter_map(|group| issuer.groups.get(group))
            .collect();
        let projects = issuer.projects.iter().chain(mappings.iter().flat_map(|mapping| &mapping.projects));
        let named =
            projects.map(|choice| if let ProjectChoice::One(project) = choice { Some(project.clone()) } else { None });
        let issued = time("iat");
        let expires = time("exp").ok_or(missing("no expiry"))?;
        if expires.duration_since(issued.unwrap_or_else(Timestamp::now)) > issuer.longest_lifetime() {
            return Err(missing("too long-lived"));
        }
        let bound_to = claims
            .get("cnf")
            .map(|binding| {
                binding.get("jkt").and_then(Value::as_str).ok_or(missing("bound in a way that is not supported"))
            })
            .transpose()?;
        Ok(Self {
            tenant: tenant.ok_or(missing("tenant"))?.clone(),
            claims: TokenClaims {
                id: token_id(text("jti").or(text("uti")).unwrap_or(fallback_id)),
                issuer: issuer.url.clone(),
                user: user.ok_or(missing("subject"))?,
                projects: named.collect::<Option<_>>().map_or(Limit::All, Limit::Only),
                groups: mappings.iter().flat_map(|mapping| mapping.groups.iter().cloned()).collect(),
                issued,
                expires,
            },
            client: client.and_then(|client| client.parse().ok()),
            starts: issued.max(time("nbf")),
            audiences: texts(claims, "aud").map(str::to_owned).collect(),
            scopes: texts(claims, "scope")
                .chain(texts(claims, "scp"))
                .flat_map(|scopes| scopes.split(' '))
                .map(str::to_owned)
                .collect(),
            bound_to: bound_to.map(str::to_owned),
            issuer: Arc::clone(issuer),
            text: Arc::clone(token),
            trusted_for,
        })
    }
}

/// By its whole name, which may be a URL, or by a path such as `realm_access.roles`.
fn claim<'c>(claims: &'c Value, name: &str) -> Option<&'c Value> {
    claims.get(name).or_else(|| name.split('.').try_fold(claims, |value, name| value.get(name)))
}

fn texts<'c>(claims: &'c Value, name: &str) -> impl Iterator<Item = &'c str> + use<'c> {
    let items = claim(claims, name)
        .into_iter()
        .flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    items.filter_map(Value::as_str)
}
