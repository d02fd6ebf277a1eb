//! A client's answer or cancellation, on its way from the node that received it to the node that has the call.
//! Each is stored under the digest of an address that names its session, and is encrypted with that address.

use std::collections::HashSet;
use std::time::Duration;

use scopewell_scope::Tenant;

use crate::database::{Reach, now, params};
use crate::secret::{Cipher, digest};
use crate::{Store, StoreError};

impl Store {
    /// Makes room at `address` for one message. Nothing is kept for an address that has none.
    pub fn expect_call_message(&self, tenant: &Tenant, address: &str, within: Duration) -> Result<(), StoreError> {
        let statement = "INSERT INTO call_messages VALUES (?1, ?2, NULL, ?3) ON CONFLICT DO NOTHING";
        let expires = now() + within.as_micros() as i64;
        self.stage(tenant, |sql| sql.run(statement, params![digest(address), tenant.as_str(), expires]).map(drop))
    }

    /// Only the first message for an address counts.
    pub fn leave_call_message(&self, tenant: &Tenant, address: &str, message: &str) -> Result<(), StoreError> {
        let statement = "UPDATE call_messages SET body = ?2 WHERE digest = ?1 AND body IS NULL";
        let sealed = Cipher::of(address).seal(message)?;
        self.stage(tenant, |sql| sql.run(statement, params![digest(address), sealed]).map(drop))
    }

    /// Deletes what is kept at `address`. Usually nothing is, and then nothing is written.
    pub fn discard_call_message(&self, tenant: &Tenant, address: &str) -> Result<(), StoreError> {
        let digest = digest(address);
        let is_kept = "SELECT 1 FROM call_messages WHERE digest = ?1";
        if self.read(tenant, |sql| sql.first(is_kept, params![digest], |_| Ok(())))?.is_some() {
            self.stage(tenant, |sql| sql.run("DELETE FROM call_messages WHERE digest = ?1", params![digest]))?;
        }
        Ok(())
    }

    /// Takes out the messages that have come for any of these addresses, each with its address.
    pub fn take_call_messages(&self, addresses: Vec<String>) -> Result<Vec<(String, String)>, StoreError> {
        let statement = "SELECT digest FROM call_messages WHERE body IS NOT NULL AND expires_at > ?1";
        let arrived =
            self.read(Reach::Everyone, |sql| sql.all(statement, params![now()], |row| row.get::<Vec<u8>>(0)))?;
        let arrived = HashSet::<_>::from_iter(arrived);
        let mut taken = Vec::new();
        for address in addresses.into_iter().filter(|address| arrived.contains(digest(address).as_slice())) {
            let statement = "DELETE FROM call_messages WHERE digest = ?1 RETURNING body";
            let sealed = self.stage(Reach::Everyone, |sql| {
                sql.first(statement, params![digest(&address)], |row| row.get::<String>(0))
            })?;
            if let Some(message) = sealed.and_then(|sealed| Cipher::of(&address).open(&sealed)) {
                taken.push((address, message));
            }
        }
        Ok(taken)
    }
}
