//! Deployments as rows.

use std::collections::{BTreeMap, BTreeSet};

use scopewell_ingest::Site;
use scopewell_scope::{
    Deployment, DeploymentId, Language, Library, Placement, Project, ShardId, Shelf, Tenant, Version, Visibility,
};

use crate::StoreError;
use crate::database::{Connection, Row, now, params, to_json};
use crate::secret::random_id;

/// For each version. Older ones are deleted, and with them the pages that nothing else uses.
const PAST_DEPLOYMENTS_KEPT: i64 = 5;
const DRAFTS_KEPT: i64 = 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct StoredEdition {
    pub(crate) visibility: Visibility,
    pub(crate) source: [u8; 32],
    pub(crate) withheld: BTreeSet<String>,
    /// Sorted.
    pub(crate) placements: Vec<Placement>,
}

pub(crate) type Editions = BTreeMap<Language, StoredEdition>;

pub(crate) fn library(sql: &Connection, tenant: &Tenant) -> Result<Library, StoreError> {
    let shelves = sql.all("SELECT * FROM projects WHERE tenant = ?1", params![tenant.as_str()], |row| {
        let project = row.parsed("name")?;
        let named = |state| {
            let stored = in_state(sql, tenant, &project, state)?.into_iter();
            Ok::<_, StoreError>(stored.map(|(version, (id, editions))| {
                let languages =
                    editions.into_iter().map(|(language, edition)| (language, edition.placements)).collect();
                (version, Deployment { id, languages })
            }))
        };
        let shelf = Shelf {
            default_version: row.nullable("default_version", Row::parsed)?,
            main_language: row.nullable("main_language", Row::parsed)?,
            deployments: named("live")?.collect(),
            drafts: named("draft")?.collect(),
        };
        Ok((project, shelf))
    })?;
    Ok(Library { shelves: shelves.into_iter().collect() })
}

/// A project's live deployments.
pub(crate) fn live(
    sql: &Connection,
    tenant: &Tenant,
    project: &Project,
) -> Result<BTreeMap<Version, (DeploymentId, Editions)>, StoreError> {
    Ok(in_state(sql, tenant, project, "live")?.into_iter().collect())
}

/// That of the live edition, else the widest of its version, else the widest of its project.
pub(crate) fn visibility_at(
    live: &BTreeMap<Version, (DeploymentId, Editions)>,
    version: &Version,
    language: &Language,
) -> Visibility {
    let widest = |editions: &Editions| editions.values().map(|edition| edition.visibility).max();
    let own = live
        .get(version)
        .and_then(|(_, editions)| editions.get(language).map(|edition| edition.visibility).or(widest(editions)));
    own.or_else(|| live.values().filter_map(|(_, editions)| widest(editions)).max()).unwrap_or_default()
}

type Stored = (Version, (DeploymentId, Editions));

pub(crate) fn in_state(
    sql: &Connection,
    tenant: &Tenant,
    project: &Project,
    state: &str,
) -> Result<Vec<Stored>, StoreError> {
    let read = |row: &Row<'_>| {
        let id = row.text("id")?;
        Ok((row.parsed("version")?, (DeploymentId(id.into()), editions(sql, id)?)))
    };
    let statement = "SELECT id, version FROM deployments WHERE tenant = ?1 AND project = ?2 AND state = ?3";
    sql.all(statement, params![tenant.as_str(), project.as_str(), state], read)
}

fn editions(sql: &Connection, deployment: &str) -> Result<Editions, StoreError> {
    let editions = sql.all("SELECT * FROM editions WHERE deployment = ?1", params![deployment], |row| {
        let mut placements = sql.all(
            "SELECT audience, shard FROM placements WHERE deployment = ?1 AND language = ?2",
            params![deployment, row.text("language")?],
            |row| Ok(Placement { audience: row.json("audience")?, shard: ShardId(row.get("shard")?) }),
        )?;
        placements.sort();
        Ok((
            row.parsed("language")?,
            StoredEdition {
                visibility: row.parsed("visibility")?,
                source: row.get("source")?,
                withheld: row.json("withheld")?,
                placements,
            },
        ))
    })?;
    Ok(editions.into_iter().collect())
}

/// Makes a deployment its version's live one. A draft that goes live brings its site's defaults with it.
pub(crate) fn make_live(sql: &Connection, id: &str, is_draft: bool) -> Result<(), StoreError> {
    let replaced: Option<String> = sql.first(
"UPDATE deployments SET state = 'past' WHERE state = 'live' AND (tenant, project, version) = (SELECT tenant, project, version FROM deployments WHERE id = ?1) RETURNING id",
params![id],
|row| row.get(0),
)?;
    sql.run(
        "UPDATE deployments SET state = 'live', replaces = CASE WHEN ?3 THEN ?2 ELSE replaces END WHERE id = ?1",
        params![id, replaced, is_draft],
    )?;
    sql.run(
"UPDATE projects SET default_version = COALESCE(d.default_version, projects.default_version), main_language = COALESCE(d.main_language, projects.main_language)
         FROM deployments d WHERE ?2 AND d.id = ?1 AND d.tenant = projects.tenant AND d.project = name",
params![id, is_draft],
)?;
    forget_oldest(sql, id, "past", PAST_DEPLOYMENTS_KEPT)
}

fn forget_oldest(sql: &Connection, sibling: &str, state: &str, kept: i64) -> Result<(), StoreError> {
    let statement = "DELETE FROM deployments WHERE id IN (SELECT d.id FROM deployments d JOIN deployments s USING (tenant, project, version)
        WHERE s.id = ?1 AND d.state = ?2 ORDER BY d.number DESC LIMIT 1000000 OFFSET ?3)";
    sql.run(statement, params![sibling, state, kept]).map(drop)
}

/// Stores `editions` as a new draft of the version.
pub(crate) fn add_draft(
    sql: &Connection,
    tenant: &Tenant,
    project: &Project,
    version: &Version,
    editions: &Editions,
    site: &Site,
) -> Result<DeploymentId, StoreError> {
    let (tenant, id) = (tenant.as_str(), random_id("dep")?);
    let (default_version, main_language) =
        (site.default_version.as_ref().map(Version::as_str), site.main_language.as_ref().map(Language::as_str));
    sql.run(
        "INSERT INTO deployments SELECT ?4, ?1, ?2, ?3, COALESCE(MAX(number), 0) + 1, 'draft', ?5, NULL, ?6, ?7
         FROM deployments WHERE tenant = ?1 AND project = ?2 AND version = ?3",
        params![tenant, project.as_str(), version.as_str(), id, now(), default_version, main_language],
    )?;
    forget_oldest(sql, &id, "draft", DRAFTS_KEPT)?;
    for (language, StoredEdition { visibility, source, withheld, placements }) in editions {
        let language = language.as_str();
        sql.run(
            "INSERT INTO editions VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
            params![tenant, id, language, visibility.as_str(), source, to_json(withheld)?],
        )?;
        for Placement { audience, shard } in placements {
            sql.run(
                "INSERT INTO placements VALUES (?1, ?2, ?3, ?4, ?5)",
                params![tenant, id, language, shard.0, to_json(audience)?],
            )?;
        }
    }
    Ok(DeploymentId(id.into()))
}
