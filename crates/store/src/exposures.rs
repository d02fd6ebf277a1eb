//! What kinds of content a session has been given. They are rows, so that its next call may come to any node.

use std::time::Duration;

use scopewell_scope::Tenant;

use crate::database::{now, params};
use crate::secret::digest;
use crate::{Store, StoreError};

/// The kinds of content that make a way out dangerous, once a model has both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Seen {
    pub untrusted: bool,
    pub private: bool,
}

impl Store {
    /// Adds to what the session at `address` has seen. All of it is then remembered for `kept_for`.
    pub fn note_seen(&self, tenant: &Tenant, address: &str, seen: Seen, kept_for: Duration) -> Result<(), StoreError> {
        let statement = "INSERT INTO exposures VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (digest) DO UPDATE SET
            saw_untrusted = exposures.saw_untrusted | ?3, saw_private = exposures.saw_private | ?4, expires_at = ?5";
        let expires = now() + kept_for.as_micros() as i64;
        self.stage(tenant, |sql| {
            sql.run(statement, params![digest(address), tenant.as_str(), seen.untrusted, seen.private, expires])
                .map(drop)
        })
    }

    /// What the session at `address` has seen.
    pub fn seen(&self, tenant: &Tenant, address: &str) -> Result<Seen, StoreError> {
        let found = self.read(tenant, |sql| {
            sql.first("SELECT * FROM exposures WHERE digest = ?1", params![digest(address)], |row| {
                Ok(Seen { untrusted: row.get("saw_untrusted")?, private: row.get("saw_private")? })
            })
        })?;
        Ok(found.unwrap_or_default())
    }
}
