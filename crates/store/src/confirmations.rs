//! Calls that wait for their person to confirm them outside their client.

use std::fmt;
use std::time::Duration;

use scopewell_scope::{KeyId, Project, Tenant};
use serde::{Deserialize, Serialize};

use crate::database::{now, params, to_json};
use crate::secret::{digest, random_id};
use crate::{Event, Outcome, Store, StoreError};

const LIFETIME: Duration = Duration::from_mins(10);
/// Past this, a user's oldest is dropped.
const WAITING_PER_USER: i64 = 20;

/// What a person is asked about.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CallToConfirm {
    pub upstream: Project,
    pub tool: String,
    /// As they will be sent, with anything invisible spelt out.
    pub arguments: String,
    pub client: Option<String>,
    /// The key that the caller's access rests on. Whoever holds it must not be able to confirm.
    pub key: Option<KeyId>,
    /// It is asked about because of what the session has read.
    pub is_after_exposure: bool,
}

/// A call that nobody has answered yet.
#[derive(Debug)]
pub struct WaitingCall {
    pub id: String,
    pub user: String,
    pub call: CallToConfirm,
}

impl fmt::Display for WaitingCall {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let CallToConfirm { upstream, tool, arguments, is_after_exposure, .. } = &self.call;
        write!(formatter, "An agent of {} asks the server {upstream} to run {tool} with:\n{arguments}", self.user)?;
        if *is_after_exposure {
            formatter
                .write_str("\nIt has read untrusted content and private data, and this call can send data out.")?;
        }
        Ok(())
    }
}

impl Store {
    /// Returns its id, which stays the same while it waits. `exact` names the caller and the whole call.
    pub fn await_confirmation(
        &self,
        tenant: &Tenant,
        user: &str,
        exact: &str,
        call: &CallToConfirm,
    ) -> Result<String, StoreError> {
        let id = random_id("call")?;
        let shown = self.encrypt(&id, &to_json(call)?)?;
        let (exact, expires) = (digest(self.seal_of(exact)), now() + LIFETIME.as_micros() as i64);
        let id = self.stage(tenant, |sql| {
            sql.run("DELETE FROM confirmations WHERE call_digest = ?1 AND expires_at <= ?2", params![exact, now()])?;
            sql.run(
                "INSERT INTO confirmations VALUES (?1, ?2, ?3, ?4, ?5, 0, ?6) ON CONFLICT DO NOTHING",
                params![id, tenant.as_str(), user, exact, shown, expires],
            )?;
            sql.run(
                "DELETE FROM confirmations WHERE id IN (SELECT id FROM confirmations
                 WHERE tenant = ?1 AND user_name = ?2 ORDER BY expires_at DESC LIMIT 1000000 OFFSET ?3)",
                params![tenant.as_str(), user, WAITING_PER_USER],
            )?;
            sql.first("SELECT id FROM confirmations WHERE call_digest = ?1", params![exact], |row| row.get(0))
        })?;
        Ok(id.unwrap_or_default())
    }

    /// Whether this very call was confirmed. That is spent by asking.
    pub fn take_confirmation(&self, tenant: &Tenant, exact: &str) -> Result<bool, StoreError> {
        let statement = "DELETE FROM confirmations WHERE call_digest = ?1 AND is_confirmed = 1 AND expires_at > ?2";
        self.stage(tenant, |sql| Ok(sql.run(statement, params![digest(self.seal_of(exact)), now()])? == 1))
    }

    /// The call with this id, if it still waits.
    pub fn waiting_call(&self, tenant: &Tenant, id: &str) -> Result<Option<WaitingCall>, StoreError> {
        let statement =
            "SELECT * FROM confirmations WHERE id = ?1 AND tenant = ?2 AND is_confirmed = 0 AND expires_at > ?3";
        let found = self.read(tenant, |sql| {
            sql.first(statement, params![id, tenant.as_str(), now()], |row| {
                let call = self.decrypt(id, row.text("shown")?).and_then(|call| serde_json::from_str(&call).ok());
                let user = row.get("user_name")?;
                Ok(call.map(|call| WaitingCall { id: id.to_owned(), user, call }))
            })
        })?;
        Ok(found.flatten())
    }

    /// Records a person's answer, with `event` naming them. False if the call no longer waits.
    pub fn answer_call(&self, event: Event, waiting: &WaitingCall, is_confirmed: bool) -> Result<bool, StoreError> {
        let statement = if is_confirmed {
            "UPDATE confirmations SET is_confirmed = 1 WHERE id = ?1 AND is_confirmed = 0 AND expires_at > ?2"
        } else {
            "DELETE FROM confirmations WHERE id = ?1 AND is_confirmed = 0 AND expires_at > ?2"
        };
        let event = Event {
            method: "upstream/confirm".to_owned(),
            project: Some(waiting.call.upstream.to_string()),
            tool: Some(waiting.call.tool.clone()),
            target: Some(waiting.id.clone()),
            outcome: if is_confirmed { Outcome::Allowed } else { Outcome::Denied },
            ..event
        };
        self.write_audit(|recording| {
            let was_waiting = recording.sql.run(statement, params![waiting.id, now()])? == 1;
            if was_waiting {
                recording.append(event);
            }
            Ok(was_waiting)
        })
    }
}
