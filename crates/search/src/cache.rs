//! The pieces of shards that are in memory, and the one way to load more. A shard never changes, so nothing here can
//! be stale: access is decided before it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use quick_cache::sync::{Cache, DefaultLifecycle};
use quick_cache::{OptionsBuilder, Weighter};
use rustc_hash::FxBuildHasher;
use scopewell_page::Page;
use scopewell_scope::{Library, Scope, ShardId, ShardTicket, Tenant};

use crate::index::{Head, Part};
use crate::meaning::ShardVectors;

/// For its key, and for the cache's own records.
const BYTES_AROUND_A_PIECE: usize = 192;
/// A cache that has to replace half of itself within this time is too small.
const TURNOVER_TIME: Duration = Duration::from_mins(10);

/// Why a piece of a shard could not be loaded.
pub type LoadError = Box<dyn std::error::Error + Send + Sync>;

/// Where shards are stored. Each method gives one piece for each that is wanted, in their order.
pub trait ShardSource: Send + Sync {
    fn heads(&self, wanted: &[ShardTicket<'_>]) -> Result<Vec<Head>, LoadError>;
    fn parts(&self, wanted: &[Wanted<'_>]) -> Result<Vec<Part>, LoadError>;
    fn pages(&self, wanted: &[Wanted<'_>]) -> Result<Vec<Page>, LoadError>;
    /// Nothing for a shard that is not embedded yet.
    fn vectors(&self, wanted: &[ShardTicket<'_>]) -> Result<Vec<Option<ShardVectors>>, LoadError>;
}

/// A part or a page of an open shard, by its number there.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub ticket: ShardTicket<'a>,
    pub head: &'a Head,
    pub number: u32,
}

/// Keeps what is used most, up to a number of bytes.
pub struct ShardCache {
    pieces: Cache<Key, Piece, Scale, FxBuildHasher>,
    source: Box<dyn ShardSource>,
    /// Since when, and how many bytes have had to push others out.
    turnover: Mutex<(Instant, u64)>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    tenant: Tenant,
    shard: ShardId,
    place: Place,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    Head,
    Part(u32),
    Page(u32),
    Vectors,
}

#[derive(Clone)]
enum Piece {
    Head(Arc<Head>),
    Part(Part),
    Page(Arc<Page>),
    Vectors(Arc<ShardVectors>),
}

#[derive(Clone, Copy)]
struct Scale {
    heaviest: u64,
}

impl ShardCache {
    pub fn new(max_bytes: u64, source: impl ShardSource + 'static) -> Arc<Self> {
        // One that is larger than the cache is kept too, rather than loaded for each request.
        let scale = Scale { heaviest: (max_bytes / 2).max(1) };
        // A divided cache could not hold a large page in any of its divisions.
        let pieces = match OptionsBuilder::new().shards(1).weight_capacity(max_bytes).build() {
            Ok(options) => Cache::with_options(options, scale, FxBuildHasher, DefaultLifecycle::default()),
            Err(_) => Cache::with(1, max_bytes, scale, FxBuildHasher, DefaultLifecycle::default()),
        };
        Arc::new(Self { pieces, source: Box::new(source), turnover: Mutex::new((Instant::now(), 0)) })
    }

    /// Alongside the scope's tickets.
    pub(crate) fn heads(&self, scope: &Scope) -> Result<Vec<Arc<Head>>, LoadError> {
        self.fetch(
            &Vec::from_iter(scope.tickets()),
            |ticket| Key::of(ticket, Place::Head),
            |missing| Ok(self.source.heads(missing)?.into_iter().map(Arc::new).map(Piece::Head).collect()),
            |piece| if let Piece::Head(head) = piece { Some(head) } else { None },
        )
    }

    pub(crate) fn parts(&self, wanted: &[Wanted<'_>]) -> Result<Vec<Part>, LoadError> {
        let parts = self.fetch(
            wanted,
            |wanted| Key::of(wanted.ticket, Place::Part(wanted.number)),
            |missing| Ok(self.source.parts(missing)?.into_iter().map(Piece::Part).collect()),
            |piece| if let Piece::Part(part) = piece { Some(part) } else { None },
        )?;
        Part::fetch_ahead(&parts);
        Ok(parts)
    }

    pub(crate) fn pages(&self, wanted: &[Wanted<'_>]) -> Result<Vec<Arc<Page>>, LoadError> {
        self.fetch(
            wanted,
            |wanted| Key::of(wanted.ticket, Place::Page(wanted.number)),
            |missing| Ok(self.source.pages(missing)?.into_iter().map(Arc::new).map(Piece::Page).collect()),
            |piece| if let Piece::Page(page) = piece { Some(page) } else { None },
        )
    }

    /// Nothing unless every one of the shards is embedded.
    pub(crate) fn vectors(&self, wanted: &[ShardTicket<'_>]) -> Result<Option<Vec<Arc<ShardVectors>>>, LoadError> {
        let mut all = Vec::with_capacity(wanted.len());
        for &ticket in wanted {
            let key = Key::of(ticket, Place::Vectors);
            if let Some(Piece::Vectors(vectors)) = self.pieces.get(&key) {
                all.push(vectors);
                continue;
            }
            let Some(vectors) = self.source.vectors(&[ticket])?.pop().flatten().map(Arc::new) else { return Ok(None) };
            self.keep(key, Piece::Vectors(Arc::clone(&vectors)));
            all.push(vectors);
        }
        Ok(Some(all))
    }

    /// Drops those of a tenant's shards that `library` no longer has. They would stay until the cache was full.
    pub fn keep_only(&self, tenant: &Tenant, library: &Library) {
        let used = library.shards();
        self.pieces.retain(|key, _| key.tenant != *tenant || used.contains(&key.shard));
    }

    /// All that is missing is loaded at once.
    fn fetch<W: Copy, T>(
        &self,
        wanted: &[W],
        key_of: impl Fn(W) -> Key,
        load: impl FnOnce(&[W]) -> Result<Vec<Piece>, LoadError>,
        unwrap: fn(Piece) -> Option<T>,
    ) -> Result<Vec<T>, LoadError> {
        let mut pieces = Vec::from_iter(wanted.iter().map(|&wanted| self.pieces.get(&key_of(wanted))));
        let missing = wanted.iter().zip(&pieces).filter(|(_, piece)| piece.is_none());
        let missing = Vec::from_iter(missing.map(|(wanted, _)| *wanted));
        if !missing.is_empty() {
            let loaded = missing.iter().zip(load(&missing)?);
            for (gap, (&wanted, piece)) in pieces.iter_mut().filter(|piece| piece.is_none()).zip(loaded) {
                self.keep(key_of(wanted), piece.clone());
                *gap = Some(piece);
            }
        }
        let found: Option<_> = pieces.into_iter().map(|piece| piece.and_then(unwrap)).collect();
        Ok(found.ok_or("a piece of a shard was not loaded")?)
    }

    fn keep(&self, key: Key, piece: Piece) {
        let (bytes, capacity) = (piece.bytes_in_memory(), self.pieces.capacity());
        if self.pieces.weight() + bytes > capacity {
            let mut turnover = self.turnover.lock();
            if turnover.0.elapsed() > TURNOVER_TIME {
                *turnover = (Instant::now(), 0);
            }
            if turnover.1 <= capacity / 2 && turnover.1 + bytes > capacity / 2 {
                tracing::warn!(
                    "the {} MiB cache is smaller than the pages and indexes in use, so requests wait for the \
                     database; raise `cache_mib` under [server]",
                    capacity >> 20
                );
            }
            turnover.1 += bytes;
        }
        self.pieces.insert(key, piece);
    }
}

impl Key {
    fn of(ticket: ShardTicket<'_>, place: Place) -> Self {
        Self { tenant: ticket.tenant().clone(), shard: ticket.shard(), place }
    }
}

impl Piece {
    /// With what the allocator was measured to hold besides: more for many small strings than for one block.
    fn bytes_in_memory(&self) -> u64 {
        let bytes = match self {
            Self::Head(head) => head.bytes_in_memory() * 3 / 2,
            Self::Part(part) => part.bytes_in_memory() * 5 / 4,
            Self::Page(page) => bytes_of_page(page) * 3 / 2,
            Self::Vectors(vectors) => vectors.bytes_in_memory(),
        };
        (bytes + BYTES_AROUND_A_PIECE) as u64
    }
}

fn bytes_of_page(page: &Page) -> usize {
    let headings =
        page.headings.iter().map(|heading| size_of_val(heading) + heading.title.len() + heading.anchor.len());
    let origin = page.origin.iter().flat_map(|origin| origin.paths());
    let listed = page.keywords.iter().chain(origin).map(|text| size_of_val(text) + text.len());
    let optional = [&page.description, &page.url].into_iter().flatten().map(String::len).chain(listed);
    size_of_val(page)
        + page.path.as_str().len()
        + page.title.len()
        + page.text.len()
        + size_of_val(page.pdf_pages.as_slice())
        + headings.chain(optional).sum::<usize>()
}

impl Weighter<Key, Piece> for Scale {
    fn weight(&self, _: &Key, piece: &Piece) -> u64 {
        piece.bytes_in_memory().min(self.heaviest)
    }
}

#[cfg(test)]
pub(crate) mod tests;
