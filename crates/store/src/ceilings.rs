//! The visibility that an admin last chose. An author may publish below it and return to it, and never passes it.

use scopewell_scope::{Language, Project, Tenant, Version, Visibility};

use crate::StoreError;
use crate::database::{Connection, Param, params};
use crate::deployments::{self, Editions, Live, StoredEdition};

pub(crate) fn ceiling_at(live: &Live, version: &Version, language: &Language) -> Visibility {
    nearest(live, version, language, |edition| edition.ceiling)
}

pub(crate) fn visibility_at(live: &Live, version: &Version, language: &Language) -> Visibility {
    nearest(live, version, language, |edition| edition.visibility)
}

/// That of the live edition, else the widest of its version, else the widest of its project.
fn nearest(live: &Live, version: &Version, language: &Language, of: fn(&StoredEdition) -> Visibility) -> Visibility {
    let widest = |editions: &Editions| editions.values().map(of).max();
    let own = live.get(version).and_then(|(_, editions)| editions.get(language).map(of).or(widest(editions)));
    own.or_else(|| live.values().filter_map(|(_, editions)| widest(editions)).max()).unwrap_or_default()
}

/// An admin who makes a deployment live chooses its visibility.
pub(crate) fn reset(sql: &Connection, deployment: &str) -> Result<(), StoreError> {
    sql.run("UPDATE editions SET ceiling = visibility WHERE deployment = ?1", params![deployment]).map(drop)
}

/// Once an admin has lowered a ceiling, no other edition keeps one above both that and its own visibility. Nothing
/// would show the admin that an author could still open it.
pub(crate) fn lower_unused(
    sql: &Connection,
    tenant: &Tenant,
    project: &Project,
    chosen: Visibility,
) -> Result<(), StoreError> {
    let live = deployments::live(sql, tenant, project)?;
    let mut rows = Vec::new();
    for (id, editions) in live.values() {
        for (language, edition) in editions {
            let ceiling = chosen.max(edition.visibility);
            if ceiling < edition.ceiling {
                rows.push([str::value(&id.0), language.as_str().value(), ceiling.as_str().value()]);
            }
        }
    }
    sql.run_each("UPDATE editions SET ceiling = ?3 WHERE deployment = ?1 AND language = ?2", &rows).map(drop)
}
