//! Dividing pages into shards, storing those, and deleting the ones that nothing uses.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};

use scopewell_page::{Edition, KeptPage, Likeness, Page};
use scopewell_scope::{Audience, Language, PagePath, Placement, ShardId, Tenant};
use scopewell_search::{INDEX_FORMAT, Index};

use crate::database::{Connection, Param, params};
use crate::secret::digest;
use crate::{Store, StoreError, images};

use rayon::prelude::*;

/// Small enough to index in parallel and to index again after one edit; large enough to search few of them.
const TARGET_SHARD_BYTES: usize = 4 << 20;

pub(crate) struct PlannedShard<'a> {
    pub(crate) placement: Placement,
    pub(crate) edition: &'a Edition,
    pages: Vec<PlannedPage<'a>>,
}

/// All that is to be stored of a shard.
pub(crate) struct IndexedShard<'a> {
    planned: &'a PlannedShard<'a>,
    index: Index,
    /// Alongside its pages.
    likenesses: Vec<Likeness>,
    /// Alongside those of its pages that were written.
    bodies: Vec<String>,
}

#[derive(Clone, Copy)]
struct PlannedPage<'a> {
    path: &'a PagePath,
    digest: [u8; 32],
    text_bytes: usize,
    /// Nothing for one that is kept as it is stored.
    written: Option<&'a Page>,
}

/// One shard for each audience, or several for a large one. A page's path picks its shard, so an edit changes one.
pub(crate) fn plan(edition: &Edition) -> Vec<PlannedShard<'_>> {
    let written = edition.pages.par_iter().map(|(audience, page)| {
        (
            audience,
            PlannedPage { path: &page.path, digest: page.digest(), text_bytes: page.text.len(), written: Some(page) },
        )
    });
    let mut pages: Vec<_> = written.collect();
    for (audience, KeptPage { path, digest, text_bytes, .. }) in &edition.kept {
        pages.push((audience, PlannedPage { path, digest: *digest, text_bytes: *text_bytes, written: None }));
    }
    let mut bytes = BTreeMap::<&Audience, usize>::new();
    for (audience, page) in &pages {
        *bytes.entry(audience).or_default() += page.text_bytes;
    }

    let mut parts = BTreeMap::<_, Vec<_>>::new();
    for (audience, page) in pages {
        let count = bytes.get(audience).map_or(1, |bytes| bytes.div_ceil(TARGET_SHARD_BYTES).next_power_of_two());
        let [high, low, ..] = digest(page.path.as_str());
        parts.entry((audience, usize::from(u16::from_be_bytes([high, low])) % count)).or_default().push(page);
    }
    let planned = parts.into_iter().map(|((audience, _), mut pages)| {
        pages.sort_by_key(|page| page.path);
        let shard = shard_id(&edition.language, pages.iter().map(|page| page.digest));
        PlannedShard { placement: Placement { audience: audience.clone(), shard }, edition, pages }
    });
    planned.collect()
}

pub(crate) fn shard_id(language: &Language, page_digests: impl Iterator<Item = [u8; 32]>) -> ShardId {
    let parts: Vec<_> = [digest(language.as_str())].into_iter().chain(page_digests).collect();
    ShardId(digest(parts.as_flattened()))
}

