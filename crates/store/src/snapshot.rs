//! All that decides one tenant's requests, as of one epoch.

use std::collections::HashMap;
use std::fmt;

use rusqlite::Connection;
use scopewell_scope::{Grant, Library, Tenant};

use crate::database::Sql;
use crate::{Key, KeyId, Store, StoreError, deployments, keys, users};

/// Counts the changes to a tenant's access. A tenant that has never had one is at 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Epoch {
    pub(crate) tenant: Tenant,
    count: i64,
}

pub struct Snapshot {
    pub epoch: Epoch,
    pub library: Library,
    /// Revoked and expired keys too, so that their use is logged under their owner.
    pub keys: HashMap<KeyId, (Key, Grant)>,
}

impl Store {
    pub fn snapshot(&self, tenant: &Tenant) -> Result<Snapshot, StoreError> {
        self.read(|sql| {
            let users: HashMap<_, _> =
                users::all(sql, tenant)?.into_iter().map(|user| (user.name, user.access)).collect();
            let keys = keys::all(sql, tenant)?.into_iter().filter_map(|key| {
                let grant = Grant::for_key(tenant.clone(), &key.limits, users.get(&key.user)?);
                Some((key.id.clone(), (key, grant)))
            });
            Ok(Snapshot {
                epoch: epoch(sql, tenant)?,
                library: deployments::library(sql, tenant)?,
                keys: keys.collect(),
            })
        })
    }
}

pub(crate) fn epoch(sql: &Connection, tenant: &Tenant) -> Result<Epoch, StoreError> {
    let stored = sql.first("SELECT epoch FROM epochs WHERE tenant = ?1", [tenant.as_str()], |row| Ok(row.get(0)?))?;
    Ok(Epoch { tenant: tenant.clone(), count: stored.unwrap_or(0) })
}

impl Epoch {
    /// Whether the tenant has never had a page, a user or a key.
    pub fn is_first(&self) -> bool {
        self.count == 0
    }
}

impl fmt::Display for Epoch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "epoch:{}", self.count)
    }
}
