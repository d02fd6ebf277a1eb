//! Vectors for search by meaning. They are derived from pages, and each goes when its page does.

mod backlog;
mod embedding;
mod loading;

use scopewell_embedding::Model;
use scopewell_scope::Tenant;
use scopewell_search::PASSAGE_FORMAT;

pub use self::backlog::{Coverage, Extent};
pub use self::embedding::Embedded;
use crate::database::{Param, Row, params};
use crate::secret::digest;
use crate::{Store, StoreError};

const PAGES_DELETED_AT_ONCE: usize = 200;

/// All that decides a page's vectors, besides the page.
fn recipe_of(model: &Model) -> [u8; 32] {
    digest([&model.digest()[..], &PASSAGE_FORMAT.to_le_bytes()].concat())
}

/// A row of `vectors`, without its tenant and recipe.
struct StoredVector {
    page: [u8; 32],
    number: u32,
    /// The digest of the model and the text.
    source: [u8; 32],
    bytes: Vec<u8>,
}

impl StoredVector {
    /// Nothing if it is damaged.
    fn read(row: &Row<'_>) -> Option<Self> {
        let vector = Self {
            page: row.get("page").ok()?,
            number: row.get("number").ok()?,
            source: row.get("source").ok()?,
            bytes: row.get("bytes").ok()?,
        };
        (row.get("checksum").ok() == Some(vector.checksum())).then_some(vector)
    }

    fn checksum(&self) -> i64 {
        let whole = digest([&self.page[..], &self.number.to_le_bytes(), &self.source, &self.bytes].concat());
        whole.first_chunk().copied().map_or(0, i64::from_le_bytes)
    }
}

impl Store {
    /// Deletes the vectors that other models made, and returns how many. This is never done unasked, because a node
    /// that still has such a model would only make them again.
    pub fn delete_other_vectors(&self, tenant: &Tenant, model: &Model) -> Result<usize, StoreError> {
        let (name, recipe) = (tenant.as_str(), recipe_of(model));
        let _turn = self.take_turn(&embedding::turn_of(tenant))?;
        let statement = "DELETE FROM embedded_shards WHERE tenant = ?1 AND recipe != ?2";
        self.stage(tenant, |sql| sql.run(statement, params![name, recipe]))?;

        let statement = "SELECT DISTINCT page FROM vectors WHERE tenant = ?1 AND recipe != ?2";
        let pages: Vec<[u8; 32]> =
            self.scan(tenant, |sql| sql.all(statement, params![name, recipe], |row| row.get(0)))?;
        let mut deleted = 0;
        // In parts, since the ledger waits while a transaction runs.
        for some in pages.chunks(PAGES_DELETED_AT_ONCE) {
            let statement = "DELETE FROM vectors WHERE tenant = ?1 AND page = ?2 AND recipe != ?3";
            let rows = Vec::from_iter(some.iter().map(|page| [name.value(), page.value(), recipe.value()]));
            deleted += self.stage(tenant, |sql| sql.run_each(statement, &rows))?;
        }
        Ok(deleted)
    }
}
