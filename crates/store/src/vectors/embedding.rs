//! Making the vectors that pages lack. They are stored a few pages at a time, so an interrupted run loses little.

use std::collections::{BTreeMap, HashMap};
use std::time::Instant;

use scopewell_embedding::{Model, Pace};
use scopewell_page::Progress;
use scopewell_scope::{ShardId, Tenant};
use scopewell_search::{Vector, texts_to_embed};
use serde::Serialize;

use super::backlog::Extent;
use super::{StoredVector, recipe_of};
use crate::database::{Param, Row, Turn, params};
use crate::secret::digest;
use crate::shards::read_pages;
use crate::{Store, StoreError};

/// In one batch, so that threads seldom wait for its last passage. That is a second or two of work.
const PASSAGES_PER_THREAD: usize = 32;

/// What one run did.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Embedded {
    /// Those that got their vectors.
    pub pages: usize,
    /// Passages that the model ran on.
    pub new_passages: usize,
    /// Passages whose text had a vector already.
    pub known_passages: usize,
}

/// One holder of a tenant's turn to embed.
struct Run<'a> {
    store: &'a Store,
    tenant: &'a Tenant,
    model: &'a Model,
    recipe: [u8; 32],
    pace: Pace,
    progress: &'a Progress,
    /// No batch begins after this.
    until: Option<Instant>,
    done: Embedded,
}

struct Passage {
    page: [u8; 32],
    number: u32,
    source: [u8; 32],
    text: String,
}

pub(super) fn turn_of(tenant: &Tenant) -> String {
    format!("embed-{tenant}")
}

impl Store {
    /// Embeds all that the extent lacks, on every core. It first waits for whoever else embeds in the tenant.
    pub fn embed(&self, extent: Extent<'_>, model: &Model, progress: &Progress) -> Result<Embedded, StoreError> {
        if self.is_embedded(extent, model)? {
            return Ok(Embedded::default());
        }
        progress.begin("Embedding pages", 0);
        let _turn = self.take_turn(&turn_of(extent.tenant))?;
        let coverage = self.coverage(extent, model)?;
        progress.begin("Embedding pages", coverage.pages.saturating_sub(coverage.embedded_pages) as usize);
        Run::new(self, extent.tenant, model, Pace::Full, progress).embed(extent)
    }

    /// Embeds some of what the tenant lacks, beside requests. It does nothing while another process is at it.
    pub fn embed_until(&self, tenant: &Tenant, model: &Model, until: Instant) -> Result<Embedded, StoreError> {
        let Some(_turn) = Turn::take_if_free(self.location(), &turn_of(tenant))? else {
            return Ok(Embedded::default());
        };
        let unwatched = Progress::default();
        let run = Run { until: Some(until), ..Run::new(self, tenant, model, Pace::Background, &unwatched) };
        run.embed(Extent::whole(tenant))
    }
}

impl<'a> Run<'a> {
    fn new(store: &'a Store, tenant: &'a Tenant, model: &'a Model, pace: Pace, progress: &'a Progress) -> Self {
        Self { store, tenant, model, recipe: recipe_of(model), pace, progress, until: None, done: Embedded::default() }
    }

    fn embed(mut self, extent: Extent<'_>) -> Result<Embedded, StoreError> {
        let mut damage = None;
        for shard in self.store.shards_to_embed(extent, self.model)? {
            match self.embed_shard(shard) {
                // One damaged page must not keep the other shards waiting.
                Err(error @ StoreError::Damaged(_)) => damage = Some(error),
                other => other?,
            }
            if self.is_out_of_time() {
                return Ok(self.done);
            }
        }
        damage.map_or(Ok(self.done), Err)
    }

    fn is_out_of_time(&self) -> bool {
        self.done.pages > 0 && self.until.is_some_and(|until| Instant::now() >= until)
    }

    fn embed_shard(&mut self, shard: ShardId) -> Result<(), StoreError> {
        let mut batch = Vec::new();
        let batch_size = self.pace.threads() * PASSAGES_PER_THREAD;
        for page in self.pages_without_vectors(shard)? {
            let Some(passages) = self.passages_of(page)? else { return self.note_missing_page(shard) };
            batch.extend(passages);
            if batch.len() >= batch_size {
                self.embed_batch(std::mem::take(&mut batch))?;
                if self.is_out_of_time() {
                    return Ok(());
                }
            }
        }
        self.embed_batch(batch)?;
        self.mark_embedded(shard)
    }

    fn pages_without_vectors(&self, shard: ShardId) -> Result<Vec<[u8; 32]>, StoreError> {
        let statement = "SELECT page FROM shard_pages s WHERE tenant = ?1 AND shard = ?2 AND NOT EXISTS
            (SELECT 1 FROM vectors v WHERE v.tenant = ?1 AND v.page = s.page AND recipe = ?3) ORDER BY path";
        let name = self.tenant.as_str();
        self.store.read(self.tenant, |sql| sql.all(statement, params![name, shard.0, self.recipe], |row| row.get(0)))
    }

