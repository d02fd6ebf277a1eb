//! Keys. Only the digest of a secret is stored.

use std::fmt;

use jiff::{SignedDuration, Timestamp};
use rusqlite::{Connection, Row, params};
use scopewell_scope::{ClientName, KeyLimits, Tenant, UserName};
use serde::Serialize;

use crate::database::{Columns, Sql, now, to_json};
use crate::secret::{digest, random, random_id};
use crate::{Actor, Store, StoreError, users};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct KeyId(pub String);

/// A presented secret, hashed at once so that nothing past the transport holds it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SecretDigest([u8; 32]);

#[derive(Clone, Debug, Serialize)]
pub struct Key {
    pub id: KeyId,
    pub user: UserName,
    pub client: String,
    #[serde(flatten)]
    pub limits: KeyLimits,
    pub created: Timestamp,
    pub expires: Timestamp,
    pub revoked: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyStatus {
    Active,
    Expired,
    Revoked,
}

#[derive(Clone, Debug)]
pub struct KeyRequest {
    pub user: UserName,
    /// The integration that it is for. Without one, the key's id names its client.
    pub client: Option<ClientName>,
    pub limits: KeyLimits,
    pub lifetime: SignedDuration,
}

#[derive(Serialize)]
pub struct IssuedKey {
    #[serde(flatten)]
    pub key: Key,
    pub secret: String,
}

impl Store {
    /// Adds a missing user with the key's role, groups and projects, and refuses more than a user has.
    pub fn create_key(&self, actor: &Actor, request: &KeyRequest) -> Result<IssuedKey, StoreError> {
        self.insert_key(actor, request, KeyId(random_id("key")?), secret_text(random()?))
    }

    /// The same key at every call, until it expires or is revoked. Its secret is derived from the data folder's,
    /// so it can be shown again without being stored.
    pub fn standing_key(&self, actor: &Actor, request: &KeyRequest) -> Result<IssuedKey, StoreError> {
        let secret_of = |id: &KeyId| secret_text(self.secret.derive("standing key", &id.0));
        for key in self.read(|sql| all(sql, &actor.tenant))? {
            let secret = secret_of(&key.id);
            if key.status(Timestamp::now()) == KeyStatus::Active
                && (&key.user, &key.limits) == (&request.user, &request.limits)
                && self.find_key(SecretDigest::of(&secret))?.is_some()
            {
                self.record(actor.event("key/show", Some(&key.id.0)))?;
                return Ok(IssuedKey { key, secret });
            }
        }
        let id = KeyId(random_id("key")?);
        let secret = secret_of(&id);
        self.insert_key(actor, request, id, secret)
    }

    /// Once this returns, no process serves a later request on the key. Revoking twice changes nothing.
    pub fn revoke_key(&self, actor: &Actor, id: &KeyId) -> Result<Key, StoreError> {
        // Until it is known to be an id, the text could be a secret pasted by mistake.
        self.change_access(actor, actor.event("key/revoke", None), |recording, event| {
            let revoked = recording.sql.first(
                "UPDATE keys SET revoked_at = COALESCE(revoked_at, ?3) WHERE tenant = ?1 AND id = ?2 RETURNING *",
                params![actor.tenant.as_str(), id.0, now()],
                read,
            )?;
            event.target = revoked.as_ref().map(|key| key.id.to_string());
            revoked.ok_or(StoreError::NoSuchKey)
        })
    }

    pub fn list_keys(&self, actor: &Actor) -> Result<Vec<Key>, StoreError> {
        self.record(actor.event("key/list", None))?;
        self.read(|sql| all(sql, &actor.tenant))
    }

    /// Whose key a secret is. That never changes; whether the key still works is a matter for the snapshot.
    pub fn find_key(&self, secret: SecretDigest) -> Result<Option<(Tenant, KeyId)>, StoreError> {
        self.read(|sql| {
            sql.first("SELECT tenant, id FROM keys WHERE secret_digest = ?1", [secret.0], |row| {
                Ok((row.parsed("tenant")?, KeyId(row.get("id")?)))
            })
        })
    }

    fn insert_key(
        &self,
        actor: &Actor,
        request: &KeyRequest,
        id: KeyId,
        secret: String,
    ) -> Result<IssuedKey, StoreError> {
        let KeyRequest { user, client, limits, lifetime } = request;
        self.change_access(actor, actor.event("key/create", Some(&id.0)), |recording, event| {
            let limits_json = event.detail.insert(to_json(limits)?);
            let excess =
                limits.excess_over(&users::find_or_add(recording, actor, user, &limits.as_user_access())?.access);
            if !excess.is_empty() {
                return Err(StoreError::ExceedsUser { user: user.clone(), excess });
            }
            let client = client.as_ref().map_or(id.0.as_str(), ClientName::as_str);
            let expires = Timestamp::now().checked_add(*lifetime).unwrap_or(Timestamp::MAX).as_microsecond();
            let key = recording.sql.first(
                "INSERT INTO keys VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, NULL) RETURNING *",
                params![
                    id.0,
                    actor.tenant.as_str(),
                    user.as_str(),
                    client,
                    digest(&secret),
                    *limits_json,
                    now(),
                    expires
                ],
                read,
            )?;
            Ok(IssuedKey { key: key.ok_or(StoreError::NoSuchKey)?, secret })
        })
    }
}

impl Key {
    pub fn status(&self, now: Timestamp) -> KeyStatus {
        match self.revoked {
            Some(_) => KeyStatus::Revoked,
            None if now >= self.expires => KeyStatus::Expired,
            None => KeyStatus::Active,
        }
    }
}

impl KeyStatus {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Active => "active",
            Self::Expired => "expired",
            Self::Revoked => "revoked",
        }
    }
}

impl SecretDigest {
    /// A secret has 256 random bits, so a fast unsalted hash protects it.
    pub fn of(secret: &str) -> Self {
        Self(digest(secret))
    }
}

impl fmt::Display for KeyId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

pub(crate) fn all(sql: &Connection, tenant: &Tenant) -> Result<Vec<Key>, StoreError> {
    sql.all("SELECT * FROM keys WHERE tenant = ?1 ORDER BY created_at, id", [tenant.as_str()], read)
}

/// The prefix lets secret scanners know a leaked key.
fn secret_text(bytes: [u8; 32]) -> String {
    format!("swk_{}", hex::encode(bytes))
}

fn read(row: &Row<'_>) -> Result<Key, StoreError> {
    Ok(Key {
        id: KeyId(row.get("id")?),
        user: row.parsed("user_name")?,
        client: row.get("client")?,
        limits: row.json("limits")?,
        created: row.time("created_at")?,
        expires: row.time("expires_at")?,
        revoked: row.nullable("revoked_at", Columns::time)?,
    })
}
