//! The revisions of MCP that are spoken.

use serde::{Deserialize, Serialize};

/// The revision of the modern era.
pub const MODERN: &str = "2026-07-28";
/// The newest revision of the older era.
pub const LEGACY: &str = "2025-11-25";
/// Those that are spoken on every transport.
pub(crate) const REVISIONS: [&str; 4] =
    [MODERN, LEGACY, LegacyRevision::June2025.name(), LegacyRevision::March2025.name()];

pub(crate) const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
pub(crate) const CLIENT_INFO_KEY: &str = "io.modelcontextprotocol/clientInfo";
/// Where a modern request's `_meta` says what its client can do.
pub const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";
/// Where it says which log lines its client wants.
pub const LOG_LEVEL_KEY: &str = "io.modelcontextprotocol/logLevel";

/// Revisions that begin a conversation in the same way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Era {
    /// Names its revision in every request.
    Modern,
    /// Begins with `initialize`.
    Legacy,
}

/// A revision of the older era, the earliest first. A session stores it as JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum LegacyRevision {
    November2024,
    March2025,
    June2025,
    November2025,
}

/// What a message came by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Transport {
    #[default]
    Http,
    Stdio,
}

impl LegacyRevision {
    /// Its name on the wire.
    pub const fn name(self) -> &'static str {
        match self {
            Self::November2024 => "2024-11-05",
            Self::March2025 => "2025-03-26",
            Self::June2025 => "2025-06-18",
            Self::November2025 => LEGACY,
        }
    }

    /// The one of this name, if it is spoken there. The earliest has another HTTP transport, which is not served.
    pub(crate) fn named(name: &str, transport: Transport) -> Option<Self> {
        let all = [Self::November2024, Self::March2025, Self::June2025, Self::November2025];
        let found = all.into_iter().find(|revision| revision.name() == name)?;
        (found != Self::November2024 || transport == Transport::Stdio).then_some(found)
    }

    /// Whether its clients may send several messages as one array.
    pub fn has_batches(self) -> bool {
        self < Self::June2025
    }

    /// Whether its clients know `structuredContent`, and content that is a link to a resource.
    pub fn has_structure_and_links(self) -> bool {
        self >= Self::June2025
    }

    /// Whether its clients know content that is audio.
    pub fn has_audio(self) -> bool {
        self >= Self::March2025
    }
}
