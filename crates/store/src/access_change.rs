//! The one transaction in which access changes.

use std::fs::File;

use scopewell_scope::{Library, Role};

use crate::access::journal::{self, RowName};
use crate::access::{access_state, epoch, raise_epoch, rows_of};
use crate::database::{Connection, Durability, Location, Reach, journal_of, now};
use crate::store::Recording;
use crate::{Actor, Authority, Event, SIGN_IN_LIFETIME, Store, StoreError, Submission};

impl Store {
    /// Changes who can read what. The change, its audit events and the tenant's next epoch commit together, and
    /// are on the disk before this returns. Nothing is changed for an actor who has lost their authority by then, whose
    /// form has been applied already, or whose expectation no longer holds.
    pub(crate) fn change_access<T>(
        &self,
        actor: &Actor,
        event: Event,
        work: impl FnOnce(&mut Recording<'_>, &mut Event) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        self.change(actor, None, Durability::Full, event, work)
    }

    /// The same, for work that changes no grant but those that rest on this row. It may add rows that are new.
    pub(crate) fn change_holder<T>(
        &self,
        actor: &Actor,
        row: RowName,
        event: Event,
        work: impl FnOnce(&mut Recording<'_>, &mut Event) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        // These may come many times a second, so no reply is kept waiting for their disk.
        let value = self.change(actor, Some(row), Durability::Normal, event, work)?;
        self.sync_commits().map(|()| value)
    }

    /// Whether a change has been made for it.
    pub fn has_applied(&self, submission: &Submission) -> Result<bool, StoreError> {
        self.read(Reach::Everyone, |sql| submission.is_claimed(sql))
    }

    /// What SQLite adds to a commit of full durability, without the lock that it would hold meanwhile. Whatever has left
    /// its write-ahead file was synced on the way, and it keeps no lock on that file which closing this could drop.
    fn sync_commits(&self) -> Result<(), StoreError> {
        let Location::Sqlite(file) = self.location() else { return Ok(()) };
        let name = journal_of(&file.canonicalize().map_err(StoreError::file(file))?);
        File::options().write(true).open(&name).and_then(|written| written.sync_all()).map_err(StoreError::file(name))
    }

    fn change<T>(
        &self,
        actor: &Actor,
        only: Option<RowName>,
        durability: Durability,
        mut event: Event,
        work: impl FnOnce(&mut Recording<'_>, &mut Event) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let changed = self.write(durability, Reach::Tenant(&actor.tenant), |recording| {
            if let Some(authority) = &actor.authority
                && authority.decided_on != epoch(recording.sql, &actor.tenant)?
            {
                authority.role_now(recording.sql)?;
            }
            if let Some(submission) = &actor.submission {
                // No form outlasts the sign-in that it was shown to.
                submission.claim(recording.sql, now() + SIGN_IN_LIFETIME.as_micros() as i64)?;
            }
            if let Some(expectation) = &actor.expectation {
                expectation.check(recording.sql, &actor.tenant)?;
            }
            let value = work(recording, &mut event)?;
            raise_epoch(recording.sql, actor.tenant.as_str())?;
            let begun = epoch(recording.sql, &actor.tenant)?;
            if let Some(row) = &only {
                journal::note(recording.sql, &begun, row)?;
            }
            event.policy = Some(begun.to_string());
            recording.append(event.clone());
            Ok(value)
        });
        match &changed {
            Err(StoreError::Repeated) => event.detail = Some("a form that had already been applied".to_owned()),
            Err(StoreError::Outdated(_)) => event.detail = Some("changed since it was shown".to_owned()),
            _ => {}
        }
        if let Some(outcome) = changed.as_ref().err().and_then(StoreError::outcome) {
            self.record(Event { outcome, ..event })?;
        }
        changed
    }
}

impl Authority {
    /// The role in which its actor may make their change, as `sql` sees their access.
    pub(crate) fn role_now(&self, sql: &Connection) -> Result<Role, StoreError> {
        let tenant = &self.decided_on.tenant;
        let rows = rows_of(sql, tenant, std::slice::from_ref(&self.holder))?;
        (self.role_in)(&access_state(sql, tenant, Library::default(), rows)?).ok_or(StoreError::Withdrawn)
    }
}
