//! Pages become shards; a scope and a query become hits.
//!
//! A score is computed from one page and from statistics summed over the open shards. It therefore does not
//! depend on any other shard, nor on how the reader's pages happen to be divided among theirs.

mod analysis;
mod bm25;
mod index;
mod postings;
mod query;
mod rank;
mod shard;
mod snippet;
mod statistics;

pub use index::{INDEX_FORMAT, Index};
pub use query::unknown_words;
pub use rank::{Hit, search};
pub use shard::{OpenScope, Shard, ShardCache};
