//! Deployments as rows. Every reply waits while these change, so their statements are sent in batches.

use std::collections::{BTreeMap, BTreeSet};

use scopewell_page::{RuleRecord, Site};
use scopewell_scope::{
    Deployment, DeploymentId, DeploymentState, Language, Placement, Project, ShardId, Shelf, Tenant, Version,
    Visibility,
};

use crate::StoreError;
use crate::database::{Connection, Param, Row, now, params, to_json};

/// For each version. Older ones are deleted, and with them the pages that nothing else uses.
const PAST_DEPLOYMENTS_KEPT: i64 = 5;
const DRAFTS_KEPT: i64 = 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct StoredEdition {
    pub(crate) visibility: Visibility,
    /// The visibility that an admin last chose.
    pub(crate) ceiling: Visibility,
    pub(crate) source: [u8; 32],
    /// As JSON, since most who read an edition do not need them.
    pub(crate) rules: String,
    pub(crate) withheld: BTreeSet<String>,
    /// Sorted.
    pub(crate) placements: Vec<Placement>,
}

pub(crate) type Editions = BTreeMap<Language, StoredEdition>;

pub(crate) type Live = BTreeMap<Version, (DeploymentId, Editions)>;

struct Stored {
    project: Project,
    version: Version,
    id: DeploymentId,
    editions: Editions,
}

impl StoredEdition {
    pub(crate) fn read_rules(&self) -> Result<Vec<RuleRecord>, StoreError> {
        serde_json::from_str(&self.rules).map_err(|_| StoreError::damaged("an edition's rules"))
    }

    /// Whether they differ at most in their rules and ceilings, which need no new deployment.
    pub(crate) fn has_same_content(&self, other: &Self) -> bool {
        self.visibility == other.visibility
            && self.source == other.source
            && self.withheld == other.withheld
            && self.placements == other.placements
    }
}

pub(crate) fn shelves(sql: &Connection, tenant: &Tenant) -> Result<BTreeMap<Project, Shelf>, StoreError> {
    let statement = "SELECT name, default_version, main_language FROM projects WHERE tenant = ?1";
    let shelves = sql.all(statement, params![tenant.as_str()], |row| {
        let shelf = Shelf {
            default_version: row.nullable("default_version", Row::parsed)?,
            main_language: row.nullable("main_language", Row::parsed)?,
            ..Shelf::default()
        };
        Ok((row.parsed("name")?, shelf))
    })?;
    let mut shelves = BTreeMap::from_iter(shelves);
    for state in [DeploymentState::Live, DeploymentState::Draft] {
        for Stored { project, version, id, editions } in in_state(sql, tenant, None, state)? {
            let Some(shelf) = shelves.get_mut(&project) else { continue };
            let languages = editions.into_iter().map(|(language, edition)| (language, edition.placements)).collect();
            let named = [(version, Deployment { id, languages })];
            if state == DeploymentState::Live { shelf.deployments.extend(named) } else { shelf.drafts.extend(named) }
        }
    }
    Ok(shelves)
}

/// A project's live deployments.
pub(crate) fn live(sql: &Connection, tenant: &Tenant, project: &Project) -> Result<Live, StoreError> {
    let stored = in_state(sql, tenant, Some(project), DeploymentState::Live)?;
    Ok(stored.into_iter().map(|Stored { version, id, editions, .. }| (version, (id, editions))).collect())
}

pub(crate) fn retired(sql: &Connection, tenant: &Tenant, project: &Project) -> Result<BTreeSet<Version>, StoreError> {
    let statement = "SELECT DISTINCT version FROM deployments WHERE tenant = ?1 AND project = ?2 AND state = 'retired'";
    sql.all(statement, params![tenant.as_str(), project.as_str()], |row| row.parsed("version")).map(BTreeSet::from_iter)
}

