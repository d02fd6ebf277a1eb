//! A new key's id and secret, and showing them again when its form arrives twice.
//!
//! A browser shows only the second answer to a double click. Without this, the key that the first made would be lost.

use jiff::{SignedDuration, Timestamp};
use scopewell_scope::{KeyId, KeyStatus};

use super::IssuedKey;
use crate::access::{find_key, find_user};
use crate::database::params;
use crate::secret::{digest, random_id};
use crate::{Actor, SecretKind, Store, StoreError};

const SHOWN_AGAIN_FOR: SignedDuration = SignedDuration::from_mins(5);

impl Store {
    /// Has `make` store a key with this id and secret. For an invitation, the secret is its code.
    pub(crate) fn issue_once(
        &self,
        actor: &Actor,
        kind: SecretKind,
        make: impl FnOnce(KeyId, String) -> Result<IssuedKey, StoreError>,
    ) -> Result<IssuedKey, StoreError> {
        let Some(submission) = &actor.submission else { return make(KeyId(random_id("key")?), kind.generate()?) };
        match make(submission.key_id(), kind.spell(submission.secret(&self.secrets.current))) {
            Err(StoreError::Repeated) => {}
            made => return made,
        }
        for installations in self.secrets.all() {
            if let Some(issued) =
                self.just_issued(actor, kind.spell(submission.secret(installations)), &submission.key_id())?
            {
                self.record(actor.event("key/show", Some(&issued.key.id.0)))?;
                return Ok(issued);
            }
        }
        Err(StoreError::Repeated)
    }

    /// The key, if it is new and this secret of it still works.
    fn just_issued(&self, actor: &Actor, secret: String, id: &KeyId) -> Result<Option<IssuedKey>, StoreError> {
        self.read(&actor.tenant, |sql| {
            let statement = "SELECT 1 FROM keys WHERE id = ?1 AND secret_digest = ?2
                UNION ALL SELECT 1 FROM invitations WHERE key_id = ?1 AND code_digest = ?2 AND passkey_id IS NULL";
            let is_its_own = sql.first(statement, params![id.0, digest(&secret)], |_| Ok(()))?.is_some();
            let Some(key) = find_key(sql, &actor.tenant, id)?.filter(|_| is_its_own) else { return Ok(None) };
            let user = find_user(sql, &actor.tenant, &key.user)?.ok_or(StoreError::NoSuchKey)?;
            let now = Timestamp::now();
            let has_ended = !matches!(key.status(&user, now), KeyStatus::Active | KeyStatus::Disabled);
            let is_new = key.replaced_by.is_none() && now.duration_since(key.created) < SHOWN_AGAIN_FOR;
            Ok((is_new && !has_ended).then_some(IssuedKey { key, secret }))
        })
    }
}
