//! Pages' images, stored once for each tenant.

use scopewell_page::{Image, Page};
use scopewell_scope::{Scope, Tenant};

use crate::database::{Connection, Param, params};
use crate::secret::digest;
use crate::{Store, StoreError};

/// On SQLite the ledger waits while a transaction runs.
const BYTES_AT_ONCE: usize = 4 << 20;

impl Store {
    /// The bytes of an image that a page in `scope` has.
    pub fn load_image(&self, scope: &Scope, image: &Image) -> Result<Vec<u8>, StoreError> {
        let statement = "SELECT bytes FROM images WHERE tenant = ?1 AND digest = ?2";
        let bytes = self.read(scope.tenant(), |sql| {
            sql.first(statement, params![scope.tenant().as_str(), &image.digest], |row| row.get::<Vec<u8>>(0))
        })?;
        if let Some(sound) = bytes.filter(|bytes| hex::encode(digest(bytes)) == image.digest) {
            return Ok(sound);
        }
        // A publish passes over a shard that is stored. This has the next one write its images again.
        let statement = "UPDATE shards SET is_damaged = 1 WHERE tenant = ?1 AND is_damaged = 0 AND id IN (
            SELECT shard FROM shard_pages JOIN page_images USING (tenant, page) WHERE tenant = ?1 AND image = ?2)";
        self.stage(scope.tenant(), |sql| sql.run(statement, params![scope.tenant().as_str(), &image.digest]))?;
        Err(StoreError::damaged(format!("the image {}", image.digest)))
    }

    pub(crate) fn stage_images(&self, tenant: &Tenant, images: &[&Image]) -> Result<(), StoreError> {
        let statement = "INSERT INTO images VALUES (?1, ?2, ?3)
            ON CONFLICT (tenant, digest) DO UPDATE SET bytes = ?3 WHERE images.bytes != ?3";
        let sized = images.iter().map(|image| (*image, image.bytes.len()));
        for batch in in_batches(sized) {
            let rows = batch.iter().map(|image| [tenant.as_str().value(), image.digest.value(), image.bytes.value()]);
            self.stage(tenant, |sql| sql.run_each(statement, &Vec::from_iter(rows)))?;
        }
        Ok(())
    }

    /// The caller holds the tenant's turn to publish, so none of them is being staged.
    pub(crate) fn delete_unused_images(&self, tenant: &Tenant) -> Result<(), StoreError> {
        let statement = "SELECT digest, CAST(length(bytes) AS BIGINT) AS size FROM images
            WHERE tenant = ?1 AND digest NOT IN (SELECT image FROM page_images WHERE tenant = ?1)";
        let unused: Vec<(String, usize)> = self.scan(tenant, |sql| {
            sql.all(statement, params![tenant.as_str()], |row| {
                Ok((row.get("digest")?, row.get::<u32>("size")? as usize))
            })
        })?;
        for batch in in_batches(unused.into_iter()) {
            let rows = Vec::from_iter(batch.iter().map(|digest| [tenant.as_str().value(), digest.value()]));
            self.stage(tenant, |sql| sql.run_each("DELETE FROM images WHERE tenant = ?1 AND digest = ?2", &rows))?;
        }
        Ok(())
    }
}

/// Divides items, each with its size, so that one transaction can take each part.
fn in_batches<T>(items: impl Iterator<Item = (T, usize)>) -> Vec<Vec<T>> {
    let (mut batches, mut bytes) = (Vec::<Vec<T>>::new(), 0);
    for (item, size) in items {
        bytes += size;
        match batches.last_mut() {
            Some(batch) if bytes <= BYTES_AT_ONCE => batch.push(item),
            _ => {
                batches.push(vec![item]);
                bytes = size;
            }
        }
    }
    batches
}

/// Notes which images each page has, by the page's digest.
pub(crate) fn attach(sql: &Connection, tenant: &str, pages: &[(&Page, [u8; 32])]) -> Result<(), StoreError> {
    let rows = pages.iter().flat_map(|(page, digest)| {
        page.images.iter().map(|image| [tenant.value(), digest.value(), image.digest.value()])
    });
    sql.run_each("INSERT INTO page_images VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING", &Vec::from_iter(rows)).map(drop)
}
