//! The visibility that an admin last chose. An author may publish below it and return to it, and never passes it.
//! Each source has its own, so one that no admin has published is for members.

use scopewell_scope::{Language, Project, SourceName, Tenant, Version, Visibility};

use crate::StoreError;
use crate::database::{Connection, Param, params};
use crate::deployments::{self, Editions, Live, StoredEdition};

pub(crate) fn ceiling_at(live: &Live, source: &SourceName, version: &Version, language: &Language) -> Visibility {
    nearest(live, source, version, language, |edition| edition.ceiling)
}

pub(crate) fn visibility_at(live: &Live, source: &SourceName, version: &Version, language: &Language) -> Visibility {
    nearest(live, source, version, language, |edition| edition.visibility)
}

/// That of the source's live edition, else its widest in that version, else its widest in the project.
fn nearest(
    live: &Live,
    source: &SourceName,
    version: &Version,
    language: &Language,
    of: fn(&StoredEdition) -> Visibility,
) -> Visibility {
    let widest = |editions: &Editions| editions.values().map(of).max();
    let in_version = live.get(version).and_then(|(_, sources)| sources.get(source));
    let own = in_version.and_then(|editions| editions.get(language).map(of).or(widest(editions)));
    own.or_else(|| live.values().filter_map(|(_, sources)| widest(sources.get(source)?)).max()).unwrap_or_default()
}

/// An admin who makes a deployment live chooses its visibility.
pub(crate) fn reset(sql: &Connection, deployment: &str) -> Result<(), StoreError> {
    sql.run("UPDATE editions SET ceiling = visibility WHERE deployment = ?1", params![deployment]).map(drop)
}

/// Once an admin has lowered a ceiling, no other edition of that source keeps one above both that and its own
/// visibility. Nothing would show the admin that an author could still open it.
pub(crate) fn lower_unused(
    sql: &Connection,
    tenant: &Tenant,
    project: &Project,
    source: &SourceName,
    chosen: Visibility,
) -> Result<(), StoreError> {
    let live = deployments::live(sql, tenant, project)?;
    let mut rows = Vec::new();
    for (id, sources) in live.values() {
        for (language, edition) in sources.get(source).into_iter().flatten() {
            let ceiling = chosen.max(edition.visibility);
            if ceiling < edition.ceiling {
                let (language, source) = (language.as_str(), source.as_str());
                rows.push([str::value(&id.0), language.value(), source.value(), ceiling.as_str().value()]);
            }
        }
    }
    let statement = "UPDATE editions SET ceiling = ?4 WHERE deployment = ?1 AND language = ?2 AND source = ?3";
    sql.run_each(statement, &rows).map(drop)
}
