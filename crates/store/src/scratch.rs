//! A schema in PostgreSQL for a disposable installation, beside the real one.

use crate::database::{Reach, SCRATCH_SCHEMA};
use crate::{Store, StoreError, random_id};

/// It is dropped with all that it holds.
pub struct ScratchSchema<'a> {
    store: &'a Store,
    name: String,
}

impl Store {
    pub fn scratch_schema(&self) -> Result<ScratchSchema<'_>, StoreError> {
        let name = random_id("scopewell_scratch")?;
        self.stage(Reach::Everyone, |sql| sql.script(&format!("CREATE SCHEMA {name}")))?;
        Ok(ScratchSchema { store: self, name })
    }
}

impl ScratchSchema<'_> {
    /// The URL of the same database, in which only this schema is seen.
    pub fn url_from(&self, url: &str) -> String {
        format!("{url}{}{SCRATCH_SCHEMA}={}", if url.contains('?') { '&' } else { '?' }, self.name)
    }
}

impl Drop for ScratchSchema<'_> {
    fn drop(&mut self) {
        let _ = self.store.stage(Reach::Everyone, |sql| sql.script(&format!("DROP SCHEMA {} CASCADE", self.name)));
    }
}
