//! Users' sign-ins at guarded servers. Each is encrypted for its own row, so it cannot be moved to another user's.

use std::time::Duration;

use scopewell_scope::{Project, Tenant, UserName};

use crate::database::{Connection, now, params};
use crate::secret::random_id;
use crate::{Event, Store, StoreError};

/// Whose sign-in it is, and at which server.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TokenOwner {
    pub tenant: Tenant,
    pub user: String,
    pub upstream: Project,
}

/// A sign-in as it was last written. It holds secrets, and so has no `Debug`.
pub struct StoredTokens {
    pub text: String,
    /// It changes with the text.
    pub version: String,
}

impl TokenOwner {
    /// A text that names no other owner.
    pub fn address(&self) -> String {
        serde_json::json!(["upstream tokens", self.tenant, self.user, self.upstream]).to_string()
    }

    fn event(&self, method: &str, begun: Event) -> Event {
        Event { method: method.to_owned(), project: Some(self.upstream.to_string()), ..begun }
    }
}

impl Store {
    /// Keeps a new sign-in in place of any other, unless its user has been disabled meanwhile.
    pub fn sign_in_upstream(&self, begun: Event, owner: &TokenOwner, text: &str) -> Result<(), StoreError> {
        let TokenOwner { tenant, user, upstream } = owner;
        let (tokens, version) = (self.encrypt(&owner.address(), text)?, random_id("tokens")?);
        self.write_audit(|recording| {
            let is_disabled = "SELECT 1 FROM users WHERE tenant = ?1 AND name = ?2 AND disabled = 1";
            if recording.sql.first(is_disabled, params![tenant.as_str(), *user], |_| Ok(()))?.is_some() {
                return Err(StoreError::Withdrawn);
            }
            recording.sql.run(
                "INSERT INTO upstream_tokens VALUES (?1, ?2, ?3, ?4, ?5, 0) ON CONFLICT (tenant, user_name, upstream)
                 DO UPDATE SET tokens = ?4, version = ?5, leased_until = 0",
                params![tenant.as_str(), *user, upstream.as_str(), tokens, version],
            )?;
            recording.append(owner.event("upstream/sign-in", begun));
            Ok(())
        })
    }

    /// Drops a sign-in, and records that if there was one.
    pub fn sign_out_upstream(&self, begun: Event, owner: &TokenOwner) -> Result<(), StoreError> {
        let TokenOwner { tenant, user, upstream } = owner;
        self.write_audit(|recording| {
            let statement = "DELETE FROM upstream_tokens WHERE tenant = ?1 AND user_name = ?2 AND upstream = ?3";
            if recording.sql.run(statement, params![tenant.as_str(), *user, upstream.as_str()])? == 1 {
                recording.append(owner.event("upstream/sign-out", begun));
            }
            Ok(())
        })
    }

    /// The owner's sign-in, if they have one.
    pub fn upstream_tokens(&self, owner: &TokenOwner) -> Result<Option<StoredTokens>, StoreError> {
        let TokenOwner { tenant, user, upstream } = owner;
        let statement = "SELECT * FROM upstream_tokens WHERE tenant = ?1 AND user_name = ?2 AND upstream = ?3";
        let found = self.read(tenant, |sql| {
            sql.first(statement, params![tenant.as_str(), *user, upstream.as_str()], |row| {
                let version = row.get("version")?;
                Ok(self.decrypt(&owner.address(), row.text("tokens")?).map(|text| StoredTokens { text, version }))
            })
        })?;
        Ok(found.flatten())
    }

    /// Whether this caller is the one to refresh this version. Nobody else is, for `time`.
    pub fn lease_upstream_tokens(&self, owner: &TokenOwner, version: &str, time: Duration) -> Result<bool, StoreError> {
        let statement = "UPDATE upstream_tokens SET leased_until = ?4
            WHERE tenant = ?1 AND user_name = ?2 AND version = ?3 AND leased_until < ?5";
        let until = now() + time.as_micros() as i64;
        self.stage(&owner.tenant, |sql| {
            Ok(sql.run(statement, params![owner.tenant.as_str(), owner.user, version, until, now()])? == 1)
        })
    }

    /// Puts `text` in place of this version, or with none drops it. A sign-in that has ended does not come back.
    pub fn renew_upstream_tokens(
        &self,
        owner: &TokenOwner,
        version: &str,
        text: Option<&str>,
    ) -> Result<(), StoreError> {
        let tenant = owner.tenant.as_str();
        let tokens = text.map(|text| self.encrypt(&owner.address(), text)).transpose()?;
        let next = random_id("tokens")?;
        let changed = self.stage(&owner.tenant, |sql| match &tokens {
            Some(tokens) => sql.run(
                "UPDATE upstream_tokens SET tokens = ?4, version = ?5, leased_until = 0
                 WHERE tenant = ?1 AND user_name = ?2 AND version = ?3",
                params![tenant, owner.user, version, *tokens, next],
            ),
            None => sql.run(
                "DELETE FROM upstream_tokens WHERE tenant = ?1 AND user_name = ?2 AND version = ?3",
                params![tenant, owner.user, version],
            ),
        });
        changed.map(drop)
    }
}

pub(crate) fn drop_all_of(sql: &Connection, tenant: &Tenant, user: &UserName) -> Result<(), StoreError> {
    let statement = "DELETE FROM upstream_tokens WHERE tenant = ?1 AND user_name = ?2";
    sql.run(statement, params![tenant.as_str(), user.as_str()]).map(drop)
}
