//! Dividing pages into shards, storing them, and handing them out for a ticket.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rusqlite::params;
use scopewell_ingest::{Edition, Likeness, Page};
use scopewell_scope::{Audience, Language, PageUri, Placement, ShardId, ShardTicket, Tenant};
use scopewell_search::{INDEX_FORMAT, Index, Shard};

use crate::database::{Columns, Sql, to_json};
use crate::secret::digest;
use crate::{Store, StoreError, images};

/// Small enough to index in parallel and to index again after one edit; large enough to search few of them.
const TARGET_SHARD_BYTES: usize = 4 << 20;

pub(crate) struct PlannedShard<'a> {
    pub(crate) placement: Placement,
    language: &'a Language,
    pages: Vec<(&'a Page, [u8; 32])>,
}

/// One shard for each audience, or several for a large one. A page's path picks its shard, so an edit changes one.
pub(crate) fn plan(edition: &Edition) -> Result<Vec<PlannedShard<'_>>, StoreError> {
    let mut bytes = BTreeMap::<&Audience, usize>::new();
    edition.pages.iter().for_each(|(audience, page)| *bytes.entry(audience).or_default() += page.text.len());

    let digests: Vec<_> =
        edition.pages.par_iter().map(|(_, page)| to_json(page).map(digest)).collect::<Result<_, _>>()?;
    let mut parts = BTreeMap::<_, Vec<_>>::new();
    for ((audience, page), page_digest) in edition.pages.iter().zip(digests) {
        let count = bytes.get(audience).map_or(1, |bytes| bytes.div_ceil(TARGET_SHARD_BYTES).next_power_of_two());
        let [high, low, ..] = digest(page.path.as_str());
        parts
            .entry((audience, usize::from(u16::from_be_bytes([high, low])) % count))
            .or_default()
            .push((page, page_digest));
    }
    let planned = parts.into_iter().map(|((audience, _), mut pages)| {
        pages.sort_by(|a, b| a.0.path.cmp(&b.0.path));
        let shard = shard_id(&edition.language, pages.iter().map(|(_, page_digest)| *page_digest));
        PlannedShard { placement: Placement { audience: audience.clone(), shard }, language: &edition.language, pages }
    });
    Ok(planned.collect())
}

fn shard_id(language: &Language, page_digests: impl Iterator<Item = [u8; 32]>) -> ShardId {
    let parts: Vec<_> = [digest(language.as_str())].into_iter().chain(page_digests).collect();
    ShardId(digest(parts.as_flattened()))
}

impl Store {
    /// Indexes and stores a shard, unless the tenant has it already. Nobody can read it until a deployment uses it.
    pub(crate) fn stage_shard(&self, tenant: &Tenant, planned: &PlannedShard<'_>) -> Result<(), StoreError> {
        let (tenant, shard) = (tenant.as_str(), planned.placement.shard.0);
        let is_stored = "SELECT 1 FROM shards WHERE tenant = ?1 AND id = ?2 AND index_format = ?3";
        if self.read(|sql| sql.first(is_stored, params![tenant, shard, INDEX_FORMAT], |_| Ok(())))?.is_some() {
            return Ok(());
        }
        let index = Index::build(planned.language, planned.pages.iter().map(|(page, _)| *page)).to_bytes();
        let index_digest = digest(&index);
        let bodies = planned.pages.iter().map(|(page, _)| Ok((to_json(page)?, Likeness::of(page, planned.language))));
        let bodies: Vec<_> = bodies.collect::<Result<_, StoreError>>()?;
        self.stage(|sql| {
            sql.run(
                "INSERT INTO shards VALUES (?1, ?2, ?3, ?4, ?5)
                 ON CONFLICT (tenant, id) DO UPDATE SET index_format = ?3, index_digest = ?4, index_bytes = ?5",
                params![tenant, shard, INDEX_FORMAT, index_digest, index],
            )?;
            for ((page, page_digest), (body, likeness)) in planned.pages.iter().zip(bodies) {
                sql.run(
                    "INSERT INTO pages VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING",
                    params![tenant, page_digest, body],
                )?;
                images::add(sql, tenant, page, page_digest)?;
                sql.run(
                    "INSERT INTO shard_pages VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO NOTHING",
                    params![
                        tenant,
                        shard,
                        page.path.as_str(),
                        page_digest,
                        likeness.fingerprint,
                        likeness.is_in_another_script
                    ],
                )?;
            }
            Ok(())
        })
    }

