//! Shards in memory, and the one way to open them.

use std::sync::Arc;

use moka::policy::EvictionPolicy;
use moka::sync::Cache;
use scopewell_page::Page;
use scopewell_scope::{Library, PagePath, Scope, ShardId, ShardTicket, Tenant};

use crate::Index;

/// Pages that share a language and an audience, in order of path, with their index.
pub struct Shard {
    pub(crate) pages: Vec<Page>,
    pub(crate) index: Index,
}

impl Shard {
    /// Builds the index again if the stored one is missing or does not fit the pages.
    pub fn new(ticket: ShardTicket<'_>, pages: Vec<Page>, stored: Option<Index>) -> Self {
        let stored = stored.filter(|index| index.pages.len() == pages.len());
        Self { index: stored.unwrap_or_else(|| Index::build(ticket.language(), &pages)).unpacked(), pages }
    }

    fn bytes_in_memory(&self) -> usize {
        let page_bytes = |page: &Page| {
            let headings =
                page.headings.iter().map(|heading| size_of_val(heading) + heading.title.len() + heading.anchor.len());
            let optional = [&page.description, &page.url].into_iter().flatten().map(String::len);
            size_of_val(page)
                + page.path.as_str().len()
                + page.title.len()
                + page.text.len()
                + headings.chain(optional).sum::<usize>()
        };
        // The allocator was measured to hold about two fifths more than is asked of it.
        (self.pages.iter().map(page_bytes).sum::<usize>() + self.index.bytes_in_memory()) * 3 / 2
    }
}

/// Recently used shards. A shard never changes, so nothing here can be stale: access is decided before it.
pub struct ShardCache(Cache<(Tenant, ShardId), Arc<Shard>>);

impl ShardCache {
    pub fn new(max_bytes: u64) -> Self {
        // One that is larger than the cache is kept alone, rather than loaded for each request.
        let weigh = move |_: &_, shard: &Arc<Shard>| {
            u32::try_from((shard.bytes_in_memory() as u64).min(max_bytes)).unwrap_or(u32::MAX)
        };
        Self(Cache::builder().max_capacity(max_bytes).weigher(weigh).eviction_policy(EvictionPolicy::lru()).build())
    }

    /// Opens a scope's shards. `load` runs once for a missing shard, however many requests wait for it.
    pub fn open<E: Send + Sync + 'static>(
        &self,
        scope: Scope,
        load: impl Fn(ShardTicket<'_>) -> Result<Shard, E>,
    ) -> Result<OpenScope, Arc<E>> {
        let open = |ticket| {
            // Left to itself, the cache would evict only after dozens of loads.
            self.0.try_get_with(key(ticket), || load(ticket).map(Arc::new)).inspect(|_| self.0.run_pending_tasks())
        };
        let shards = scope.tickets().map(open).collect::<Result<_, _>>()?;
        Ok(OpenScope { scope, shards })
    }

    /// Drops those of a tenant's shards that `library` no longer has. They would stay until the cache was full.
    pub fn keep_only(&self, tenant: &Tenant, library: &Library) {
        let used = library.shards();
        let unused = self.0.iter().filter(|(key, _)| key.0 == *tenant && !used.contains(&key.1));
        unused.for_each(|(key, _)| self.0.invalidate(&*key));
        self.0.run_pending_tasks();
    }

    /// Opens a scope if that needs no loading, and otherwise gives it back.
    pub fn open_warm(&self, scope: Scope) -> Result<OpenScope, Box<Scope>> {
        let shards = scope.tickets().map(|ticket| self.0.get(&key(ticket))).collect();
        match shards {
            Some(shards) => Ok(OpenScope { scope, shards }),
            None => Err(Box::new(scope)),
        }
    }
}

fn key(ticket: ShardTicket<'_>) -> (Tenant, ShardId) {
    (ticket.tenant().clone(), ticket.shard())
}

/// All the pages of one scope, and no others.
pub struct OpenScope {
    scope: Scope,
    pub(crate) shards: Vec<Arc<Shard>>,
}

impl OpenScope {
    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    pub fn page(&self, path: &PagePath) -> Option<&Page> {
        self.shards
            .iter()
            .find_map(|shard| shard.pages.get(shard.pages.binary_search_by(|page| page.path.cmp(path)).ok()?))
    }

    /// Up to `count` pages whose paths begin with `prefix` and follow `after`, in order of path.
    pub fn pages(&self, prefix: &str, after: Option<&str>, count: usize) -> Vec<&Page> {
        let is_before =
            |page: &Page| page.path.as_str() < prefix || after.is_some_and(|after| page.path.as_str() <= after);
        let rests = self.shards.iter().map(|shard| shard.pages.split_at(shard.pages.partition_point(is_before)).1);
        let mut pages: Vec<&Page> = rests
            .flat_map(|rest| rest.iter().take(count).take_while(|page| page.path.as_str().starts_with(prefix)))
            .collect();
        pages.sort_by(|a, b| a.path.cmp(&b.path));
        pages.truncate(count);
        pages
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use scopewell_scope::{
        AccessState, Audience, Credential, Deployment, DeploymentId, Grant, Language, Placement, Purpose, Selector,
        Shelf, Tool, Version,
    };

    use super::*;

    #[expect(clippy::disallowed_methods, reason = "these tests have no store and no gate")]
    pub(crate) fn anonymous_grant(library: Library) -> Grant {
        let state = AccessState::new(Tenant::default(), None, library, Vec::new(), Vec::new(), [].into());
        state.grant(Credential::Anonymous, Purpose::Serve, &Default::default(), Default::default()).unwrap()
    }

    fn library_of(shard: u8) -> Library {
        let placement = Placement { audience: Audience::Public, shard: ShardId([shard; 32]) };
        let deployment =
            Deployment { id: DeploymentId("d".into()), languages: [(Language::english(), vec![placement])].into() };
        let shelf = Shelf { deployments: [(Version::latest(), deployment)].into(), ..Shelf::default() };
        Library::new([("p".parse().unwrap(), shelf)].into())
    }

    #[test]
    fn a_shard_leaves_the_cache_once_its_own_tenant_no_longer_has_it() {
        let cache = ShardCache::new(1 << 20);
        let library = library_of(1);
        let grant = anonymous_grant(library.clone());
        let access = grant.authorize(Tool::SearchPages).unwrap();
        let scope = || access.select(&Selector::default(), None).unwrap().remove(0).scope;
        cache.open(scope(), |ticket| Ok::<_, ()>(Shard::new(ticket, Vec::new(), None))).unwrap();
        cache.keep_only(&Tenant::default(), &library);
        cache.keep_only(&"other".parse().unwrap(), &library_of(2));
        assert!(cache.open_warm(scope()).is_ok());
        cache.keep_only(&Tenant::default(), &library_of(2));
        assert!(cache.open_warm(scope()).is_err());
    }
}
