//! Pages become shards; a scope and a query become hits.
//!
//! A score is computed from one page and from statistics summed over the open shards. It therefore does not
//! depend on any other shard, nor on how the reader's pages happen to be divided among theirs.

mod address;
mod analysis;
mod blocks;
mod bm25;
mod cache;
mod clues;
mod described;
mod excerpt;
mod hit;
mod index;
mod meaning;
mod open_scope;
mod passage;
mod query;
mod rank;
mod shards;
mod snippet;
mod statistics;

pub use address::AddressKind;
pub use cache::{LoadError, ShardCache, ShardSource, Wanted};
pub use described::best_described;
pub use excerpt::Span;
pub use hit::Hit;
pub use index::{Head, INDEX_FORMAT, Index, PageEntry, Part};
pub use meaning::{Meaning, PASSAGE_FORMAT, ShardVectors, Vector, texts_to_embed};
pub use open_scope::OpenScope;
pub use passage::PassageRoom;
pub use query::unknown_words;
pub use rank::{Question, search};
