//! The store, as the place that the shard cache loads from.

use std::sync::Arc;

use scopewell_embedding::Model;
use scopewell_page::Page;
use scopewell_scope::ShardTicket;
use scopewell_search::{Head, LoadError, Part, ShardSource, ShardVectors, Wanted};
use scopewell_store::Store;
use tokio::task::block_in_place;

pub(crate) struct StoredShards {
    pub(crate) store: Arc<Store>,
    pub(crate) model: Option<Arc<Model>>,
}

impl ShardSource for StoredShards {
    fn heads(&self, wanted: &[ShardTicket<'_>]) -> Result<Vec<Head>, LoadError> {
        Ok(block_in_place(|| self.store.load_heads(wanted))?)
    }

    fn parts(&self, wanted: &[Wanted<'_>]) -> Result<Vec<Part>, LoadError> {
        Ok(block_in_place(|| self.store.load_parts(wanted))?)
    }

    fn pages(&self, wanted: &[Wanted<'_>]) -> Result<Vec<Page>, LoadError> {
        Ok(block_in_place(|| self.store.load_pages(wanted))?)
    }

    fn vectors(&self, wanted: &[ShardTicket<'_>]) -> Result<Vec<Option<ShardVectors>>, LoadError> {
        let Some(model) = &self.model else { return Ok(wanted.iter().map(|_| None).collect()) };
        block_in_place(|| wanted.iter().map(|&ticket| Ok(self.store.load_vectors(ticket, model)?)).collect())
    }
}
