//! A page, a site, and the text that a reader sees. This crate reads no source.

pub mod date;
mod derived;
mod generator;
pub mod injection;
pub mod invisible;
mod kept_page;
pub mod language;
mod likeness;
mod listing;
pub mod markdown;
mod named_source;
mod origin;
mod page;
mod parity;
pub mod paths;
mod progress;
mod rule_record;
mod site;
mod text_index;
mod unfetched;
mod unusual;
mod urgency;
mod warning;

pub use generator::Generator;
pub use kept_page::KeptPage;
pub use likeness::Likeness;
pub use listing::{Child, Listing, Naming, Section, is_index};
pub use named_source::{NamedSource, is_commit};
pub use origin::Origin;
pub use page::{IMAGE_SEPARATOR, Image, MAX_DESCRIPTION_CHARS, MAX_KEYWORD_CHARS, MAX_KEYWORDS, Page, PdfPage};
pub use parity::{Parity, ParityEntry};
pub use progress::Progress;
pub use rule_record::{GROUP_PLACEHOLDER, RuleReach, RuleRecord};
pub use site::{Edition, Found, Site};
pub use text_index::TextIndex;
pub use unfetched::Unfetched;
pub use urgency::Urgency;
pub use warning::{Warning, WarningKind};

/// Declares regular expressions that are compiled at their first use.
#[macro_export]
macro_rules! patterns {
    ($($(#[$doc:meta])* $name:ident = $source:expr;)+) => {
        $($(#[$doc])* static $name: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| $crate::compile($source));)+
    };
}

#[doc(hidden)]
#[expect(clippy::expect_used, reason = "every pattern is a literal, and the tests use it")]
pub fn compile(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("a valid pattern")
}
