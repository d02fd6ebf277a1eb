//! Projects, for an admin.

use scopewell_page::Warning;
use scopewell_scope::{Audience, Language, PageUri, Project, Tenant, Version, Visibility};
use serde::{Deserialize, Serialize};

use crate::database::{Row, params};
use crate::{Actor, Event, Store, StoreError, syncs};

#[derive(Debug, Serialize, Deserialize)]
pub struct ProjectRecord {
    pub name: Project,
    pub editions: Vec<EditionRecord>,
    /// Those of its last publish.
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct EditionRecord {
    pub version: Version,
    pub language: Language,
    /// The widest of its sources'.
    pub visibility: Visibility,
    pub pages: u32,
}

impl EditionRecord {
    /// Adds another source's part, if that is of the same version and language.
    fn take_in(&mut self, other: &Self) -> bool {
        let is_same = self.version == other.version && self.language == other.language;
        if is_same {
            self.pages += other.pages;
            self.visibility = self.visibility.max(other.visibility);
        }
        is_same
    }
}

impl Store {
    pub fn list_projects(&self, actor: &Actor) -> Result<Vec<ProjectRecord>, StoreError> {
        self.record(actor.event("project/list", None))?;
        let editions = "SELECT version, language, visibility, (SELECT COUNT(*) FROM placements p JOIN shard_pages s
              ON s.tenant = p.tenant AND s.shard = p.shard
              WHERE p.deployment = d.id AND p.language = e.language AND p.source = e.source) AS pages
            FROM deployments d JOIN editions e ON e.deployment = d.id
            WHERE d.tenant = ?1 AND project = ?2 AND state = 'live' ORDER BY language";
        self.read(&actor.tenant, |sql| {
            sql.all(
                "SELECT name, warnings FROM projects WHERE tenant = ?1 ORDER BY name",
                params![actor.tenant.as_str()],
                |project| {
                    let mut editions =
                        sql.all(editions, params![actor.tenant.as_str(), project.text("name")?], |row| {
                            Ok(EditionRecord {
                                version: row.parsed("version")?,
                                language: row.parsed("language")?,
                                visibility: row.parsed("visibility")?,
                                pages: row.get("pages")?,
                            })
                        })?;
                    editions.sort_by(|a, b| b.version.cmp(&a.version));
                    editions.dedup_by(|next, first| first.take_in(next));
                    Ok(ProjectRecord {
                        name: project.parsed("name")?,
                        editions,
                        warnings: project.nullable("warnings", Row::json)?.unwrap_or_default(),
                    })
                },
            )
        })
    }

    /// Deletes a project with all its deployments, pages and unanswered questions. Says whether a server syncs any of its
    /// sources, which now stops.
    pub fn delete_project(&self, actor: &Actor, project: &Project) -> Result<bool, StoreError> {
        let tenant = &actor.tenant;
        let _turn = self.take_turn(&format!("publish-{tenant}"))?;
        let event =
            Event { project: Some(project.to_string()), ..actor.event("project/delete", Some(project.as_str())) };
        let is_synced = self.change_access(actor, event, |recording, event| {
            let (sql, names) = (recording.sql, params![tenant.as_str(), project.as_str()]);
            sql.take_time()?;
            let deployments = sql.run("DELETE FROM deployments WHERE tenant = ?1 AND project = ?2", names)?;
            sql.run("DELETE FROM gaps WHERE tenant = ?1 AND project = ?2", names)?;
            let is_synced = syncs::hold(sql, tenant, project, None)? > 0;
            if sql.run("DELETE FROM projects WHERE tenant = ?1 AND name = ?2", names)? == 0 {
                return Err(StoreError::NoSuchProject(project.clone()));
            }
            event.detail = Some(format!("{deployments} deployments"));
            Ok(is_synced)
        })?;
        self.delete_unused_shards(tenant)?;
        self.location().flush_journal()?;
        Ok(is_synced)
    }

    /// Of the live page at `uri`, or of the one in the draft or live deployment `bound`. It must never shape a
    /// reader's reply.
    pub fn audience_of(
        &self,
        tenant: &Tenant,
        uri: &PageUri,
        bound: Option<&str>,
    ) -> Result<Option<Audience>, StoreError> {
        let PageUri { project, version, language, path } = uri;
        self.read(tenant, |sql| {
            sql.first(
                "SELECT audience FROM deployments d
                 JOIN placements p ON p.deployment = d.id AND p.language = ?4
                 JOIN shard_pages s ON s.tenant = d.tenant AND s.shard = p.shard AND s.path = ?5
                 WHERE d.tenant = ?1 AND d.project = ?2 AND d.version = ?3
                   AND (d.id = ?6 AND d.state IN ('draft', 'live') OR ?6 IS NULL AND d.state = 'live')",
                params![tenant.as_str(), project.as_str(), version.as_str(), language.as_str(), path.as_str(), bound],
                |row| row.json("audience"),
            )
        })
    }

    /// Whether anyone has a page at `uri`. This tells `denied` from `not_found` in the log; it must never shape
    /// a reply.
    pub fn page_exists(&self, tenant: &Tenant, uri: &PageUri) -> Result<bool, StoreError> {
        Ok(self.audience_of(tenant, uri, None)?.is_some())
    }
}
