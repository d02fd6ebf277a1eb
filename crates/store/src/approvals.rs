//! Changes to a guarded server's catalogue that an admin has approved since its lock file was written.

use scopewell_scope::Project;

use crate::database::{Reach, params};
use crate::{Actor, Event, Store, StoreError};

pub struct Approval {
    /// The digest of the lock file that it stands in for. Pinning anew ends it.
    pub replaces: String,
    pub digest: String,
    pub lock: String,
}

impl Store {
    /// `item` is what changed, such as `tools/echo`. `seen` is the digest that was in force when the admin looked.
    pub fn approve(
        &self,
        actor: &Actor,
        upstream: &Project,
        item: &str,
        approval: &Approval,
        seen: &str,
    ) -> Result<(), StoreError> {
        let event = Event {
            project: Some(upstream.to_string()),
            deployment: Some(seen.to_owned()),
            detail: Some(item.to_owned()),
            ..actor.event("upstream/approve", Some(&approval.digest))
        };
        self.change_access(actor, event, |recording, _| {
            let changed = recording.sql.run(
                "INSERT INTO approvals VALUES (?1, ?2, ?3, ?4)
                 ON CONFLICT (upstream) DO UPDATE SET replaces = ?2, digest = ?3, body = ?4
                 WHERE approvals.replaces != ?2 OR approvals.digest = ?5",
                params![upstream.as_str(), approval.replaces, approval.digest, approval.lock, seen],
            )?;
            (changed == 1).then_some(()).ok_or(StoreError::Refused {
                cause: "another approval came first".to_owned(),
                help: "look at the change again",
            })
        })
    }

    /// The one that stands in for the lock file with the digest `replaces`. Its lock is left empty if it is `known`.
    pub fn approval(&self, upstream: &Project, replaces: &str, known: &str) -> Result<Option<Approval>, StoreError> {
        let statement = "SELECT digest, CASE WHEN digest = ?3 THEN '' ELSE body END AS body FROM approvals
            WHERE upstream = ?1 AND replaces = ?2";
        self.read(Reach::Everyone, |sql| {
            sql.first(statement, params![upstream.as_str(), replaces, known], |row| {
                Ok(Approval { replaces: replaces.to_owned(), digest: row.get("digest")?, lock: row.get("body")? })
            })
        })
    }
}
