//! One scope's pages, listed from their shards' heads and loaded as they are read.

use std::sync::Arc;

use scopewell_page::{Page, paths};
use scopewell_scope::{PagePath, Scope};

use crate::address::{AddressKind, page_path};
use crate::cache::{LoadError, ShardCache, Wanted};
use crate::index::{Head, PageEntry};

/// Pages with one address that are told apart, such as `a.html` and `a/index.html`.
const MAX_RIVALS: usize = 4;

/// All the pages of one scope, and no others.
pub struct OpenScope {
    scope: Scope,
    /// Alongside the scope's tickets.
    heads: Vec<Arc<Head>>,
    pub(crate) cache: Arc<ShardCache>,
    /// For each shard, whether each page is one that a search may find. Empty if they all are.
    pub(crate) untranslated: Vec<Vec<bool>>,
}

impl OpenScope {
    /// Opens a scope's shards, of which it loads only the heads.
    pub fn new(scope: Scope, cache: &Arc<ShardCache>) -> Result<Self, LoadError> {
        Ok(Self { heads: cache.heads(&scope)?, scope, cache: Arc::clone(cache), untranslated: Vec::new() })
    }

    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    /// This scope, in which a search finds only the pages that none of `preferred` has. Nothing if there are none.
    pub fn untranslated_in(mut self, preferred: &[Self]) -> Option<Self> {
        for head in &self.heads {
            let mut is_missing = vec![true; head.pages.len()];
            for other in preferred.iter().flat_map(|open| &open.heads) {
                head.mark_shared(other, &mut is_missing);
            }
            self.untranslated.push(is_missing);
        }
        self.untranslated.iter().any(|pages| pages.contains(&true)).then_some(self)
    }

    /// Whether all its pages have their vectors, which it loads.
    pub fn is_embedded(&self) -> Result<bool, LoadError> {
        Ok(self.cache.vectors(&Vec::from_iter(self.scope.tickets()))?.is_some())
    }

    /// Whether it has a page at `path`. It loads nothing.
    pub fn has(&self, path: &PagePath) -> bool {
        self.find(path).is_some()
    }

    /// The page at `path`, which is loaded if it is not in memory.
    pub fn page(&self, path: &PagePath) -> Result<Option<Arc<Page>>, LoadError> {
        Ok(self.cache.pages(self.find(path).as_slice())?.pop())
    }

    /// The page that has this address. It loads nothing.
    pub fn page_at(&self, kind: AddressKind, address: &str) -> Option<PagePath> {
        if kind == AddressKind::Path {
            return page_path(address).filter(|path| self.has(path));
        }
        let mut rivals = Vec::new();
        for key in kind.keys(address, self.scope.version()) {
            rivals
                .extend(self.heads.iter().flat_map(|head| head.pages_at(key).take(MAX_RIVALS)).map(|page| &page.path));
        }
        // The choice must not depend on how the reader's pages are divided among shards.
        rivals.sort();
        rivals.dedup();
        rivals.truncate(MAX_RIVALS);
        match (kind, address.split_once('?')) {
            // A query seldom tells pages apart.
            (AddressKind::Url, Some((url, _))) if rivals.is_empty() => return self.page_at(kind, url),
            (AddressKind::FileName, _) if rivals.len() > 1 => return None,
            _ => {}
        }
        let asked = paths::without_extension(address.rsplit('/').next().unwrap_or_default());
        let unlikeliness = |path: &&PagePath| {
            let name = paths::split(path.as_str()).1;
            (name != asked, !matches!(name, "index" | "_index"))
        };
        rivals.into_iter().min_by_key(unlikeliness).cloned()
    }

    /// Up to `count` pages whose paths begin with `prefix` and follow `after`, in order of path.
    pub fn pages(&self, prefix: &str, after: Option<&str>, count: usize) -> Vec<&PageEntry> {
        let is_before =
            |page: &PageEntry| page.path.as_str() < prefix || after.is_some_and(|after| page.path.as_str() <= after);
        let rests = self.heads.iter().map(|head| head.pages.split_at(head.pages.partition_point(is_before)).1);
        let mut pages: Vec<&PageEntry> = rests
            .flat_map(|rest| rest.iter().take(count).take_while(|page| page.path.as_str().starts_with(prefix)))
            .collect();
        pages.sort_by(|a, b| a.path.cmp(&b.path));
        pages.truncate(count);
        pages
    }

    /// Each shard, as its part or page 0.
    pub(crate) fn shards(&self) -> impl Iterator<Item = Wanted<'_>> {
        self.scope.tickets().zip(&self.heads).map(|(ticket, head)| Wanted { ticket, head, number: 0 })
    }

    fn find(&self, path: &PagePath) -> Option<Wanted<'_>> {
        self.shards().find_map(|shard| {
            let number = shard.head.pages.binary_search_by(|page| page.path.cmp(path)).ok()?;
            Some(Wanted { number: number as u32, ..shard })
        })
    }
}