impl Store {
    /// Nothing if the tenant has the shard already.
    pub(crate) fn index_shard<'a>(
        &self,
        tenant: &Tenant,
        planned: &'a PlannedShard<'a>,
    ) -> Result<Option<IndexedShard<'a>>, StoreError> {
        let (name, shard) = (tenant.as_str(), planned.placement.shard.0);
        let language = &planned.edition.language;
        let statement = "SELECT index_format, is_damaged FROM shards WHERE tenant = ?1 AND id = ?2";
        let stored: Option<(u32, bool)> =
            self.read(tenant, |sql| sql.first(statement, params![name, shard], |row| Ok((row.get(0)?, row.get(1)?))))?;
        if stored == Some((INDEX_FORMAT, false)) {
            return Ok(None);
        }
        let pages = self.pages_of(tenant, planned, stored.is_some_and(|(_, is_damaged)| is_damaged))?;
        let index = Index::build(language, pages.iter().zip(&planned.pages).map(|(page, own)| (&**page, own.digest)));
        let likenesses = Vec::from_iter(pages.iter().map(|page| Likeness::of(page, language)));
        let bodies = Vec::from_iter(planned.pages.iter().filter_map(|page| page.written).map(Page::to_json));
        Ok(Some(IndexedShard { planned, index, likenesses, bodies }))
    }

    /// Nobody can read it until a deployment uses it. `written` has the digests of the images that this publish has stored.
    pub(crate) fn stage_shard<'a>(
        &self,
        tenant: &Tenant,
        IndexedShard { planned, index, likenesses, bodies }: IndexedShard<'a>,
        written: &mut HashSet<&'a str>,
    ) -> Result<(), StoreError> {
        let (name, shard) = (tenant.as_str(), planned.placement.shard.0);
        let new_pages = Vec::from_iter(planned.pages.iter().filter_map(|page| Some((page.written?, page.digest))));
        // A page that came from the store has no bytes for its images, which are stored already.
        let shown = new_pages.iter().flat_map(|(page, _)| &page.images).filter(|image| !image.bytes.is_empty());
        let new: BTreeMap<_, _> =
            shown.map(|image| (image.digest.as_str(), image)).filter(|(digest, _)| !written.contains(digest)).collect();
        self.stage_images(tenant, &Vec::from_iter(new.values().copied()))?;
        written.extend(new.into_keys());
        self.stage(tenant, |sql| {
            sql.run(
                "INSERT INTO shards VALUES (?1, ?2, 0, ?3, ?3, 0) ON CONFLICT (tenant, id) DO UPDATE SET is_damaged = 0",
                params![name, shard, Vec::<u8>::new()],
            )?;
            write_index(sql, tenant, planned.placement.shard, &index)?;
            let rows = new_pages.iter().zip(&bodies).map(|((_, digest), body)| [name.value(), digest.value(), body.value()]);
            sql.run_each(
                "INSERT INTO pages VALUES (?1, ?2, ?3)
                 ON CONFLICT (tenant, digest) DO UPDATE SET body = ?3 WHERE pages.body != ?3",
                &Vec::from_iter(rows),
            )?;
            images::attach(sql, name, &new_pages)?;
            let rows = planned.pages.iter().zip(&likenesses).map(|(page, likeness)| {
                [
                    name.value(),
                    shard.value(),
                    page.path.as_str().value(),
                    page.digest.value(),
                    likeness.fingerprint.value(),
                    likeness.is_in_another_script.value(),
                ]
            });
            sql.run("DELETE FROM shard_pages WHERE tenant = ?1 AND shard = ?2", params![name, shard])?;
            sql.run_each("INSERT INTO shard_pages VALUES (?1, ?2, ?3, ?4, ?5, ?6)", &Vec::from_iter(rows)).map(drop)
        })
    }

    /// A shard's pages, of which the kept ones are loaded. They cannot mend a shard that `is_damaged`.
    fn pages_of<'a>(
        &self,
        tenant: &Tenant,
        planned: &PlannedShard<'a>,
        is_damaged: bool,
    ) -> Result<Vec<Cow<'a, Page>>, StoreError> {
        let kept = Vec::from_iter(planned.pages.iter().filter(|page| page.written.is_none()).map(|page| page.digest));
        let mut kept = self.read(tenant, |sql| read_pages(sql, tenant, &kept))?.into_iter();
        let load = |page: &PlannedPage<'a>| match page.written {
            Some(written) => Ok(Cow::Borrowed(written)),
            None => match kept.next().flatten() {
                Some(kept) if !is_damaged => Ok(Cow::Owned(kept)),
                _ => Err(StoreError::damaged("a page that was to be kept")),
            },
        };
        planned.pages.iter().map(load).collect()
    }

    /// Deletes the shards and pages that no deployment uses. The caller holds the tenant's turn to publish, so
    /// none of them is being staged.
    pub(crate) fn delete_unused_shards(&self, tenant: &Tenant) -> Result<(), StoreError> {
        let name = tenant.as_str();
        let unused: Vec<[u8; 32]> = self.scan(tenant, |sql| {
            sql.all(
                "SELECT id FROM shards s WHERE tenant = ?1
                 AND NOT EXISTS (SELECT 1 FROM placements p WHERE p.tenant = s.tenant AND p.shard = s.id)",
                params![name],
                |row| row.get(0),
            )
        })?;
        // One transaction for each, since the ledger waits while one runs.
        unused.into_iter().try_for_each(|shard| {
            self.stage(tenant, |sql| {
                let members = "DELETE FROM shard_pages WHERE tenant = ?1 AND shard = ?2 RETURNING page";
                let pages: Vec<[u8; 32]> = sql.all(members, params![name, shard], |row| row.get(0))?;
                sql.run_each(
                    "DELETE FROM pages WHERE tenant = ?1 AND digest = ?2
                     AND NOT EXISTS (SELECT 1 FROM shard_pages WHERE tenant = ?1 AND page = ?2)",
                    &Vec::from_iter(pages.iter().map(|page| [name.value(), page.value()])),
                )?;
                sql.run("DELETE FROM shards WHERE tenant = ?1 AND id = ?2", params![name, shard]).map(drop)
            })
        })?;
        self.delete_unused_images(tenant)
    }
}

/// It stores nothing for a shard that has been deleted.
pub(crate) fn write_index(sql: &Connection, tenant: &Tenant, shard: ShardId, index: &Index) -> Result<(), StoreError> {
    let (tenant, head) = (tenant.as_str(), index.head.to_bytes());
    let statement =
        "UPDATE shards SET index_format = ?3, index_digest = ?4, index_bytes = ?5 WHERE tenant = ?1 AND id = ?2";
    if sql.run(statement, params![tenant, shard.0, INDEX_FORMAT, digest(&head), head])? == 0 {
        return Ok(());
    }
    sql.run("DELETE FROM shard_parts WHERE tenant = ?1 AND shard = ?2", params![tenant, shard.0])?;
    let numbers = Vec::from_iter(0..index.parts.len() as i64);
    let parts = numbers.iter().zip(&index.parts);
    let rows = parts.map(|(number, bytes)| [tenant.value(), shard.0.value(), number.value(), bytes.value()]);
    sql.run_each("INSERT INTO shard_parts VALUES (?1, ?2, ?3, ?4)", &Vec::from_iter(rows)).map(drop)
}

/// Nothing for one that is missing or damaged.
pub(crate) fn read_pages(
    sql: &Connection,
    tenant: &Tenant,
    digests: &[[u8; 32]],
) -> Result<Vec<Option<Page>>, StoreError> {
    let rows = Vec::from_iter(digests.iter().map(|wanted| [tenant.as_str().value(), wanted.value()]));
    sql.first_of_each("SELECT body FROM pages WHERE tenant = ?1 AND digest = ?2", &rows, |place, row| {
        let body = row.text("body").ok().filter(|body| digests.get(place) == Some(&digest(body)));
        Ok(body.and_then(|body| serde_json::from_str(body).ok()))
    })
}