    /// Nothing if the page is gone or damaged.
    fn passages_of(&self, page: [u8; 32]) -> Result<Option<Vec<Passage>>, StoreError> {
        let mut stored = self.store.read(self.tenant, |sql| read_pages(sql, self.tenant, &[page]))?;
        let Some(stored) = stored.pop().flatten() else { return Ok(None) };
        let passages = (0..).zip(texts_to_embed(&stored)).map(|(number, text)| {
            let source = digest([&self.model.digest(), text.as_bytes()].concat());
            Passage { page, number, source, text }
        });
        Ok(Some(passages.collect()))
    }

    /// A publish may have deleted the shard meanwhile. If not, it is damaged, and the next publish writes it again.
    fn note_missing_page(&self, shard: ShardId) -> Result<(), StoreError> {
        let statement = "UPDATE shards SET is_damaged = 1 WHERE tenant = ?1 AND id = ?2";
        match self.store.stage(self.tenant, |sql| sql.run(statement, params![self.tenant.as_str(), shard.0]))? {
            0 => Ok(()),
            _ => Err(StoreError::damaged(format!("the pages of shard {}", hex::encode(shard.0)))),
        }
    }

    fn embed_batch(&mut self, passages: Vec<Passage>) -> Result<(), StoreError> {
        if passages.is_empty() {
            return Ok(());
        }
        let mut known = self.known_vectors(&passages)?;
        let unknown = passages.iter().filter(|passage| !known.contains_key(&passage.source));
        let unknown = BTreeMap::from_iter(unknown.map(|passage| (passage.source, passage.text.as_str())));
        let embeddings = self.model.embed_passages(&Vec::from_iter(unknown.values().copied()), self.pace)?;
        known.extend(unknown.keys().copied().zip(embeddings.iter().map(|numbers| Vector::of(numbers).to_bytes())));

        let vectors = Vec::from_iter(passages.iter().filter_map(|&Passage { page, number, source, .. }| {
            Some(StoredVector { page, number, source, bytes: known.get(&source)?.clone() })
        }));
        self.write(&vectors)?;
        self.done.new_passages += unknown.len();
        self.done.known_passages += passages.len() - unknown.len();
        for _ in passages.iter().filter(|passage| passage.number == 0) {
            self.done.pages += 1;
            self.progress.step();
        }
        Ok(())
    }

    /// What the tenant's other pages have for the same texts.
    fn known_vectors(&self, passages: &[Passage]) -> Result<HashMap<[u8; 32], Vec<u8>>, StoreError> {
        let statement =
            "SELECT page, number, source, checksum, bytes FROM vectors WHERE tenant = ?1 AND source = ?2 LIMIT 1";
        let rows =
            Vec::from_iter(passages.iter().map(|passage| [self.tenant.as_str().value(), passage.source.value()]));
        let read = |_, row: &Row<'_>| Ok(StoredVector::read(row));
        let found = self.store.read(self.tenant, |sql| sql.first_of_each(statement, &rows, read))?;
        Ok(found.into_iter().flatten().map(|vector| (vector.source, vector.bytes)).collect())
    }

    /// It stores nothing for a page that has been deleted.
    fn write(&self, vectors: &[StoredVector]) -> Result<(), StoreError> {
        let statement = "INSERT INTO vectors SELECT tenant, digest, ?3, ?4, ?5, ?6, ?7 FROM pages
            WHERE tenant = ?1 AND digest = ?2 ON CONFLICT DO NOTHING";
        let checksums = Vec::from_iter(vectors.iter().map(StoredVector::checksum));
        let rows = vectors.iter().zip(&checksums).map(|(StoredVector { page, number, source, bytes }, checksum)| {
            let tenant = self.tenant.as_str().value();
            [tenant, page.value(), self.recipe.value(), number.value(), source.value(), checksum.value(), bytes.value()]
        });
        self.store.stage(self.tenant, |sql| sql.run_each(statement, &Vec::from_iter(rows)).map(drop))
    }

    fn mark_embedded(&self, shard: ShardId) -> Result<(), StoreError> {
        let statement = "INSERT INTO embedded_shards SELECT tenant, id, ?3,
                (SELECT COUNT(*) FROM shard_pages s JOIN vectors v ON v.tenant = s.tenant AND v.page = s.page
                 WHERE s.tenant = ?1 AND shard = ?2 AND recipe = ?3)
            FROM shards WHERE tenant = ?1 AND id = ?2 AND NOT EXISTS
                (SELECT 1 FROM shard_pages s WHERE tenant = ?1 AND shard = ?2 AND NOT EXISTS
                    (SELECT 1 FROM vectors v WHERE v.tenant = ?1 AND v.page = s.page AND recipe = ?3))
            ON CONFLICT DO NOTHING";
        let name = self.tenant.as_str();
        self.store.stage(self.tenant, |sql| sql.run(statement, params![name, shard.0, self.recipe]).map(drop))
    }
}
