//! Deployments as rows. Every reply waits while these change, so their statements are sent in batches.

use std::collections::{BTreeMap, BTreeSet};

use scopewell_page::{NamedSource, RuleRecord};
use scopewell_scope::{
    Deployment, DeploymentId, DeploymentState, Language, Placement, Project, ShardId, Shelf, SourceName, SourceRank,
    Tenant, Version, Visibility,
};

use crate::StoreError;
use crate::database::{Connection, Param, Row, now, params, to_json};

/// For each version. Older ones are deleted, and with them the pages that nothing else uses.
const PAST_DEPLOYMENTS_KEPT: i64 = 5;
const DRAFTS_KEPT: i64 = 20;

/// One source's pages in one language of a deployment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct StoredEdition {
    pub(crate) source: NamedSource,
    /// The digest of where it was read from.
    pub(crate) location: [u8; 32],
    pub(crate) commit: Option<String>,
    pub(crate) follows_versions: bool,
    pub(crate) visibility: Visibility,
    /// The visibility that an admin last chose.
    pub(crate) ceiling: Visibility,
    /// As JSON, since most who read an edition do not need them.
    pub(crate) rules: String,
    pub(crate) withheld: BTreeSet<String>,
    /// Sorted.
    pub(crate) placements: Vec<Placement>,
}

pub(crate) type Editions = BTreeMap<Language, StoredEdition>;

/// All that a deployment has.
pub(crate) type Sources = BTreeMap<SourceName, Editions>;

pub(crate) type Live = BTreeMap<Version, (DeploymentId, Sources)>;

struct Stored {
    project: Project,
    version: Version,
    id: DeploymentId,
    sources: Sources,
}

impl StoredEdition {
    pub(crate) fn read_rules(&self) -> Result<Vec<RuleRecord>, StoreError> {
        serde_json::from_str(&self.rules).map_err(|_| StoreError::damaged("an edition's rules"))
    }

    /// Whether they differ at most in their rules, ceilings and commits, which need no new deployment.
    pub(crate) fn has_same_content(&self, other: &Self) -> bool {
        self.visibility == other.visibility
            && self.source == other.source
            && self.location == other.location
            && self.follows_versions == other.follows_versions
            && self.withheld == other.withheld
            && self.placements == other.placements
    }
}

pub(crate) fn each_edition(sources: &Sources) -> impl Iterator<Item = (&Language, &StoredEdition)> {
    sources.values().flatten()
}

pub(crate) fn by_version(live: &Live) -> BTreeMap<&Version, &Sources> {
    live.iter().map(|(version, (_, sources))| (version, sources)).collect()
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
        for Stored { project, version, id, sources } in in_state(sql, tenant, None, state)? {
            let Some(shelf) = shelves.get_mut(&project) else { continue };
            let named = [(version, deployment_of(id, sources))];
            if state == DeploymentState::Live { shelf.deployments.extend(named) } else { shelf.drafts.extend(named) }
        }
    }
    Ok(shelves)
}

/// To a reader, all its sources' pages in one language are one.
fn deployment_of(id: DeploymentId, sources: Sources) -> Deployment {
    let mut deployment = Deployment { id, languages: BTreeMap::new(), ranks: BTreeMap::new() };
    for (language, edition) in sources.into_values().flatten() {
        if !edition.source.name.is_main() {
            let rank = if edition.follows_versions { SourceRank::Follower } else { SourceRank::Named };
            deployment.ranks.extend(edition.placements.iter().map(|placement| (placement.shard, rank)));
        }
        deployment.languages.entry(language).or_default().extend(edition.placements);
    }
    deployment
}

/// A project's live deployments.
pub(crate) fn live(sql: &Connection, tenant: &Tenant, project: &Project) -> Result<Live, StoreError> {
    let stored = in_state(sql, tenant, Some(project), DeploymentState::Live)?;
    Ok(stored.into_iter().map(|Stored { version, id, sources, .. }| (version, (id, sources))).collect())
}

pub(crate) fn retired(sql: &Connection, tenant: &Tenant, project: &Project) -> Result<BTreeSet<Version>, StoreError> {
    let statement = "SELECT DISTINCT version FROM deployments WHERE tenant = ?1 AND project = ?2 AND state = 'retired'";
    sql.all(statement, params![tenant.as_str(), project.as_str()], |row| row.parsed("version")).map(BTreeSet::from_iter)
}

/// Those of the project's deployment with this id, which is in this state.
pub(crate) fn sources_of(
    sql: &Connection,
    tenant: &Tenant,
    project: &Project,
    id: &str,
    state: DeploymentState,
) -> Result<Sources, StoreError> {
    let found = in_state(sql, tenant, Some(project), state)?.into_iter().find(|stored| *stored.id.0 == *id);
    Ok(found.map(|stored| stored.sources).unwrap_or_default())
}