/// Those of the project's deployment with this id, which is in this state.
pub(crate) fn editions_of(
    sql: &Connection,
    tenant: &Tenant,
    project: &Project,
    id: &str,
    state: DeploymentState,
) -> Result<Editions, StoreError> {
    let found = in_state(sql, tenant, Some(project), state)?.into_iter().find(|stored| *stored.id.0 == *id);
    Ok(found.map(|stored| stored.editions).unwrap_or_default())
}

/// Stores new rules and ceilings for a deployment whose content stays.
pub(crate) fn amend(sql: &Connection, id: &str, editions: &Editions) -> Result<(), StoreError> {
    let rows = editions.iter().map(|(language, edition)| {
        [id.value(), language.as_str().value(), edition.ceiling.as_str().value(), edition.rules.value()]
    });
    let statement = "UPDATE editions SET ceiling = ?3, rules = ?4 WHERE deployment = ?1 AND language = ?2";
    sql.run_each(statement, &Vec::from_iter(rows)).map(drop)
}

/// In one project, or in all.
fn in_state(
    sql: &Connection,
    tenant: &Tenant,
    project: Option<&Project>,
    state: DeploymentState,
) -> Result<Vec<Stored>, StoreError> {
    let chosen = params![tenant.as_str(), project.map(Project::as_str), state.as_str()];
    let statement = "SELECT id, project, version FROM deployments
        WHERE tenant = ?1 AND (project = ?2 OR ?2 IS NULL) AND state = ?3 ORDER BY number";
    let mut stored = sql.all(statement, chosen, |row| {
        Ok(Stored {
            project: row.parsed("project")?,
            version: row.parsed("version")?,
            id: DeploymentId(row.text("id")?.into()),
            editions: Editions::new(),
        })
    })?;
    if stored.is_empty() {
        return Ok(stored);
    }
    let mut by_id: BTreeMap<_, _> = stored.iter_mut().map(|stored| (&*stored.id.0, &mut stored.editions)).collect();
    let statement = "SELECT e.* FROM deployments d JOIN editions e ON e.deployment = d.id
        WHERE d.tenant = ?1 AND (project = ?2 OR ?2 IS NULL) AND state = ?3";
    sql.each(statement, chosen, |row| {
        let visibility = row.parsed("visibility")?;
        let edition = StoredEdition {
            visibility,
            ceiling: row.nullable("ceiling", Row::parsed)?.unwrap_or(visibility),
            source: row.get("source")?,
            rules: row.get("rules")?,
            withheld: row.json("withheld")?,
            placements: Vec::new(),
        };
        if let Some(editions) = by_id.get_mut(row.text("deployment")?) {
            editions.insert(row.parsed("language")?, edition);
        }
        Ok(())
    })?;
    let statement = "SELECT p.* FROM deployments d JOIN placements p ON p.deployment = d.id
        WHERE d.tenant = ?1 AND (project = ?2 OR ?2 IS NULL) AND state = ?3";
    sql.each(statement, chosen, |row| {
        let language = row.parsed("language")?;
        if let Some(edition) = by_id.get_mut(row.text("deployment")?).and_then(|editions| editions.get_mut(&language)) {
            edition.placements.push(Placement { audience: row.json("audience")?, shard: ShardId(row.get("shard")?) });
        }
        Ok(())
    })?;
    by_id.into_values().flat_map(|editions| editions.values_mut()).for_each(|edition| edition.placements.sort());
    Ok(stored)
}

