//! The older revisions' sessions and subscriptions. They are rows, so that any process can take any request.
//! A session grants nothing: each request still needs a credential of the session's owner.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use scopewell_scope::{Tenant, UserName};

use crate::database::{Connection, Reach, now, params};
use crate::secret::random;
use crate::{Store, StoreError};

const LIFETIME: SignedDuration = SignedDuration::from_hours(7 * 24);
/// Past this, an owner's oldest session in a tenant ends.
const SESSIONS_PER_OWNER: i64 = 1000;
/// In all tenants together, since anyone can invent tenants' names.
const ANONYMOUS_SESSIONS: i64 = 100_000;

/// What a resource held when its subscriber last knew it.
pub type Fingerprint = i64;

/// Whose a session is.
#[derive(Clone, Debug)]
pub struct SessionOwner {
    /// Only a credential with this name can use it.
    pub name: String,
    /// Anonymous callers share a name, so that a session outlasts a change of address. Limits tell them apart by this.
    pub network: String,
}

/// What a client of the older era began with `initialize`.
#[derive(Clone, Debug)]
pub struct Session {
    pub id: String,
    pub tenant: Tenant,
    pub owner: SessionOwner,
    /// By URI.
    pub subscriptions: BTreeMap<String, Fingerprint>,
    /// The guarded server that it is with, if any.
    pub upstream: Option<String>,
    /// What the client has said of itself, as JSON.
    pub client: String,
}

impl SessionOwner {
    /// The name under which a user holds the sessions that they begin with one client's tokens.
    pub fn name_for_tokens(user: &UserName, client: &str) -> String {
        format!("{user}\n{client}")
    }
}

impl Session {
    /// It is not stored until it is begun.
    pub fn new(
        tenant: Tenant,
        owner: SessionOwner,
        upstream: Option<String>,
        client: String,
    ) -> Result<Self, StoreError> {
        let id = format!("ses_{}", hex::encode(random::<16>()?));
        Ok(Self { id, tenant, owner, subscriptions: BTreeMap::new(), upstream, client })
    }
}

