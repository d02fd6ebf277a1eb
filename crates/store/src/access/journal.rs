//! Which holder each of a tenant's latest changes was to, so that one's change leaves the others' decisions standing.
//!
//! Only a change that names its holder is written here. So a gap, whatever made it, means that anything may differ.

use std::collections::HashMap;

use scopewell_scope::{KeyId, Tenant, TokenId, UserName};

use super::Epoch;
use crate::StoreError;
use crate::database::{Connection, now, params};

/// Rows, for each tenant.
const KEPT: i64 = 4096;
/// A run in memory may outlast its rows, up to this. What was read before it began is read again.
const LONGEST_RUN: usize = 65_536;

/// One key, user or token, as the journal names it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RowName(String);

/// A point in a tenant's history, from which its changes can be followed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub epoch: Epoch,
    /// Of the journal's row for that epoch, or 0.
    mark: i64,
}

/// An unbroken run of changes to single holders.
pub(crate) struct Run {
    first: i64,
    /// For each epoch from `first` on.
    marks: Vec<i64>,
    pub(crate) last: Stamp,
    /// The epoch of each row's last change.
    pub(crate) changed: HashMap<RowName, i64>,
}

impl RowName {
    pub(crate) fn key(id: &KeyId) -> Self {
        Self(format!("key {id}"))
    }

    pub(crate) fn user(name: &UserName) -> Self {
        Self(format!("user {name}"))
    }

    pub(crate) fn token(id: &TokenId) -> Self {
        Self(format!("token {}", id.0))
    }
}

/// Says that the change which began `epoch` was to this row alone.
pub(crate) fn note(sql: &Connection, epoch: &Epoch, name: &RowName) -> Result<(), StoreError> {
    // The first also makes the tenant a real one, for every caller.
    if epoch.own == 1 {
        return Ok(());
    }
    let tenant = epoch.tenant.as_str();
    sql.run("DELETE FROM holder_changes WHERE tenant = ?1 AND epoch < ?2", params![tenant, epoch.own - KEPT])?;
    sql.run("INSERT INTO holder_changes VALUES (?1, ?2, ?3, ?4)", params![tenant, epoch.own, now(), name.0]).map(drop)
}

impl Stamp {
    /// `epoch` is the one that `sql` sees.
    pub(crate) fn at(sql: &Connection, epoch: Epoch) -> Result<Self, StoreError> {
        let statement = "SELECT mark FROM holder_changes WHERE tenant = ?1 AND epoch = ?2";
        let mark = sql.first(statement, params![epoch.tenant.as_str(), epoch.own], |row| row.get(0))?;
        Ok(Self { epoch, mark: mark.unwrap_or(0) })
    }

    pub(crate) fn tenant(&self) -> &Tenant {
        &self.epoch.tenant
    }
}

impl Run {
    /// Nothing, if anything but single holders may have changed between the two.
    pub(crate) fn between(sql: &Connection, from: &Stamp, to: &Epoch) -> Result<Option<Self>, StoreError> {
        let run = Self { first: from.epoch.own, marks: vec![from.mark], last: from.clone(), changed: HashMap::new() };
        run.extended(sql, to)
    }

    /// The same, for a run that has begun.
    pub(crate) fn extended(mut self, sql: &Connection, to: &Epoch) -> Result<Option<Self>, StoreError> {
        let from = &self.last.epoch;
        if from == to {
            return Ok(Some(self));
        }
        if from.shared != to.shared || from.own > to.own || to.own - from.own > KEPT || self.marks.len() > LONGEST_RUN {
            return Ok(None);
        }
        let statement = "SELECT epoch, mark, name FROM holder_changes WHERE tenant = ?1 AND epoch >= ?2 ORDER BY epoch";
        let rows = sql.all(statement, params![to.tenant.as_str(), from.own], |row| {
            Ok((row.get::<i64>(0)?, row.get::<i64>(1)?, RowName(row.get(2)?)))
        })?;
        let mut rows = rows.into_iter().peekable();
        if rows.next_if(|(epoch, ..)| *epoch == from.own).map_or(0, |(_, mark, _)| mark) != self.last.mark {
            return Ok(None);
        }
        for (epoch, mark, name) in rows {
            if epoch != self.last.epoch.own + 1 {
                return Ok(None);
            }
            self.last.epoch.own = epoch;
            self.last.mark = mark;
            self.marks.push(mark);
            self.changed.insert(name, epoch);
        }
        Ok((self.last.epoch == *to).then_some(self))
    }

    pub(crate) fn passes_through(&self, stamp: &Stamp) -> bool {
        let mark = usize::try_from(stamp.epoch.own - self.first).ok().and_then(|place| self.marks.get(place));
        stamp.epoch.shared == self.last.epoch.shared && mark == Some(&stamp.mark)
    }

    pub(crate) fn changes_any_after(&self, stamp: &Stamp, names: &[RowName]) -> bool {
        names.iter().any(|name| self.changed.get(name).is_some_and(|changed| *changed > stamp.epoch.own))
    }
}
