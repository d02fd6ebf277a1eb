//! The older revisions' sessions and subscriptions. They are rows, so that any process can take any request.
//! A session grants nothing: each request still needs a credential of the session's owner.

use std::collections::BTreeMap;

use jiff::SignedDuration;
use scopewell_scope::{PageUri, Tenant, UserName};

use crate::database::{Connection, now, params};
use crate::secret::random;
use crate::{Store, StoreError};

const LIFETIME: SignedDuration = SignedDuration::from_hours(7 * 24);
/// Past this, an owner's oldest session ends. All of a tenant's anonymous readers are one owner.
const SESSIONS_PER_OWNER: i64 = 1000;

/// What a page held when its subscriber last knew it.
pub type Fingerprint = i64;

#[derive(Clone, Debug)]
pub struct Session {
    pub id: String,
    pub tenant: Tenant,
    pub owner: String,
    pub subscriptions: BTreeMap<PageUri, Fingerprint>,
    /// The guarded server that it is with, if any, and what the gateway keeps of the client.
    pub upstream: Option<String>,
    pub client: String,
}

impl Session {
    /// The owner of the sessions that a user begins with one client's tokens.
    pub fn owner_for_tokens(user: &UserName, client: &str) -> String {
        format!("{user}\n{client}")
    }

    /// It is not stored until it is begun.
    pub fn new(tenant: Tenant, owner: String) -> Result<Self, StoreError> {
        Ok(Self {
            id: format!("ses_{}", hex::encode(random::<16>()?)),
            tenant,
            owner,
            subscriptions: BTreeMap::new(),
            upstream: None,
            client: String::new(),
        })
    }
}

impl Store {
    pub fn begin_session(
        &self,
        Session { id, tenant, owner, upstream, client, .. }: &Session,
    ) -> Result<(), StoreError> {
        self.stage(tenant, |sql| {
            sql.run("DELETE FROM sessions WHERE tenant = ?1 AND expires_at < ?2", params![tenant.as_str(), now()])?;
            sql.run(
                "DELETE FROM sessions WHERE id IN
                 (SELECT id FROM sessions
                 WHERE tenant = ?1 AND owner = ?2 ORDER BY expires_at DESC LIMIT 1000000 OFFSET ?3)",
                params![tenant.as_str(), owner, SESSIONS_PER_OWNER - 1],
            )?;
            sql.run(
                "INSERT INTO sessions VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
                params![id, tenant.as_str(), owner, now() + LIFETIME.as_micros() as i64, upstream, client],
            )
            .map(drop)
        })
    }

    /// Someone else's session is as unknown as one that never was.
    pub fn session(&self, tenant: &Tenant, owner: &str, id: &str) -> Result<Option<Session>, StoreError> {
        self.read(tenant, |sql| {
            sql.first(
                "SELECT upstream, client FROM sessions
                 WHERE id = ?1 AND tenant = ?2 AND owner = ?3 AND expires_at > ?4",
                params![id, tenant.as_str(), owner, now()],
                |found| {
                    let subscriptions =
                        sql.all("SELECT * FROM subscriptions WHERE session = ?1", params![id], |row| {
                            Ok((row.parsed("uri")?, row.get("fingerprint")?))
                        })?;
                    Ok(Session {
                        id: id.to_owned(),
                        tenant: tenant.clone(),
                        owner: owner.to_owned(),
                        subscriptions: subscriptions.into_iter().collect(),
                        upstream: found.get("upstream")?,
                        client: found.get("client")?,
                    })
                },
            )
        })
    }

    /// Rewrites what is kept of the client, with no other change in between.
    pub fn change_session(&self, session: &Session, change: impl Fn(&str) -> String) -> Result<(), StoreError> {
        self.stage(&session.tenant, |sql| {
            let known = sql
                .first("SELECT client FROM sessions WHERE id = ?1", params![&session.id], |row| row.get::<String>(0))?;
            let client = change(&known.unwrap_or_default());
            sql.run("UPDATE sessions SET client = ?2 WHERE id = ?1", params![&session.id, &client]).map(drop)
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
            WHERE tenant = ?1 AND owner = ?2 AND expires_at > ?3";
        let count = self.read(&session.tenant, |sql| {
            sql.first(statement, params![session.tenant.as_str(), session.owner, now()], |row| row.get::<u32>(0))
        })?;
        Ok(count.unwrap_or(0) as usize)
    }

    pub fn subscribe(&self, session: &Session, uri: &PageUri, fingerprint: Fingerprint) -> Result<(), StoreError> {
        let statement =
            "INSERT INTO subscriptions SELECT id, ?2, ?3 FROM sessions WHERE id = ?1 ON CONFLICT DO NOTHING";
        self.stage(&session.tenant, |sql| {
            sql.run(statement, params![session.id, uri.to_string(), fingerprint]).map(drop)
        })
    }

    pub fn unsubscribe(&self, session: &Session, uri: &PageUri) -> Result<(), StoreError> {
        self.stage(&session.tenant, |sql| {
            sql.run("DELETE FROM subscriptions WHERE session = ?1 AND uri = ?2", params![session.id, uri.to_string()])
                .map(drop)
        })
    }

    /// Whether the caller is the one to announce this change. Only one of a session's streams is.
    pub fn claim_change(&self, session: &Session, uri: &PageUri, fingerprint: Fingerprint) -> Result<bool, StoreError> {
        let statement =
            "UPDATE subscriptions SET fingerprint = ?3 WHERE session = ?1 AND uri = ?2 AND fingerprint != ?3";
        self.stage(&session.tenant, |sql| {
            Ok(sql.run(statement, params![session.id, uri.to_string(), fingerprint])? == 1)
        })
    }
}

pub(crate) fn end_all_of(sql: &Connection, tenant: &Tenant, user: &UserName) -> Result<(), StoreError> {
    let statement = "DELETE FROM sessions WHERE tenant = ?1 AND (instr(owner, ?3) = 1 OR owner IN
        (SELECT id FROM keys WHERE tenant = ?1 AND user_name = ?2))";
    sql.run(statement, params![tenant.as_str(), user.as_str(), &Session::owner_for_tokens(user, "")]).map(drop)
}
