//! What is remembered of an identity provider's tokens: which were revoked, and which proofs were used.

use jiff::Timestamp;
use scopewell_scope::{Tenant, TokenId};

use crate::access::journal::RowName;
use crate::database::{Reach, now, params};
use crate::secret::digest;
use crate::{Actor, Store, StoreError};

const PREFIX: &str = "tok_";

/// A digest of a token's `jti`, since some providers use the token itself as that.
pub fn token_id(jti: &str) -> TokenId {
    TokenId(format!("{PREFIX}{}", hex::encode(digest(jti).split_at(12).0)))
}

/// From the id in the log, or from the `jti`.
pub fn typed_token_id(text: &str) -> TokenId {
    let text = text.trim();
    let is_id = text.strip_prefix(PREFIX).is_some_and(|digits| digits.len() == 24 && hex::decode(digits).is_ok());
    if is_id { TokenId(text.to_lowercase()) } else { token_id(text) }
}

impl Store {
    pub fn revoke_token(&self, actor: &Actor, id: &TokenId) -> Result<(), StoreError> {
        self.change_holder(actor, RowName::token(id), actor.event("token/revoke", Some(&id.0)), |recording, _| {
            recording
                .sql
                .run(
                    "INSERT INTO revoked_tokens VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING",
                    params![actor.tenant.as_str(), id.0, now()],
                )
                .map(drop)
        })
    }

    /// Keeps the tenant's revocations from being pruned, since it has tokens that do not say when they were issued.
    pub fn note_undated_token(&self, tenant: &Tenant) -> Result<(), StoreError> {
        let is_noted = "SELECT 1 FROM token_horizons WHERE tenant = ?1 AND has_undated = 1";
        if self.read(tenant, |sql| sql.first(is_noted, params![tenant.as_str()], |_| Ok(())))?.is_some() {
            return Ok(());
        }
        let note = "INSERT INTO token_horizons VALUES (?1, NULL, 1) ON CONFLICT (tenant) DO UPDATE SET has_undated = 1";
        self.stage(tenant, |sql| sql.run(note, params![tenant.as_str()]).map(drop))
    }

    /// Whether this is the first use, by any process, of something that may be used once before `expires`.
    pub fn use_once(&self, name: &str, expires: Timestamp) -> Result<bool, StoreError> {
        self.stage(Reach::Everyone, |sql| {
            sql.run("DELETE FROM used_once WHERE expires_at < ?1", params![now()])?;
            Ok(sql.run(
                "INSERT INTO used_once VALUES (?1, ?2) ON CONFLICT DO NOTHING",
                params![digest(name), expires.as_microsecond()],
            )? == 1)
        })
    }
}