/// Makes each deployment its version's live one. A draft that goes live brings its site's defaults with it.
pub(crate) fn make_live(sql: &Connection, ids: &[&str], are_drafts: bool) -> Result<(), StoreError> {
    let each = Vec::from_iter(ids.iter().map(|id| [id.value()]));
    if are_drafts {
        sql.run_each(
            "UPDATE deployments AS d SET replaces = (SELECT id FROM deployments l WHERE l.state = 'live'
             AND l.tenant = d.tenant AND l.project = d.project AND l.version = d.version) WHERE id = ?1",
            &each,
        )?;
        sql.run_each(
            "UPDATE projects SET default_version = COALESCE(d.default_version, projects.default_version),
             main_language = COALESCE(d.main_language, projects.main_language)
             FROM deployments d WHERE d.id = ?1 AND d.tenant = projects.tenant AND d.project = name",
            &each,
        )?;
    }
    sql.run_each(
        "UPDATE deployments SET state = 'past' WHERE state = 'live'
         AND (tenant, project, version) = (SELECT tenant, project, version FROM deployments WHERE id = ?1)",
        &each,
    )?;
    sql.run_each("UPDATE deployments SET state = 'live' WHERE id = ?1", &each)?;
    forget_oldest(sql, ids, DeploymentState::Past, PAST_DEPLOYMENTS_KEPT)
}

fn forget_oldest(sql: &Connection, siblings: &[&str], state: DeploymentState, kept: i64) -> Result<(), StoreError> {
    let statement = "DELETE FROM deployments WHERE id IN (
        SELECT d.id FROM deployments d JOIN deployments s USING (tenant, project, version)
        WHERE s.id = ?1 AND d.state = ?2 ORDER BY d.number DESC LIMIT 1000000 OFFSET ?3)";
    let state = state.as_str();
    let rows = Vec::from_iter(siblings.iter().map(|id| [id.value(), state.value(), kept.value()]));
    sql.run_each(statement, &rows).map(drop)
}

pub(crate) struct Draft {
    pub(crate) id: String,
    pub(crate) version: Version,
    pub(crate) editions: Editions,
}

pub(crate) fn add_drafts(
    sql: &Connection,
    tenant: &Tenant,
    project: &Project,
    drafts: &[Draft],
    site: &Site,
) -> Result<(), StoreError> {
    let (tenant, project, created) = (tenant.as_str(), project.as_str(), now());
    let (default_version, main_language) =
        (site.default_version.as_ref().map(Version::as_str), site.main_language.as_ref().map(Language::as_str));
    let rows = drafts.iter().map(|Draft { id, version, .. }| {
        [
            tenant.value(),
            project.value(),
            version.as_str().value(),
            id.value(),
            created.value(),
            default_version.value(),
            main_language.value(),
        ]
    });
    sql.run_each(
        "INSERT INTO deployments SELECT ?4, ?1, ?2, ?3, COALESCE(MAX(number), 0) + 1, 'draft', ?5, NULL, ?6, ?7
         FROM deployments WHERE tenant = ?1 AND project = ?2 AND version = ?3",
        &Vec::from_iter(rows),
    )?;
    forget_oldest(
        sql,
        &Vec::from_iter(drafts.iter().map(|draft| draft.id.as_str())),
        DeploymentState::Draft,
        DRAFTS_KEPT,
    )?;

    let (mut editions, mut placements) = (Vec::new(), Vec::new());
    for Draft { id, editions: own, .. } in drafts {
        for (language, edition) in own {
            editions.push((id, language.as_str(), edition, to_json(&edition.withheld)?));
            for Placement { audience, shard } in &edition.placements {
                placements.push((id, language.as_str(), shard, to_json(audience)?));
            }
        }
    }
    let rows = editions.iter().map(|(id, language, edition, withheld)| {
        [
            tenant.value(),
            id.value(),
            language.value(),
            edition.visibility.as_str().value(),
            edition.source.value(),
            withheld.value(),
            edition.ceiling.as_str().value(),
            edition.rules.value(),
        ]
    });
    sql.run_each("INSERT INTO editions VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)", &Vec::from_iter(rows))?;
    let rows = placements.iter().map(|(id, language, shard, audience)| {
        [tenant.value(), id.value(), language.value(), shard.0.value(), audience.value()]
    });
    sql.run_each("INSERT INTO placements VALUES (?1, ?2, ?3, ?4, ?5)", &Vec::from_iter(rows)).map(drop)
}
