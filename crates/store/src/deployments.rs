//! Deployments as rows.

use std::collections::BTreeMap;

use rusqlite::{Connection, Row, params};
use scopewell_scope::{
    Deployment, DeploymentId, Language, Library, Placement, Project, ShardId, Shelf, Tenant, Version, Visibility,
};

use crate::StoreError;
use crate::database::{Columns, Sql, now, to_json};
use crate::secret::random_id;

/// For each version. Older ones are deleted, and with them the pages that nothing else uses.
const PAST_DEPLOYMENTS_KEPT: i64 = 5;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct StoredEdition {
    pub(crate) visibility: Visibility,
    pub(crate) source: [u8; 32],
    /// Sorted.
    pub(crate) placements: Vec<Placement>,
}

pub(crate) type Editions = BTreeMap<Language, StoredEdition>;

pub(crate) fn library(sql: &Connection, tenant: &Tenant) -> Result<Library, StoreError> {
    let shelves = sql.all("SELECT * FROM projects WHERE tenant = ?1", [tenant.as_str()], |row| {
        let project = row.parsed("name")?;
        let deployments = live(sql, tenant, &project)?.into_iter().map(|(version, (id, editions))| {
            let languages = editions.into_iter().map(|(language, edition)| (language, edition.placements)).collect();
            (version, Deployment { id, languages })
        });
        let shelf = Shelf {
            default_version: row.nullable("default_version", Columns::parsed)?,
            main_language: row.nullable("main_language", Columns::parsed)?,
            deployments: deployments.collect(),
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
    let read = |row: &Row<'_>| {
        let id = row.text("id")?;
        Ok((row.parsed("version")?, (DeploymentId(id.into()), editions(sql, id)?)))
    };
    let statement = "SELECT id, version FROM deployments WHERE tenant = ?1 AND project = ?2 AND state = 'live'";
    Ok(sql.all(statement, [tenant.as_str(), project.as_str()], read)?.into_iter().collect())
}

fn editions(sql: &Connection, deployment: &str) -> Result<Editions, StoreError> {
    let editions = sql.all("SELECT * FROM editions WHERE deployment = ?1", [deployment], |row| {
        let mut placements = sql.all(
            "SELECT audience, shard FROM placements WHERE deployment = ?1 AND language = ?2",
            [deployment, row.text("language")?],
            |row| Ok(Placement { audience: row.json("audience")?, shard: ShardId(row.get("shard")?) }),
        )?;
        placements.sort();
        Ok((
            row.parsed("language")?,
            StoredEdition { visibility: row.parsed("visibility")?, source: row.get("source")?, placements },
        ))
    })?;
    Ok(editions.into_iter().collect())
}

/// Makes `editions` the version's live deployment.
pub(crate) fn replace(
    sql: &Connection,
    tenant: &Tenant,
    project: &Project,
    version: &Version,
    editions: &Editions,
) -> Result<DeploymentId, StoreError> {
    let (tenant, project, version) = (tenant.as_str(), project.as_str(), version.as_str());
    let id = random_id("dep")?;
    sql.run(
        "UPDATE deployments SET state = 'past' WHERE tenant = ?1 AND project = ?2 AND version = ?3 AND state = 'live'",
        [tenant, project, version],
    )?;
    sql.run(
        "INSERT INTO deployments SELECT ?4, ?1, ?2, ?3, COALESCE(MAX(number), 0) + 1, 'live', ?5
         FROM deployments WHERE tenant = ?1 AND project = ?2 AND version = ?3",
        params![tenant, project, version, id, now()],
    )?;
    sql.run(
        "DELETE FROM deployments WHERE tenant = ?1 AND project = ?2 AND version = ?3 AND state = 'past'
         AND number < (SELECT number FROM deployments WHERE id = ?4) - ?5",
        params![tenant, project, version, id, PAST_DEPLOYMENTS_KEPT],
    )?;
    for (language, StoredEdition { visibility, source, placements }) in editions {
        let language = language.as_str();
        sql.run(
            "INSERT INTO editions VALUES (?1, ?2, ?3, ?4, ?5)",
            params![tenant, id, language, visibility.as_str(), source],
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
