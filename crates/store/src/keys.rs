//! Keys. Only the digest of a secret is stored.

use std::fmt;

use jiff::{SignedDuration, Timestamp};
use scopewell_scope::{ClientName, KeyLimits, Tenant, UserName};
use serde::{Deserialize, Serialize};

use crate::database::{Connection, Reach, Row, now, params, to_json};
use crate::secret::{Secret, digest, random, random_id};
use crate::store::Recording;
use crate::{Actor, Event, Store, StoreError, User, releases, users};

/// It lets secret scanners know a leaked key.
pub const KEY_PREFIX: &str = "swk_";
const LONGEST_OVERLAP: SignedDuration = SignedDuration::from_hours(7 * 24);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct KeyId(pub String);

/// A presented secret, hashed at once so that nothing past the transport holds it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SecretDigest([u8; 32]);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Key {
    pub id: KeyId,
    pub user: UserName,
    pub client: String,
    #[serde(flatten)]
    pub limits: KeyLimits,
    #[serde(flatten)]
    pub venue: Venue,
    pub created: Timestamp,
    pub expires: Timestamp,
    pub rotation_due: Timestamp,
    pub replaced_by: Option<KeyId>,
    pub revoked: Option<Timestamp>,
    /// To within ten seconds.
    pub last_used: Option<Timestamp>,
}

/// Where a key works, or where a server is. A copy of the database elsewhere honours none of its keys.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Venue {
    pub environment: String,
    /// The server's public URL, without a final slash. A key with none works at any.
    pub audience: Option<String>,
}

#[derive(Clone, Debug)]
pub struct KeyRequest {
    pub user: UserName,
    /// The integration that it is for. Without one, the key's id names its client.
    pub client: Option<ClientName>,
    pub limits: KeyLimits,
    pub venue: Venue,
    pub lifetime: SignedDuration,
    pub rotation_interval: SignedDuration,
}

#[derive(Serialize, Deserialize)]
pub struct IssuedKey {
    #[serde(flatten)]
    pub key: Key,
    pub secret: String,
}

impl Store {
    /// Adds a missing user with the key's role, groups and projects, and refuses more than a user has.
    pub fn create_key(&self, actor: &Actor, request: &KeyRequest) -> Result<IssuedKey, StoreError> {
        self.issue(actor, request, KeyId(random_id("key")?), secret_text(random()?))
    }

