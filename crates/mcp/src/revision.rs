//! The revisions of MCP that are spoken.

/// The revision of the modern era.
pub const MODERN: &str = "2026-07-28";
/// The newest revision of the older era.
pub const LEGACY: &str = "2025-11-25";
pub(crate) const LEGACY_REVISIONS: [&str; 2] = [LEGACY, "2025-06-18"];
pub(crate) const REVISIONS: [&str; 3] = [MODERN, LEGACY, LEGACY_REVISIONS[1]];

pub(crate) const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
/// Where a modern request's `_meta` says what its client can do.
pub const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";
/// Where it says which log lines its client wants.
pub const LOG_LEVEL_KEY: &str = "io.modelcontextprotocol/logLevel";

/// Revisions that differ too little to be told apart anywhere but in their name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Era {
    /// Names its revision in every request.
    Modern,
    /// Begins with `initialize`.
    Legacy,
}
