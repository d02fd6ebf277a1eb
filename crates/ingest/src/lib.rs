//! Turns a documentation tree into pages and warnings. It reads the tree, and runs nothing from it.

mod date;
mod dialect;
mod document;
mod files;
mod format;
mod front_matter;
mod include;
mod injection;
mod invisible;
mod language;
mod layout;
mod markdown;
mod page;
mod parcel;
mod parity;
mod paths;
mod progress;
mod reader;
mod remote;
mod render;
mod report;
mod restriction;
mod rules;
mod scanning;
mod settings;
mod site;
mod tag;
mod tree;
mod urgency;
mod writer;

pub use date::Period;
pub use injection::{lines_addressing_an_agent, plainly_spelt};
pub use invisible::{remove_invisible, reveal};
pub use language::guess_language;
pub use layout::Generator;
pub use markdown::end_of_piece;
pub use page::{Heading, IMAGE_SEPARATOR, Image, Page};
pub use parcel::Parcel;
pub use parity::{Likeness, Parity, ParityEntry};
pub use progress::Progress;
pub use remote::{Download, Remote};
pub use report::{IngestError, Warning, WarningKind};
pub use rules::{RuleReach, RuleRecord};
pub use site::{Edition, Found, Options, Site, read_site};
pub use tree::is_ignored;
pub use urgency::Urgency;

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
