use std::sync::atomic::{AtomicUsize, Ordering};

use scopewell_scope::{
    AccessState, Audience, Credential, Deployment, DeploymentId, Language, Placement, Purpose, Selector, Shelf, Tool,
    Version,
};

use super::*;
use crate::{Index, OpenScope, Question, search};

/// The shards of one scope, which count the pieces that are loaded from them.
#[derive(Clone)]
pub(crate) struct Shelved {
    library: Library,
    shards: Arc<Vec<(Vec<Page>, Index)>>,
    loaded: Arc<AtomicUsize>,
}

impl Shelved {
    /// Deals `texts` out among `count` shards, as the pages `_000`, `_001`, …
    pub(crate) fn new(language: &str, texts: &[&str], count: usize) -> Self {
        let language: Language = language.parse().unwrap();
        let mut shards = Vec::new();
        for shard in 0..count {
            let dealt = texts.iter().enumerate().skip(shard).step_by(count);
            let pages = Vec::from_iter(dealt.map(|(number, text)| {
                Page::new(format!("_{number:03}").parse().unwrap(), String::new(), (*text).to_owned())
            }));
            let index = Index::build(&language, pages.iter().map(|page| (page, [0; 32])));
            shards.push((pages, index));
        }
        let placements =
            (0..count).map(|number| Placement { audience: Audience::Public, shard: ShardId([number as u8; 32]) });
        let deployment = Deployment {
            id: DeploymentId("d".into()),
            languages: [(language, placements.collect())].into(),
            ranks: [].into(),
        };
        let shelf = Shelf { deployments: [(Version::latest(), deployment)].into(), ..Shelf::default() };
        let library = Library::new([("p".parse().unwrap(), shelf)].into());
        Self { library, shards: Arc::new(shards), loaded: Arc::default() }
    }

    pub(crate) fn cache(&self, max_bytes: u64) -> Arc<ShardCache> {
        ShardCache::new(max_bytes, self.clone())
    }

    #[expect(clippy::disallowed_methods, reason = "these tests have no store and no gate")]
    pub(crate) fn scope(&self) -> Scope {
        let state = AccessState::new(Tenant::default(), None, self.library.clone(), Vec::new(), Vec::new(), [].into());
        let grant =
            state.grant(Credential::Anonymous, Purpose::Serve, &Default::default(), Default::default()).unwrap();
        grant.authorize(Tool::SearchPages).unwrap().select(&Selector::default(), None).unwrap().remove(0).scope
    }

    fn load(&self, ticket: ShardTicket<'_>) -> &(Vec<Page>, Index) {
        self.loaded.fetch_add(1, Ordering::Relaxed);
        &self.shards[usize::from(ticket.shard().0[0])]
    }

    fn take_loaded(&self) -> usize {
        self.loaded.swap(0, Ordering::Relaxed)
    }
}

impl ShardSource for Shelved {
    fn heads(&self, wanted: &[ShardTicket<'_>]) -> Result<Vec<Head>, LoadError> {
        Ok(wanted.iter().map(|&ticket| Head::from_bytes(&self.load(ticket).1.head.to_bytes()).unwrap()).collect())
    }

    fn parts(&self, wanted: &[Wanted<'_>]) -> Result<Vec<Part>, LoadError> {
        let load = |&Wanted { ticket, head, number }| head.part(number, &self.load(ticket).1.parts[number as usize]);
        Ok(wanted.iter().map(|wanted| load(wanted).unwrap()).collect())
    }

    fn pages(&self, wanted: &[Wanted<'_>]) -> Result<Vec<Page>, LoadError> {
        Ok(wanted.iter().map(|wanted| self.load(wanted.ticket).0[wanted.number as usize].clone()).collect())
    }

    fn vectors(&self, wanted: &[ShardTicket<'_>]) -> Result<Vec<Option<ShardVectors>>, LoadError> {
        Ok(wanted.iter().map(|_| None).collect())
    }
}

fn many_pages() -> Shelved {
    let texts =
        Vec::from_iter((0..600).map(|page| String::from_iter((0..40).map(|word| format!("w{} ", page * word)))));
    Shelved::new("en", &Vec::from_iter(texts.iter().map(String::as_str)), 2)
}

fn paths_found(shelved: &Shelved, cache: &Arc<ShardCache>, query: &str) -> Vec<String> {
    let scopes = [OpenScope::new(shelved.scope(), cache).unwrap()];
    search(&scopes, Question { text: query, meaning: None }, 5)
        .unwrap()
        .iter()
        .map(|hit| hit.page.path.to_string())
        .collect()
}

#[test]
fn a_shard_leaves_the_cache_once_its_own_tenant_no_longer_has_it() {
    let shelved = Shelved::new("en", &["text"], 1);
    let cache = shelved.cache(1 << 20);
    let loaded_to_open = || OpenScope::new(shelved.scope(), &cache).map(|_| shelved.take_loaded()).unwrap();
    assert_eq!(loaded_to_open(), 1);
    cache.keep_only(&Tenant::default(), &shelved.library);
    cache.keep_only(&"other".parse().unwrap(), &Library::default());
    assert_eq!(loaded_to_open(), 0);
    cache.keep_only(&Tenant::default(), &Library::default());
    assert_eq!(loaded_to_open(), 1);
}

#[test]
fn a_search_loads_only_what_it_reads_and_only_once() {
    let shelved = many_pages();
    let cache = shelved.cache(64 << 20);
    assert_eq!(paths_found(&shelved, &cache, "w599"), ["_599"]);
    // Of each shard its head, its grams and one block, and then the page with its index.
    assert_eq!(shelved.take_loaded(), 8);
    assert_eq!(paths_found(&shelved, &cache, "w599"), ["_599"]);
    assert_eq!(shelved.take_loaded(), 0);
}

#[test]
fn a_cache_of_any_size_gives_the_same_hits_and_keeps_to_its_size() {
    let shelved = many_pages();
    let roomy = shelved.cache(64 << 20);
    for max_bytes in [0, 1 << 10, 1 << 16, 1 << 18] {
        let small = shelved.cache(max_bytes);
        for query in (1..30).map(|number| format!("w{number} w{}", number * 12)) {
            let expected = paths_found(&shelved, &roomy, &query);
            assert_eq!((expected.len(), paths_found(&shelved, &small, &query)), (5, expected));
            assert!(small.pieces.weight() <= max_bytes);
        }
    }
}