    /// The only way to a stored page. The pages must add up to the shard's id; a bad index is rebuilt from them.
    pub fn load_shard(&self, ticket: ShardTicket<'_>) -> Result<Shard, StoreError> {
        let (tenant, shard) = (ticket.tenant().as_str(), ticket.shard().0);
        let (pages, index) = self.read(|sql| {
            let pages: Vec<(Page, _)> = sql.all(
                "SELECT body FROM shard_pages JOIN pages ON pages.tenant = shard_pages.tenant AND digest = page
                 WHERE shard_pages.tenant = ?1 AND shard = ?2 ORDER BY path",
                params![tenant, shard],
                |row| Ok((row.json("body")?, digest(row.text("body")?))),
            )?;
            let index = sql.first(
                "SELECT index_digest, index_bytes FROM shards WHERE tenant = ?1 AND id = ?2 AND index_format = ?3",
                params![tenant, shard, INDEX_FORMAT],
                |row| {
                    let (expected, bytes) =
                        (row.get_ref(0)?.as_blob().ok(), row.get_ref(1)?.as_blob().unwrap_or_default());
                    Ok((expected == Some(&digest(bytes))).then(|| Index::from_bytes(bytes)).flatten())
                },
            )?;
            Ok((pages, index.flatten()))
        })?;
        if shard_id(ticket.language(), pages.iter().map(|(_, page_digest)| *page_digest)) != ticket.shard() {
            return Err(StoreError::damaged(format!("the pages of shard {}", hex::encode(shard))));
        }
        Ok(Shard::new(ticket, pages.into_iter().map(|(page, _)| page).collect(), index))
    }

    /// Whether anyone has a page at `uri`. This tells `denied` from `not_found` in the log; it must never shape
    /// a reply.
    pub fn page_exists(&self, tenant: &Tenant, uri: &PageUri) -> Result<bool, StoreError> {
        let PageUri { project, version, language, path } = uri;
        let found = self.read(|sql| {
            sql.first(
                "SELECT 1 FROM deployments d
                 JOIN placements p ON p.deployment = d.id AND p.language = ?4
                 JOIN shard_pages s ON s.tenant = d.tenant AND s.shard = p.shard AND s.path = ?5
                 WHERE d.tenant = ?1 AND d.project = ?2 AND d.version = ?3 AND d.state = 'live'",
                [tenant.as_str(), project.as_str(), version.as_str(), language.as_str(), path.as_str()],
                |_| Ok(()),
            )
        })?;
        Ok(found.is_some())
    }

    /// Deletes the shards and pages that no deployment uses. The caller holds the tenant's turn to publish, so
    /// none of them is being staged.
    pub(crate) fn delete_unused_shards(&self, tenant: &Tenant) -> Result<(), StoreError> {
        let tenant = tenant.as_str();
        let unused: Vec<[u8; 32]> = self.read(|sql| {
            sql.all(
                "SELECT id FROM shards s WHERE tenant = ?1
                 AND NOT EXISTS (SELECT 1 FROM placements p WHERE p.tenant = s.tenant AND p.shard = s.id)",
                [tenant],
                |row| Ok(row.get(0)?),
            )
        })?;
        // One transaction for each, since the ledger waits while one runs.
        unused.into_iter().try_for_each(|shard| {
            self.stage(|sql| {
                let members = "DELETE FROM shard_pages WHERE tenant = ?1 AND shard = ?2 RETURNING page";
                for page in sql.all(members, params![tenant, shard], |row| Ok(row.get::<_, [u8; 32]>(0)?))? {
                    sql.run(
                        "DELETE FROM pages WHERE tenant = ?1 AND digest = ?2
                         AND NOT EXISTS (SELECT 1 FROM shard_pages WHERE tenant = ?1 AND page = ?2)",
                        params![tenant, page],
                    )?;
                }
                sql.run("DELETE FROM shards WHERE tenant = ?1 AND id = ?2", params![tenant, shard]).map(drop)
            })
        })?;
        self.stage(|sql| images::delete_unused(sql, tenant))
    }
}
