//! Turns a documentation tree into pages and warnings. It reads the tree, and runs nothing from it.

mod date;
mod dialect;
mod document;
mod files;
mod finding;
mod format;
mod front_matter;
mod generator;
mod generators;
mod glob;
mod include;
mod injection;
mod invisible;
mod language;
mod layout;
mod limits;
mod markdown;
mod options;
mod page;
mod parcel;
mod parity;
mod paths;
mod placing;
mod progress;
mod reader;
mod reading;
mod remote;
mod render;
mod report;
mod restriction;
mod rules;
mod scanning;
mod script;
mod settings;
mod site;
mod tag;
mod tree;
mod unknowns;
mod urgency;
mod writer;

pub use date::Period;
pub use generator::Generator;
pub use injection::{lines_addressing_an_agent, plainly_spelt};
pub use invisible::{remove_invisible, reveal};
pub use language::guess_language;
pub use markdown::{Heading, end_of_piece};
pub use options::Options;
pub use page::{IMAGE_SEPARATOR, Image, Page};
pub use parcel::Parcel;
pub use parity::{Likeness, Parity, ParityEntry};
pub use progress::Progress;
pub use reading::read_site;
pub use remote::{Download, Remote};
pub use report::{IngestError, Warning, WarningKind};
pub use rules::{RuleReach, RuleRecord};
pub use site::{Edition, Found, Site};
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
