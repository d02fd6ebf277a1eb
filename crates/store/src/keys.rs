//! Keys. Only the digest of a secret is stored.

mod issuing;

use jiff::{SignedDuration, Timestamp};
use scopewell_scope::{ClientName, DeploymentState, Environment, Key, KeyId, KeyLimits, KeyStatus, Tenant, UserName};
use serde::{Deserialize, Serialize};

use crate::access::journal::RowName;
use crate::access::{find_key, find_user, read_key};
use crate::database::{Connection, Reach, now, params, to_json};
use crate::secret::{Secret, digest, random_id};
use crate::store::Recording;
use crate::{Actor, Event, SecretDigest, SecretKind, Store, StoreError, releases, users};

const LONGEST_OVERLAP: SignedDuration = SignedDuration::from_hours(7 * 24);

/// Enough of every key's digest to turn away an invented key without asking the database. It admits nobody.
pub struct KeyFilter {
    /// To any tenant's access, when it was read.
    changes: i64,
    /// Sorted.
    starts: Vec<u64>,
}

/// A key that is to be made.
#[derive(Clone, Debug)]
pub struct KeyRequest {
    pub user: UserName,
    /// The integration that it is for. Without one, the key's id names its client.
    pub client: Option<ClientName>,
    pub limits: KeyLimits,
    pub environment: Environment,
    pub lifetime: SignedDuration,
    pub rotation_interval: SignedDuration,
}

/// A new key, with the secret that is shown once.
#[derive(Serialize, Deserialize)]
pub struct IssuedKey {
    #[serde(flatten)]
    pub key: Key,
    pub secret: String,
}

impl Store {
    /// Adds a missing user with the key's role, groups and projects, and refuses more than a user has.
    pub fn create_key(&self, actor: &Actor, request: &KeyRequest) -> Result<IssuedKey, StoreError> {
        self.issue_once(actor, SecretKind::Key, |id, secret| self.issue(actor, request, id, secret))
    }

    /// The same key at every call, until it lapses. Its secret is derived from the data folder's, so it can be shown
    /// again without being stored.
    pub fn standing_key(&self, actor: &Actor, request: &KeyRequest) -> Result<IssuedKey, StoreError> {
        let secret_of = |secret: &Secret, id: &KeyId| SecretKind::Key.spell(secret.derive("standing key", &id.0));
        let (mut keys, user) = self.read(&actor.tenant, |sql| {
            let statement = "SELECT * FROM keys WHERE tenant = ?1 AND user_name = ?2";
            let keys = sql.all(statement, params![actor.tenant.as_str(), request.user.as_str()], read_key)?;
            Ok((keys, find_user(sql, &actor.tenant, &request.user)?))
        })?;
        keys.sort_by_key(|key| key.created);
        for key in keys {
            let is_wanted = key.limits == request.limits && key.environment == request.environment;
            let status = user.as_ref().map(|user| key.status(user, Timestamp::now()));
            if !is_wanted || !matches!(status, Some(KeyStatus::Active | KeyStatus::Disabled)) {
                continue;
            }
            for secret in self.secrets.all().map(|secret| secret_of(secret, &key.id)) {
                if self.find_key(SecretDigest::of(&secret))?.is_some() {
                    self.record(actor.event("key/show", Some(&key.id.0)))?;
                    return Ok(IssuedKey { key, secret });
                }
            }
        }
        let id = KeyId(random_id("key")?);
        let secret = secret_of(&self.secrets.current, &id);
        self.issue(actor, request, id, secret)
    }

    /// Issues a key like an active one, which then works for `overlap` more at the most.
    pub fn rotate_key(&self, actor: &Actor, id: &KeyId, overlap: SignedDuration) -> Result<IssuedKey, StoreError> {
        self.issue_once(actor, SecretKind::Key, |new_id, secret| self.replace_key(actor, id, overlap, &new_id, secret))
    }

    fn replace_key(
        &self,
        actor: &Actor,
        id: &KeyId,
        overlap: SignedDuration,
        new_id: &KeyId,
        secret: String,
    ) -> Result<IssuedKey, StoreError> {
        self.change_holder(actor, RowName::key(id), actor.event("key/rotate", None), |recording, event| {
            let old = find_key(recording.sql, &actor.tenant, id)?.ok_or(StoreError::NoSuchKey)?;
            event.target = Some(old.id.to_string());
            let user = find_user(recording.sql, &actor.tenant, &old.user)?.ok_or(StoreError::NoSuchKey)?;
            if overlap > LONGEST_OVERLAP {
                return Err(StoreError::Refused {
                    cause: "the overlap is longer than 7 days".to_owned(),
                    help: "shorten --overlap",
                });
            }
            if recording.sql.first("SELECT 1 FROM invitations WHERE key_id = ?1", params![id.0], |_| Ok(()))?.is_some()
            {
                return Err(StoreError::Refused {
                    cause: "that key is an invitation, which has no secret to replace".to_owned(),
                    help: "invite its user again, and then revoke this one",
                });
            }
            let now = Timestamp::now();
            let status = match old.status(&user, now) {
                KeyStatus::Active if old.replaced_by.is_some() => KeyStatus::Rotated,
                status => status,
            };
            if status != KeyStatus::Active {
                return Err(StoreError::Refused {
                    cause: format!("that key's status is {status}"),
                    help: "rotate the key that replaced it, or create a new one",
                });
            }
            let expires = after(now, overlap).min(old.expires.as_microsecond());
            let statement = "UPDATE keys SET replaced_by = ?2, rotated_at = ?3, expires_at = ?4 WHERE id = ?1";
            recording.sql.run(statement, params![id.0, new_id.0, now.as_microsecond(), expires])?;
            event.detail = Some(format!("replaced by {new_id}"));
            let since_made = |time: Timestamp| time.duration_since(old.created);
            let request = KeyRequest {
                client: old.client.parse().ok(),
                lifetime: since_made(old.expires),
                rotation_interval: since_made(old.rotation_due),
                user: old.user,
                limits: old.limits,
                environment: old.environment,
            };
            insert(recording.sql, &actor.tenant, &request, new_id, secret)
        })
    }