    /// The same key at every call, until it lapses. Its secret is derived from the data folder's, so it can be shown
    /// again without being stored.
    pub fn standing_key(&self, actor: &Actor, request: &KeyRequest) -> Result<IssuedKey, StoreError> {
        let secret_of = |secret: &Secret, id: &KeyId| secret_text(secret.derive("standing key", &id.0));
        let (keys, user) = self.read(&actor.tenant, |sql| {
            Ok((all(sql, &actor.tenant)?, users::find(sql, &actor.tenant, &request.user)?))
        })?;
        let is_wanted =
            |key: &Key| (&key.user, &key.limits, &key.venue) == (&request.user, &request.limits, &request.venue);
        for key in keys.into_iter().filter(|key| {
            is_wanted(key) && user.as_ref().is_some_and(|user| key.lapse(user).is_none_or(|lapse| lapse == "disabled"))
        }) {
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
        let (new_id, secret) = (KeyId(random_id("key")?), secret_text(random()?));
        self.change_access(actor, actor.event("key/rotate", None), |recording, event| {
            let old = recording
                .sql
                .first("SELECT * FROM keys WHERE tenant = ?1 AND id = ?2", params![actor.tenant.as_str(), &id.0], read)?
                .ok_or(StoreError::NoSuchKey)?;
            event.target = Some(old.id.to_string());
            let user = users::find(recording.sql, &actor.tenant, &old.user)?.ok_or(StoreError::NoSuchKey)?;
            if overlap > LONGEST_OVERLAP {
                return Err(StoreError::Refused {
                    cause: "the overlap is longer than 7 days".to_owned(),
                    help: "shorten --overlap",
                });
            } else if let Some(state) = old.lapse(&user).or(old.replaced_by.as_ref().and(Some("rotated"))) {
                return Err(StoreError::Refused {
                    cause: format!("that key's status is {state}"),
                    help: "rotate the key that replaced it, or create a new one",
                });
            }
            let statement = "UPDATE keys SET replaced_by = ?2, expires_at = CASE WHEN expires_at < ?3 THEN expires_at ELSE ?3 END WHERE id = ?1";
            recording.sql.run(statement, params![id.0, new_id.0, after(overlap)])?;
            event.detail = Some(format!("replaced by {new_id}"));
            let since_made = |time: Timestamp| time.duration_since(old.created);
            let request = KeyRequest {
                client: old.client.parse().ok(),
                lifetime: since_made(old.expires),
                rotation_interval: since_made(old.rotation_due),
                user: old.user,
                limits: old.limits,
                venue: old.venue,
            };
            insert(recording.sql, &actor.tenant, &request, &new_id, secret)
        })
    }

    /// Once this returns, no process serves a later request on the key. Revoking twice changes nothing.
    pub fn revoke_key(&self, actor: &Actor, id: &KeyId) -> Result<Key, StoreError> {
        // Until it is known to be an id, the text could be a secret pasted by mistake.
        self.change_access(actor, actor.event("key/revoke", None), |recording, event| {
            let statement =
                "UPDATE keys SET revoked_at = COALESCE(revoked_at, ?3) WHERE tenant = ?1 AND id = ?2 RETURNING *";
            let revoked = recording.sql.first(statement, params![actor.tenant.as_str(), id.0, now()], read)?;
            event.target = revoked.as_ref().map(|key| key.id.to_string());
            revoked.ok_or(StoreError::NoSuchKey)
        })
    }

    /// Each with its [`Key::lapse`].
    pub fn list_keys(&self, actor: &Actor) -> Result<Vec<(Key, Option<&'static str>)>, StoreError> {
        self.record(actor.event("key/list", None))?;
        self.read(&actor.tenant, |sql| {
            let with_lapse =
                |key: Key| Ok((users::find(sql, &actor.tenant, &key.user)?.and_then(|user| key.lapse(&user)), key));
            all(sql, &actor.tenant)?.into_iter().map(|key| with_lapse(key).map(|(lapse, key)| (key, lapse))).collect()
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

    fn issue(&self, actor: &Actor, request: &KeyRequest, id: KeyId, secret: String) -> Result<IssuedKey, StoreError> {
        self.change_access(actor, actor.event("key/create", Some(&id.0)), |recording, event| {
            check(recording, actor, request, event)?;
            insert(recording.sql, &actor.tenant, request, &id, secret)
        })
    }
}

fn check(
    recording: &mut Recording<'_>,
    actor: &Actor,
    KeyRequest { user, limits, .. }: &KeyRequest,
    event: &mut Event,
) -> Result<(), StoreError> {
    if let Some(id) = &limits.deployment {
        let usable = releases::find(recording.sql, &actor.tenant, id)?
            .filter(|deployment| matches!(&*deployment.state, "draft" | "live"));
        usable.ok_or(StoreError::NoSuchDeployment)?;
    }
    event.detail = Some(to_json(limits)?);
    let excess = limits.excess_over(&users::find_or_add(recording, actor, user, limits.as_user_access())?.access);
    if excess.is_empty() { Ok(()) } else { Err(StoreError::ExceedsUser { user: user.clone(), excess }) }
}

fn insert(
    sql: &Connection,
    tenant: &Tenant,
    request: &KeyRequest,
    id: &KeyId,
    secret: String,
) -> Result<IssuedKey, StoreError> {
    let KeyRequest { user, client, limits, venue, lifetime, rotation_interval } = request;
    let client = client.as_ref().map_or(id.0.as_str(), ClientName::as_str);
    let key = sql.first(
        "INSERT INTO keys VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, NULL, NULL, NULL) RETURNING *",
        params![
            id.0,
            tenant.as_str(),
            user.as_str(),
            client,
            digest(&secret),
            to_json(limits)?,
            venue.environment,
            venue.audience,
            now(),
            after(*lifetime),
            after(*rotation_interval)
        ],
        read,
    )?;
    Ok(IssuedKey { key: key.ok_or(StoreError::NoSuchKey)?, secret })
}

fn after(duration: SignedDuration) -> i64 {
    Timestamp::now().checked_add(duration).unwrap_or(Timestamp::MAX).as_microsecond()
}

impl Key {
    /// Why it no longer works, if it does not.
    pub fn lapse(&self, user: &User) -> Option<&'static str> {
        match (self.revoked, Timestamp::now() >= self.expires) {
            (Some(_), _) => Some("revoked"),
            (None, true) if self.replaced_by.is_some() => Some("rotated"),
            (None, true) => Some("expired"),
            (None, false) => user.bars(Some(self.created)),
        }
    }

    pub fn works_at(&self, server: &Venue) -> bool {
        self.venue.environment == server.environment
            && (self.venue.audience.is_none() || self.venue.audience == server.audience)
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
    sql.all("SELECT * FROM keys WHERE tenant = ?1 ORDER BY created_at, id", params![tenant.as_str()], read)
}

fn secret_text(bytes: [u8; 32]) -> String {
    format!("{KEY_PREFIX}{}", hex::encode(bytes))
}

fn read(row: &Row<'_>) -> Result<Key, StoreError> {
    Ok(Key {
        id: KeyId(row.get("id")?),
        user: row.parsed("user_name")?,
        client: row.get("client")?,
        limits: row.json("limits")?,
        venue: Venue { environment: row.get("environment")?, audience: row.get("audience")? },
        created: row.time("created_at")?,
        expires: row.time("expires_at")?,
        rotation_due: row.time("rotation_due_at")?,
        replaced_by: row.get::<Option<String>>("replaced_by")?.map(KeyId),
        revoked: row.nullable("revoked_at", Row::time)?,
        last_used: row.nullable("last_used_at", Row::time)?,
    })
}
