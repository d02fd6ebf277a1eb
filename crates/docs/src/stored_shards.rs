//! The store, as the place that the shard cache loads from.

use std::sync::Arc;

use scopewell_page::Page;
use scopewell_scope::ShardTicket;
use scopewell_search::{Head, LoadError, Part, ShardSource, ShardVectors, Wanted};
use scopewell_store::Store;
use tokio::task::block_in_place;

pub(crate) struct StoredShards(pub(crate) Arc<Store>);

impl ShardSource for StoredShards {
    fn heads(&self, wanted: &[ShardTicket<'_>]) -> Result<Vec<Head>, LoadError> {
        Ok(block_in_place(|| self.0.load_heads(wanted))?)
    }

    fn parts(&self, wanted: &[Wanted<'_>]) -> Result<Vec<Part>, LoadError> {
        Ok(block_in_place(|| self.0.load_parts(wanted))?)
    }

    fn pages(&self, wanted: &[Wanted<'_>]) -> Result<Vec<Page>, LoadError> {
        Ok(block_in_place(|| self.0.load_pages(wanted))?)
    }

    fn vectors(&self, wanted: &[ShardTicket<'_>]) -> Result<Vec<Option<ShardVectors>>, LoadError> {
        Ok(wanted.iter().map(|_| None).collect())
    }
}