/// Stores new rules, ceilings and commits for a deployment whose content stays.
pub(crate) fn amend(sql: &Connection, id: &str, sources: &Sources) -> Result<(), StoreError> {
    let rows = each_edition(sources).map(|(language, StoredEdition { source, ceiling, rules, commit, .. })| {
        let (language, source) = (language.as_str(), source.name.as_str());
        [id.value(), language.value(), source.value(), ceiling.as_str().value(), rules.value(), commit.value()]
    });
    let statement = "UPDATE editions SET ceiling = ?4, rules = ?5, git_commit = ?6
        WHERE deployment = ?1 AND language = ?2 AND source = ?3";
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
            sources: Sources::new(),
        })
    })?;
    if stored.is_empty() {
        return Ok(stored);
    }
    let mut by_id: BTreeMap<_, _> = stored.iter_mut().map(|stored| (&*stored.id.0, &mut stored.sources)).collect();
    let statement = "SELECT e.* FROM deployments d JOIN editions e ON e.deployment = d.id
        WHERE d.tenant = ?1 AND (project = ?2 OR ?2 IS NULL) AND state = ?3";
    sql.each(statement, chosen, |row| {
        let visibility = row.parsed("visibility")?;
        let edition = StoredEdition {
            visibility,
            ceiling: row.nullable("ceiling", Row::parsed)?.unwrap_or(visibility),
            source: row.json("named")?,
            location: row.get("location")?,
            commit: row.get("git_commit")?,
            follows_versions: row.get("follows_versions")?,
            rules: row.get("rules")?,
            withheld: row.json("withheld")?,
            placements: Vec::new(),
        };
        if let Some(sources) = by_id.get_mut(row.text("deployment")?) {
            sources.entry(row.parsed("source")?).or_default().insert(row.parsed("language")?, edition);
        }
        Ok(())
    })?;
    let statement = "SELECT p.* FROM deployments d JOIN placements p ON p.deployment = d.id
        WHERE d.tenant = ?1 AND (project = ?2 OR ?2 IS NULL) AND state = ?3";
    sql.each(statement, chosen, |row| {
        let (source, language) = (row.parsed("source")?, row.parsed("language")?);
        let sources = by_id.get_mut(row.text("deployment")?);
        if let Some(edition) = sources.and_then(|sources| sources.get_mut(&source)?.get_mut(&language)) {
            edition.placements.push(Placement { audience: row.json("audience")?, shard: ShardId(row.get("shard")?) });
        }
        Ok(())
    })?;
    for editions in by_id.into_values().flat_map(|sources| sources.values_mut()) {
        editions.values_mut().for_each(|edition| edition.placements.sort());
    }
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
    pub(crate) sources: Sources,
}

pub(crate) fn add_drafts(
    sql: &Connection,
    tenant: &Tenant,
    project: &Project,
    drafts: &[Draft],
    (default_version, main_language): (Option<&Version>, Option<&Language>),
) -> Result<(), StoreError> {
    let (tenant, project, created) = (tenant.as_str(), project.as_str(), now());
    let (default_version, main_language) = (default_version.map(Version::as_str), main_language.map(Language::as_str));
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

    add_editions(sql, tenant, drafts)
}

fn add_editions(sql: &Connection, tenant: &str, drafts: &[Draft]) -> Result<(), StoreError> {
    let (mut editions, mut placements) = (Vec::new(), Vec::new());
    for Draft { id, sources, .. } in drafts {
        for (language, edition) in each_edition(sources) {
            editions.push((id, language.as_str(), edition, to_json(&edition.withheld)?, to_json(&edition.source)?));
            for Placement { audience, shard } in &edition.placements {
                placements.push((id, language.as_str(), shard, to_json(audience)?, edition.source.name.as_str()));
            }
        }
    }
    let rows = editions.iter().map(|(id, language, edition, withheld, named)| {
        [
            tenant.value(),
            id.value(),
            language.value(),
            edition.visibility.as_str().value(),
            edition.location.value(),
            withheld.value(),
            edition.ceiling.as_str().value(),
            edition.rules.value(),
            edition.source.name.as_str().value(),
            named.value(),
            edition.follows_versions.value(),
            edition.commit.value(),
        ]
    });
    let statement = "INSERT INTO editions VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)";
    sql.run_each(statement, &Vec::from_iter(rows))?;
    let rows = placements.iter().map(|(id, language, shard, audience, source)| {
        [tenant.value(), id.value(), language.value(), shard.0.value(), audience.value(), source.value()]
    });
    sql.run_each("INSERT INTO placements VALUES (?1, ?2, ?3, ?4, ?5, ?6)", &Vec::from_iter(rows)).map(drop)
}
