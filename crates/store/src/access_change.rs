//! The one transaction in which access changes.

use scopewell_scope::Library;

use crate::access::{access_state, epoch, raise_epoch};
use crate::database::{Durability, Reach};
use crate::store::Recording;
use crate::{Actor, Event, Store, StoreError};

impl Store {
    /// Changes who can read what. The change, its audit events and the tenant's next epoch commit together, and
    /// are on the disk before this returns. An actor who has lost their authority by then changes nothing.
    pub(crate) fn change_access<T>(
        &self,
        actor: &Actor,
        mut event: Event,
        work: impl FnOnce(&mut Recording<'_>, &mut Event) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let changed = self.write(Durability::Full, Reach::Tenant(&actor.tenant), |recording| {
            if let Some(authority) = &actor.authority
                && authority.decided_on != epoch(recording.sql, &actor.tenant)?
            {
                let state = access_state(recording.sql, &actor.tenant, Library::default())?;
                (authority.role_in)(&state).ok_or(StoreError::Withdrawn)?;
            }
            let value = work(recording, &mut event)?;
            raise_epoch(recording.sql, actor.tenant.as_str())?;
            event.policy = Some(epoch(recording.sql, &actor.tenant)?.to_string());
            recording.append(event.clone());
            Ok(value)
        });
        if let Some(outcome) = changed.as_ref().err().and_then(StoreError::outcome) {
            self.record(Event { outcome, ..event })?;
        }
        changed
    }
}
