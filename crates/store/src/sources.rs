//! A project's sources, as they are live.

use std::collections::{BTreeMap, BTreeSet};

use scopewell_page::NamedSource;
use scopewell_scope::{Project, SourceName, Tenant, Version, Visibility};

use crate::database::{Connection, params};
use crate::deployments::{self, Draft};
use crate::secret::{digest, random_id};
use crate::{Actor, Event, Store, StoreError, shared_versions, syncs};

/// What one source has live, in all versions and languages.
#[derive(Debug, Default)]
pub struct LiveSource {
    /// As its highest version has it, like `commit`.
    pub named: NamedSource,
    pub commit: Option<String>,
    /// The widest.
    pub visibility: Visibility,
    /// Each with a digest that changes with any of its pages or their audiences.
    pub versions: BTreeMap<Version, [u8; 32]>,
    pub pages: u32,
}

/// The versions that a source must reckon with.
#[derive(Debug, Default)]
pub struct OtherVersions {
    /// Those that it is published in if it has none of its own.
    pub shared: BTreeSet<Version>,
    pub retired: BTreeSet<Version>,
}

impl Store {
    /// Of one project, or of all. It names hidden sources, so its caller records who asked.
    pub fn live_sources(
        &self,
        tenant: &Tenant,
        project: Option<&Project>,
    ) -> Result<BTreeMap<(Project, SourceName), LiveSource>, StoreError> {
        self.read(tenant, |sql| {
            let statement = "SELECT name FROM projects WHERE tenant = ?1 AND (name = ?2 OR ?2 IS NULL)";
            let projects: Vec<Project> =
                sql.all(statement, params![tenant.as_str(), project.map(Project::as_str)], |row| row.parsed("name"))?;
            let mut found = BTreeMap::new();
            for project in projects {
                let sources = sources_of(sql, tenant, &project)?;
                found.extend(sources.into_iter().map(|(name, source)| ((project.clone(), name), source)));
            }
            Ok(found)
        })
    }

    pub fn other_versions(
        &self,
        tenant: &Tenant,
        project: &Project,
        source: &NamedSource,
        visibility: Visibility,
    ) -> Result<OtherVersions, StoreError> {
        self.read(tenant, |sql| {
            let retired = deployments::retired(sql, tenant, project)?;
            let live = deployments::live(sql, tenant, project)?;
            let shared = shared_versions::joined_by(source, visibility, &deployments::by_version(&live));
            Ok(OtherVersions { shared, retired })
        })
    }

    /// Gives each version that has the source a deployment without it. Says whether a server syncs it, which now stops.
    pub fn delete_source(&self, actor: &Actor, project: &Project, source: &SourceName) -> Result<bool, StoreError> {
        let tenant = &actor.tenant;
        let _turn = self.take_turn(&format!("publish-{tenant}"))?;
        let event = Event { project: Some(project.to_string()), ..actor.event("source/delete", Some(source.as_str())) };
        self.change_access(actor, event, |recording, _| {
            let sql = recording.sql;
            let mut drafts = Vec::new();
            for (version, (_, mut sources)) in deployments::live(sql, tenant, project)? {
                if sources.remove(source).is_some() {
                    drafts.push(Draft { id: random_id("dep")?, version, sources });
                }
            }
            let is_synced = syncs::hold(sql, tenant, project, Some(source))? > 0;
            if drafts.is_empty() && !is_synced {
                return Err(StoreError::Refused {
                    cause: format!("the project {project} has no source {source}"),
                    help: "`scopewell source list` shows the sources; check --tenant and --data too",
                });
            }
            deployments::add_drafts(sql, tenant, project, &drafts, (None, None))?;
            deployments::make_live(sql, &Vec::from_iter(drafts.iter().map(|draft| draft.id.as_str())), true)?;
            Ok(is_synced)
        })
        // The change is made, so it must not be reported as failed. Stale copies are never used.
        .inspect(|_| drop(self.forget_stale_copies(tenant, project)))
    }
}

fn sources_of(
    sql: &Connection,
    tenant: &Tenant,
    project: &Project,
) -> Result<BTreeMap<SourceName, LiveSource>, StoreError> {
    let mut found = BTreeMap::<SourceName, LiveSource>::new();
    for (version, (_, sources)) in deployments::live(sql, tenant, project)? {
        for (_, edition) in deployments::each_edition(&sources) {
            let source = found.entry(edition.source.name.clone()).or_default();
            (source.named, source.commit) = (edition.source.clone(), edition.commit.clone());
            source.visibility = source.visibility.max(edition.visibility);
            for placement in &edition.placements {
                let audience = placement.audience.to_string();
                let so_far = source.versions.entry(version.clone()).or_default();
                *so_far = digest([&*so_far, &placement.shard.0, audience.as_bytes()].concat());
            }
        }
    }
    let statement = "SELECT p.source AS source, COUNT(*) AS pages FROM deployments d
        JOIN placements p ON p.deployment = d.id JOIN shard_pages s ON s.tenant = p.tenant AND s.shard = p.shard
        WHERE d.tenant = ?1 AND project = ?2 AND state = 'live' GROUP BY p.source";
    sql.each(statement, params![tenant.as_str(), project.as_str()], |row| {
        if let Some(source) = found.get_mut(&row.parsed("source")?) {
            source.pages = row.get("pages")?;
        }
        Ok(())
    })?;
    Ok(found)
}
