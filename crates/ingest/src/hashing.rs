//! The hashes under which a reading is remembered.

use std::hash::Hash;
use std::sync::LazyLock;
use std::time::SystemTime;

use xxhash_rust::xxh3::Xxh3Default;

/// Another build may write a page differently, whatever its version number.
pub(crate) static PROGRAM: LazyLock<Option<(u64, SystemTime)>> = LazyLock::new(|| {
    let file = std::env::current_exe().ok()?.metadata().ok()?;
    Some((file.len(), file.modified().ok()?))
});

pub(crate) fn hash_of(value: impl Hash) -> u128 {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.digest128()
}
