//! What is still to be embedded: the pages of live and draft deployments that lack a model's vectors.

use scopewell_embedding::Model;
use scopewell_scope::{Project, ShardId, Tenant, Version};
use serde::Serialize;

use super::recipe_of;
use crate::database::{Reach, Row, params};
use crate::{Store, StoreError};

/// A statement around the query for an extent's shards. Its parameters are the tenant, recipe, project and version.
macro_rules! in_extent {
    ($before:literal, $after:literal) => {
        concat!(
            $before,
            " IN (SELECT shard FROM deployments d JOIN placements p ON p.deployment = d.id
              WHERE d.tenant = ?1 AND state IN ('live', 'draft')
              AND project = COALESCE(?3, project) AND version = COALESCE(?4, version)) ",
            $after
        )
    };
}

/// Which of a tenant's pages are meant.
#[derive(Clone, Copy)]
pub struct Extent<'a> {
    pub tenant: &'a Tenant,
    /// All of them, if none is named.
    pub project: Option<&'a Project>,
    /// Likewise.
    pub version: Option<&'a Version>,
}

/// How much of an extent is embedded. A page that several versions share counts once.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Coverage {
    pub pages: u32,
    pub embedded_pages: u32,
    /// Whether all of it can be searched by meaning.
    pub is_ready: bool,
}

impl<'a> Extent<'a> {
    /// Every project and version.
    pub fn whole(tenant: &'a Tenant) -> Self {
        Self { tenant, project: None, version: None }
    }
}

impl Store {
    /// How much of the extent this model has embedded.
    pub fn coverage(&self, extent: Extent<'_>, model: &Model) -> Result<Coverage, StoreError> {
        let statement = in_extent!(
            "SELECT COUNT(DISTINCT s.page) AS pages, COUNT(DISTINCT v.page) AS embedded FROM shard_pages s
             LEFT JOIN vectors v ON v.tenant = s.tenant AND v.page = s.page AND v.recipe = ?2 AND v.number = 0
             WHERE s.tenant = ?1 AND s.shard",
            ""
        );
        let counts = self.ask_about(extent, model, statement, |row| Ok((row.get("pages")?, row.get("embedded")?)))?;
        let (pages, embedded_pages) = counts.first().copied().unwrap_or_default();
        Ok(Coverage { pages, embedded_pages, is_ready: self.is_embedded(extent, model)? })
    }

    /// Whether all of the extent can be searched by meaning. It looks at shards, and not at their pages.
    pub fn is_embedded(&self, extent: Extent<'_>, model: &Model) -> Result<bool, StoreError> {
        let statement = in_extent!(
            "SELECT 1 FROM shards s WHERE tenant = ?1 AND s.id",
            "AND NOT EXISTS (SELECT 1 FROM embedded_shards e WHERE e.tenant = ?1 AND e.shard = s.id AND recipe = ?2)
             LIMIT 1"
        );
        Ok(self.ask_about(extent, model, statement, |_| Ok(()))?.is_empty())
    }

    /// The tenants that have something to embed.
    pub fn tenants_to_embed(&self, model: &Model) -> Result<Vec<Tenant>, StoreError> {
        let statement = "SELECT DISTINCT d.tenant AS tenant FROM deployments d JOIN placements p ON p.deployment = d.id
            WHERE state IN ('live', 'draft') AND NOT EXISTS
            (SELECT 1 FROM embedded_shards e WHERE e.tenant = p.tenant AND e.shard = p.shard AND recipe = ?1)";
        self.scan(Reach::Everyone, |sql| sql.all(statement, params![recipe_of(model)], |row| row.parsed("tenant")))
    }

    /// A number that moves whenever any tenant's deployments change, and is cheap to ask for.
    pub fn sum_of_epochs(&self) -> Result<i64, StoreError> {
        let statement = "SELECT CAST(COALESCE(SUM(epoch), 0) AS BIGINT) FROM epochs";
        Ok(self.read(Reach::Everyone, |sql| sql.first(statement, params![], |row| row.get(0)))?.unwrap_or(0))
    }

    /// Those that lack the fewest pages come first, so that an edit does not wait behind a large publish.
    pub(super) fn shards_to_embed(&self, extent: Extent<'_>, model: &Model) -> Result<Vec<ShardId>, StoreError> {
        let statement = in_extent!(
            "SELECT s.id FROM shards s WHERE tenant = ?1 AND s.id",
            "AND NOT EXISTS (SELECT 1 FROM embedded_shards e WHERE e.tenant = ?1 AND e.shard = s.id AND recipe = ?2)
             ORDER BY (SELECT COUNT(*) FROM shard_pages m WHERE m.tenant = ?1 AND m.shard = s.id AND NOT EXISTS
                (SELECT 1 FROM vectors v WHERE v.tenant = ?1 AND v.page = m.page AND recipe = ?2)), s.id"
        );
        self.ask_about(extent, model, statement, |row| row.get(0).map(ShardId))
    }

    fn ask_about<T>(
        &self,
        Extent { tenant, project, version }: Extent<'_>,
        model: &Model,
        statement: &'static str,
        read: impl FnMut(&Row<'_>) -> Result<T, StoreError>,
    ) -> Result<Vec<T>, StoreError> {
        let (project, version) = (project.map(Project::as_str), version.map(Version::as_str));
        self.scan(tenant, |sql| sql.all(statement, params![tenant.as_str(), recipe_of(model), project, version], read))
    }
}