    /// Once this returns, no process serves a later request on the key. Revoking twice changes nothing.
    pub fn revoke_key(&self, actor: &Actor, id: &KeyId) -> Result<Key, StoreError> {
        // Until it is known to be an id, the text could be a secret pasted by mistake.
        self.change_holder(actor, RowName::key(id), actor.event("key/revoke", None), |recording, event| {
            let statement =
                "UPDATE keys SET revoked_at = COALESCE(revoked_at, ?3) WHERE tenant = ?1 AND id = ?2 RETURNING *";
            let revoked = recording.sql.first(statement, params![actor.tenant.as_str(), id.0, now()], read_key)?;
            event.target = revoked.as_ref().map(|key| key.id.to_string());
            revoked.ok_or(StoreError::NoSuchKey)
        })
    }

    /// Whose key a secret is. That never changes; whether the key still works is a matter for the snapshot.
    pub fn find_key(&self, secret: SecretDigest) -> Result<Option<(Tenant, KeyId)>, StoreError> {
        self.read(Reach::Everyone, |sql| {
            sql.first("SELECT tenant, id FROM keys WHERE secret_digest = ?1", params![secret.0], |row| {
                Ok((row.parsed("tenant")?, KeyId(row.get("id")?)))
            })
        })
    }

    /// Every tenant's keys as they are now, unless `earlier` still has them.
    pub fn key_filter(&self, earlier: Option<&KeyFilter>) -> Result<Option<KeyFilter>, StoreError> {
        self.read(Reach::Everyone, |sql| {
            let statement = "SELECT CAST(COALESCE(SUM(epoch), 0) AS BIGINT) FROM epochs";
            let changes = sql.first(statement, params![], |row| row.get(0))?.unwrap_or(0);
            if earlier.is_some_and(|earlier| earlier.changes == changes) {
                return Ok(None);
            }
            let mut starts = Vec::new();
            sql.each("SELECT secret_digest FROM keys", params![], |row| {
                starts.push(start_of(SecretDigest(row.get(0)?)));
                Ok(())
            })?;
            starts.sort_unstable();
            Ok(Some(KeyFilter { changes, starts }))
        })
    }

    fn issue(&self, actor: &Actor, request: &KeyRequest, id: KeyId, secret: String) -> Result<IssuedKey, StoreError> {
        self.change_holder(actor, RowName::key(&id), actor.event("key/create", Some(&id.0)), |recording, event| {
            check(recording, actor, request, event)?;
            insert(recording.sql, &actor.tenant, request, &id, secret)
        })
    }
}

pub(crate) fn check(
    recording: &mut Recording<'_>,
    actor: &Actor,
    KeyRequest { user, limits, .. }: &KeyRequest,
    event: &mut Event,
) -> Result<(), StoreError> {
    if let Some(id) = &limits.deployment {
        let usable = releases::find(recording.sql, &actor.tenant, id)?
            .filter(|deployment| matches!(deployment.state, DeploymentState::Draft | DeploymentState::Live));
        usable.ok_or(StoreError::NoSuchDeployment)?;
    }
    event.detail = Some(to_json(limits)?);
    let excess = limits.excess_over(&users::find_or_add(recording, actor, user, limits.as_user_access())?.access);
    if excess.is_empty() { Ok(()) } else { Err(StoreError::ExceedsUser { user: user.clone(), excess }) }
}

pub(crate) fn insert(
    sql: &Connection,
    tenant: &Tenant,
    request: &KeyRequest,
    id: &KeyId,
    secret: String,
) -> Result<IssuedKey, StoreError> {
    let KeyRequest { user, client, limits, environment, lifetime, rotation_interval } = request;
    let client = client.as_ref().map_or(id.0.as_str(), ClientName::as_str);
    let created = Timestamp::now();
    let key = sql.first(
        "INSERT INTO keys VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, NULL, NULL, NULL,
         (SELECT sign_outs FROM users WHERE tenant = ?2 AND name = ?3), NULL) RETURNING *",
        params![
            id.0,
            tenant.as_str(),
            user.as_str(),
            client,
            digest(&secret),
            to_json(limits)?,
            environment.name,
            environment.audience,
            created.as_microsecond(),
            after(created, *lifetime),
            after(created, *rotation_interval)
        ],
        read_key,
    )?;
    Ok(IssuedKey { key: key.ok_or(StoreError::NoSuchKey)?, secret })
}

fn after(start: Timestamp, duration: SignedDuration) -> i64 {
    start.checked_add(duration).unwrap_or(Timestamp::MAX).as_microsecond()
}

impl KeyFilter {
    /// False only for a secret that was no key's when this was read.
    pub fn may_have(&self, secret: SecretDigest) -> bool {
        self.starts.binary_search(&start_of(secret)).is_ok()
    }
}

fn start_of(digest: SecretDigest) -> u64 {
    digest.0.first_chunk().map_or(0, |bytes| u64::from_be_bytes(*bytes))
}
