//! Invitations, and the passkeys that they become. Each is a key whose secret nobody has, so it ends as a key does.

use jiff::{SignedDuration, Timestamp};
use scopewell_scope::{Key, KeyId, Tenant};
use serde::{Deserialize, Serialize};

use crate::access::journal::RowName;
use crate::database::{Connection, Durability, Reach, Row, now, params};
use crate::secret::digest;
use crate::{Actor, Event, IssuedKey, KeyRequest, SecretDigest, SecretKind, Store, StoreError, keys};

/// A new invitation, with the code that is shown once.
#[derive(Serialize, Deserialize)]
pub struct IssuedInvitation {
    #[serde(flatten)]
    pub key: Key,
    pub code: String,
    /// The code must be used before this.
    pub accept_by: Timestamp,
}

/// How an invitation's code stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InvitationStatus {
    Waiting,
    Accepted,
    /// Its code was not used in time.
    Lapsed,
}

/// What a code or a passkey leads to. Whether the key still works is a matter for the snapshot.
#[derive(Clone)]
pub struct Invitation {
    pub tenant: Tenant,
    pub key: KeyId,
    pub status: InvitationStatus,
    pub accept_by: Timestamp,
}

/// The public half of a passkey.
#[derive(Clone)]
pub struct Passkey {
    pub id: Vec<u8>,
    /// As COSE numbers them.
    pub algorithm: i64,
    /// A SubjectPublicKeyInfo, in DER.
    pub public_key: Vec<u8>,
    pub sign_count: u32,
}

impl Store {
    /// Like [`Self::create_key`]. The code works for `link_lifetime`, or until the key expires.
    pub fn create_invitation(
        &self,
        actor: &Actor,
        request: &KeyRequest,
        link_lifetime: SignedDuration,
    ) -> Result<IssuedInvitation, StoreError> {
        let accept_by = |key: &Key| key.created.checked_add(link_lifetime).unwrap_or(Timestamp::MAX).min(key.expires);
        let IssuedKey { key, secret: code } = self.issue_once(actor, SecretKind::Invitation, |id, code| {
            let event = actor.event("invitation/create", Some(&id.0));
            self.change_holder(actor, RowName::key(&id), event, |recording, event| {
                keys::check(recording, actor, request, event)?;
                let key = keys::insert(recording.sql, &actor.tenant, request, &id, SecretKind::Key.generate()?)?.key;
                recording.sql.run(
                    "INSERT INTO invitations VALUES (?1, ?2, ?3, ?4, NULL, NULL, NULL, NULL)",
                    params![id.0, actor.tenant.as_str(), digest(&code), accept_by(&key).as_microsecond()],
                )?;
                Ok(IssuedKey { key, secret: code })
            })
        })?;
        Ok(IssuedInvitation { accept_by: accept_by(&key), key, code })
    }

    /// The one that has this code, used or not.
    pub fn find_invitation(&self, code: SecretDigest) -> Result<Option<Invitation>, StoreError> {
        let statement = "SELECT * FROM invitations WHERE code_digest = ?1";
        self.read(Reach::Everyone, |sql| sql.first(statement, params![code.0], read_invitation))
    }

    /// Attaches the passkey and records `event`. It is false, with nothing done, if the code has been used or has
    /// lapsed, or if the passkey is another invitation's.
    pub fn accept_invitation(&self, event: Event, key: &KeyId, passkey: &Passkey) -> Result<bool, StoreError> {
        let Passkey { id, algorithm, public_key, sign_count } = passkey;
        self.write(Durability::Full, Reach::Everyone, |recording| {
            let accepted = recording.sql.run(
                "UPDATE invitations SET passkey_id = ?4, algorithm = ?5, public_key = ?6, sign_count = ?7
                 WHERE tenant = ?1 AND key_id = ?2 AND expires_at > ?3 AND passkey_id IS NULL
                 AND NOT EXISTS (SELECT 1 FROM invitations WHERE passkey_id = ?4)",
                params![event.tenant.as_str(), key.0, now(), id, algorithm, public_key, sign_count],
            )?;
            if accepted == 1 {
                recording.append(event);
            }
            Ok(accepted == 1)
        })
    }

    /// The passkey with this id, and the invitation that it came from.
    pub fn find_passkey(&self, id: &[u8]) -> Result<Option<(Invitation, Passkey)>, StoreError> {
        self.read(Reach::Everyone, |sql| {
            sql.first("SELECT * FROM invitations WHERE passkey_id = ?1", params![id], |row| {
                let passkey = Passkey {
                    id: row.get("passkey_id")?,
                    algorithm: row.get("algorithm")?,
                    public_key: row.get("public_key")?,
                    sign_count: row.get("sign_count")?,
                };
                Ok((read_invitation(row)?, passkey))
            })
        })
    }

    /// False if the passkey has already signed with this count or a later one, as a copy of it would. One that keeps
    /// no count always says 0.
    pub fn count_signature(&self, invitation: &Invitation, sign_count: u32) -> Result<bool, StoreError> {
        let statement = "UPDATE invitations SET sign_count = ?2
            WHERE key_id = ?1 AND (sign_count < ?2 OR (sign_count = 0 AND sign_count = ?2))";
        self.stage(&invitation.tenant, |sql| Ok(sql.run(statement, params![invitation.key.0, sign_count])? == 1))
    }
}

impl InvitationStatus {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Accepted => "accepted",
            Self::Lapsed => "lapsed",
        }
    }
}

/// Those among the keys whose ids this JSON lists.
pub(crate) fn among(sql: &Connection, tenant: &Tenant, ids: &str) -> Result<Vec<Invitation>, StoreError> {
    let statement = "SELECT * FROM invitations WHERE tenant = ?1 AND key_id IN (SELECT value FROM json_each(?2))";
    sql.all(statement, params![tenant.as_str(), ids], read_invitation)
}

fn read_invitation(row: &Row<'_>) -> Result<Invitation, StoreError> {
    let accept_by = row.time("expires_at")?;
    let status = if row.get::<Option<Vec<u8>>>("passkey_id")?.is_some() {
        InvitationStatus::Accepted
    } else if accept_by <= Timestamp::now() {
        InvitationStatus::Lapsed
    } else {
        InvitationStatus::Waiting
    };
    Ok(Invitation { tenant: row.parsed("tenant")?, key: KeyId(row.get("key_id")?), status, accept_by })
}
