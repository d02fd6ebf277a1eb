//! Forgetting keys and tokens that have long stopped working, in a way that brings none of them back.
//!
//! A key that is not stored is unknown, and so refused. A token is good unless its revocation is stored, and its expiry
//! is not known here. So when revocations go, every token that is old enough to have been among them is refused.

use jiff::SignedDuration;
use scopewell_scope::Tenant;

use crate::database::{Reach, now, params};
use crate::{Actor, Store, StoreError};

const KEPT_FOR: SignedDuration = SignedDuration::from_hours(90 * 24);
/// For an issuer's clock, which dates its tokens, against the one that dated their revocation.
const CLOCK_MARGIN: SignedDuration = SignedDuration::from_hours(24);
/// In one transaction, which holds up every reply.
const PRUNED_AT_ONCE: u32 = 1000;

impl Store {
    /// In every tenant. `longest_token` is how long any issuer's tokens may live: none that is still good is refused.
    pub fn prune_access(&self, longest_token: SignedDuration) -> Result<(), StoreError> {
        let before = now() - micros(KEPT_FOR);
        let statement = "SELECT DISTINCT tenant FROM keys WHERE revoked_at < ?1 OR expires_at < ?1";
        for tenant in self.tenants_by(statement, before)? {
            self.prune_keys(&pruner(tenant), before)?;
        }

        // Undated tokens are noted only since migration 5, so they are given as long to show themselves.
        let before = now() - micros(KEPT_FOR.max(longest_token.saturating_add(CLOCK_MARGIN)));
        let statement = "SELECT DISTINCT tenant FROM revoked_tokens WHERE revoked_at < ?1
            AND tenant NOT IN (SELECT tenant FROM token_horizons WHERE has_undated = 1)
            AND (SELECT applied_at FROM migrations WHERE version = 5) < ?1";
        for tenant in self.tenants_by(statement, before)? {
            while self.prune_some_tokens(&pruner(tenant.clone()), before)? == PRUNED_AT_ONCE as usize {}
        }
        Ok(())
    }

    fn tenants_by(&self, statement: &'static str, before: i64) -> Result<Vec<Tenant>, StoreError> {
        self.scan(Reach::Everyone, |sql| sql.all(statement, params![before], |row| row.parsed("tenant")))
    }

    fn prune_keys(&self, actor: &Actor, before: i64) -> Result<(), StoreError> {
        let tenant = actor.tenant.as_str();
        let statement = "SELECT id FROM keys WHERE tenant = ?1 AND (revoked_at < ?2 OR expires_at < ?2)";
        let lapsed =
            self.scan(&actor.tenant, |sql| sql.all(statement, params![tenant, before], |row| row.get::<String>(0)))?;
        for some in lapsed.chunks(PRUNED_AT_ONCE as usize) {
            self.change_access(actor, actor.event("key/prune", None), |recording, event| {
                let rows: Vec<_> = some.iter().map(|id| [id.as_str().into()]).collect();
                let pruned = recording.sql.run_each("DELETE FROM keys WHERE id = ?1", &rows)?;
                event.detail = Some(format!("{pruned} keys"));
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Returns how many.
    fn prune_some_tokens(&self, actor: &Actor, before: i64) -> Result<usize, StoreError> {
        let tenant = actor.tenant.as_str();
        self.change_access(actor, actor.event("token/prune", None), |recording, event| {
            let statement = "DELETE FROM revoked_tokens WHERE tenant = ?1 AND id IN
                (SELECT id FROM revoked_tokens WHERE tenant = ?1 AND revoked_at < ?2 LIMIT ?3) RETURNING revoked_at";
            let times =
                recording.sql.all(statement, params![tenant, before, PRUNED_AT_ONCE], |row| row.get::<i64>(0))?;
            if let Some(latest) = times.iter().max() {
                recording.sql.run(
                    "INSERT INTO token_horizons VALUES (?1, ?2, 0) ON CONFLICT (tenant) DO UPDATE SET pruned_until = ?2
                     WHERE token_horizons.pruned_until IS NULL OR token_horizons.pruned_until < ?2",
                    params![tenant, latest + micros(CLOCK_MARGIN)],
                )?;
            }
            event.detail = Some(format!("{} revocations", times.len()));
            Ok(times.len())
        })
    }
}

fn pruner(tenant: Tenant) -> Actor {
    Actor::new(tenant, "local:scopewell".to_owned(), "server")
}

fn micros(duration: SignedDuration) -> i64 {
    i64::try_from(duration.as_micros()).unwrap_or(i64::MAX)
}