impl Store {
    pub fn begin_session(&self, session: &Session) -> Result<(), StoreError> {
        let Session { id, tenant, owner, upstream, client, .. } = session;
        let expires = now() + LIFETIME.as_micros() as i64;
        self.stage(tenant, |sql| {
            sql.run(
                "DELETE FROM sessions WHERE id IN (SELECT id FROM sessions
                 WHERE tenant = ?1 AND owner = ?2 AND network = ?3 ORDER BY expires_at DESC LIMIT 1000000 OFFSET ?4)",
                params![tenant.as_str(), owner.name, owner.network, SESSIONS_PER_OWNER - 1],
            )?;
            let row = params![id, tenant.as_str(), owner.name, expires, upstream, client, owner.network];
            sql.run("INSERT INTO sessions VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)", row).map(drop)
        })
    }

    /// Deletes what has expired, in every tenant. If there are too many anonymous sessions, the networks that hold the
    /// most lose their oldest.
    pub fn sweep_sessions(&self) -> Result<(), StoreError> {
        self.stage(Reach::Everyone, |sql| {
            sql.run("DELETE FROM sessions WHERE expires_at < ?1", params![now()])?;
            sql.run("DELETE FROM sign_ins WHERE expires_at < ?1", params![now()])?;
            sql.run("DELETE FROM used_once WHERE expires_at < ?1", params![now()])?;
            sql.run("DELETE FROM call_messages WHERE expires_at < ?1", params![now()])?;
            sql.run("DELETE FROM confirmations WHERE expires_at < ?1", params![now()])?;
            sql.run("DELETE FROM exposures WHERE expires_at < ?1", params![now()])?;
            let statement = "DELETE FROM sessions WHERE id IN (SELECT id FROM
                (SELECT id, ROW_NUMBER() OVER (PARTITION BY network ORDER BY expires_at DESC) AS place
                 FROM sessions WHERE network != '') ranked ORDER BY place LIMIT 100000000 OFFSET ?1)";
            sql.run(statement, params![ANONYMOUS_SESSIONS]).map(drop)
        })
    }

    /// Someone else's session is as unknown as one that never was.
    pub fn session(&self, tenant: &Tenant, owner: &str, id: &str) -> Result<Option<Session>, StoreError> {
        let statement = "SELECT * FROM sessions WHERE id = ?1 AND tenant = ?2 AND owner = ?3 AND expires_at > ?4";
        self.read(tenant, |sql| {
            sql.first(statement, params![id, tenant.as_str(), owner, now()], |found| {
                let subscriptions = sql.all("SELECT * FROM subscriptions WHERE session = ?1", params![id], |row| {
                    Ok((row.get("uri")?, row.get("fingerprint")?))
                })?;
                Ok(Session {
                    id: id.to_owned(),
                    tenant: tenant.clone(),
                    owner: SessionOwner { name: owner.to_owned(), network: found.get("network")? },
                    subscriptions: subscriptions.into_iter().collect(),
                    upstream: found.get("upstream")?,
                    client: found.get("client")?,
                })
            })
        })
    }

    /// Replaces what is kept of the client.
    pub fn set_session_client(&self, session: &Session, client: &str) -> Result<(), StoreError> {
        self.stage(&session.tenant, |sql| {
            sql.run("UPDATE sessions SET client = ?2 WHERE id = ?1", params![session.id, client]).map(drop)
        })
    }

    pub fn end_session(&self, session: &Session) -> Result<(), StoreError> {
        self.stage(&session.tenant, |sql| {
            sql.run("DELETE FROM sessions WHERE id = ?1", params![&session.id])?;
            sql.run(
                "UPDATE epochs SET ended_sessions = ended_sessions + 1 WHERE tenant = ?1",
                params![session.tenant.as_str()],
            )
            .map(drop)
        })
    }

    /// In all the sessions of this one's owner.
    pub fn subscription_count(&self, session: &Session) -> Result<usize, StoreError> {
        let statement = "SELECT COUNT(*) FROM subscriptions JOIN sessions ON id = session
            WHERE tenant = ?1 AND owner = ?2 AND network = ?3 AND expires_at > ?4";
        let Session { tenant, owner, .. } = session;
        let count = self.read(tenant, |sql| {
            sql.first(statement, params![tenant.as_str(), owner.name, owner.network, now()], |row| row.get::<u32>(0))
        })?;
        Ok(count.unwrap_or(0) as usize)
    }

    pub fn subscribe(&self, session: &Session, uri: &str, fingerprint: Fingerprint) -> Result<(), StoreError> {
        let statement =
            "INSERT INTO subscriptions SELECT id, ?2, ?3 FROM sessions WHERE id = ?1 ON CONFLICT DO NOTHING";
        self.stage(&session.tenant, |sql| sql.run(statement, params![session.id, uri, fingerprint]).map(drop))
    }

    pub fn unsubscribe(&self, session: &Session, uri: &str) -> Result<(), StoreError> {
        self.stage(&session.tenant, |sql| {
            sql.run("DELETE FROM subscriptions WHERE session = ?1 AND uri = ?2", params![session.id, uri]).map(drop)
        })
    }

    /// Whether the caller is the one to announce this change. Only one of a session's streams is.
    pub fn claim_change(&self, session: &Session, uri: &str, fingerprint: Fingerprint) -> Result<bool, StoreError> {
        let statement =
            "UPDATE subscriptions SET fingerprint = ?3 WHERE session = ?1 AND uri = ?2 AND fingerprint != ?3";
        self.stage(&session.tenant, |sql| Ok(sql.run(statement, params![session.id, uri, fingerprint])? == 1))
    }
}

pub(crate) fn end_all_of(sql: &Connection, tenant: &Tenant, user: &UserName) -> Result<(), StoreError> {
    let (tenant, of_tokens) = (tenant.as_str(), SessionOwner::name_for_tokens(user, ""));
    // The names that begin so sort before one with the next character in place of the line break.
    let statement = "DELETE FROM sessions WHERE tenant = ?1 AND owner >= ?2 AND owner < ?3";
    sql.run(statement, params![tenant, of_tokens, format!("{user}\u{b}")])?;
    let statement = "DELETE FROM sessions WHERE tenant = ?1 AND owner IN
        (SELECT id FROM keys WHERE tenant = ?1 AND user_name = ?2)";
    sql.run(statement, params![tenant, user.as_str()]).map(drop)
}

pub(crate) fn end_those_of_connection(
    sql: &Connection,
    tenant: &Tenant,
    user: &UserName,
    id: &str,
) -> Result<(), StoreError> {
    let owner = SessionOwner::name_for_tokens(user, id);
    sql.run("DELETE FROM sessions WHERE tenant = ?1 AND owner = ?2", params![tenant.as_str(), owner]).map(drop)
}
