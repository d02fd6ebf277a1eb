//! What is live, for an admin.

use scopewell_page::Warning;
use scopewell_scope::{Audience, Language, PageUri, Project, Tenant, Version, Visibility};
use serde::{Deserialize, Serialize};

use crate::database::{Row, params};
use crate::{Actor, Store, StoreError};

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
    pub visibility: Visibility,
    pub pages: u32,
}

impl Store {
    pub fn list_projects(&self, actor: &Actor) -> Result<Vec<ProjectRecord>, StoreError> {
        self.record(actor.event("project/list", None))?;
        let editions = "SELECT version, language, visibility, (SELECT COUNT(*) FROM placements p JOIN shard_pages s
              ON s.tenant = p.tenant AND s.shard = p.shard
              WHERE p.deployment = d.id AND p.language = e.language) AS pages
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
                    Ok(ProjectRecord {
                        name: project.parsed("name")?,
                        editions,
                        warnings: project.nullable("warnings", Row::json)?.unwrap_or_default(),
                    })
                },
            )
        })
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
