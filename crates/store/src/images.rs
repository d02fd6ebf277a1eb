//! Pages' images, stored once for each tenant.

use scopewell_ingest::{Image, Page};
use scopewell_scope::Scope;

use crate::database::{Connection, params};
use crate::secret::digest;
use crate::{Store, StoreError};

impl Store {
    /// The bytes of an image that a page in `scope` has.
    pub fn load_image(&self, scope: &Scope, image: &Image) -> Result<Vec<u8>, StoreError> {
        let statement = "SELECT bytes FROM images WHERE tenant = ?1 AND digest = ?2";
        let bytes = self.read(scope.tenant(), |sql| {
            sql.first(statement, params![scope.tenant().as_str(), &image.digest], |row| row.get::<Vec<u8>>(0))
        })?;
        bytes
            .filter(|bytes| hex::encode(digest(bytes)) == image.digest)
            .ok_or_else(|| StoreError::damaged(format!("the image {}", image.digest)))
    }
}

pub(crate) fn add(sql: &Connection, tenant: &str, page: &Page, page_digest: &[u8; 32]) -> Result<(), StoreError> {
    page.images.iter().try_for_each(|Image { digest, bytes, .. }| {
        sql.run("INSERT INTO images VALUES (?1, ?2, ?3) ON CONFLICT (tenant, digest) DO UPDATE SET bytes = ?3 WHERE images.bytes != ?3", params![tenant, digest, &**bytes])?;
        sql.run(
            "INSERT INTO page_images VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING",
            params![tenant, page_digest, digest],
        )
        .map(drop)
    })
}

pub(crate) fn delete_unused(sql: &Connection, tenant: &str) -> Result<(), StoreError> {
    let statement =
        "DELETE FROM images WHERE tenant = ?1 AND digest NOT IN (SELECT image FROM page_images WHERE tenant = ?1)";
    sql.run(statement, params![tenant]).map(drop)
}
