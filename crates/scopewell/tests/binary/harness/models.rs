//! The real models that `scripts/install-tools` fetches.

use std::path::PathBuf;

pub(crate) const RECOMMENDED_MODEL: &str = "granite-embedding-107m-multilingual";
/// It knows only English, and opens in a fraction of the time.
pub(crate) const SMALL_MODEL: &str = "all-MiniLM-L6-v2";

/// It has each file under the path that the hub serves it at.
pub(crate) fn models_folder() -> PathBuf {
    let variable = |name| std::env::var_os(name).map(PathBuf::from);
    let cache = variable("XDG_CACHE_HOME").unwrap_or_else(|| variable("HOME").unwrap().join(".cache"));
    let folder = variable("SCOPEWELL_TOOLS").unwrap_or_else(|| cache.join("scopewell")).join("models");
    assert!(folder.join(".installed").exists(), "run scripts/install-tools");
    folder
}

pub(crate) fn model_folder(name: &str) -> PathBuf {
    models_folder().join(name)
}
