//! Turns a documentation tree into pages and warnings. It reads the tree, and runs nothing from it.

mod front_matter;
mod language;
mod layout;
mod markdown;
mod page;
mod restriction;
mod site;
mod tree;

pub use language::guess_language;
pub use markdown::end_of_piece;
pub use page::{Heading, Page};
pub use site::{Edition, IngestError, Options, Site, Warning, read_site};
pub use tree::is_ignored;

/// Declares regular expressions that are compiled at their first use.
macro_rules! patterns {
    ($($(#[$doc:meta])* $name:ident = $source:expr;)+) => {
        $($(#[$doc])* static $name: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| $crate::compile($source));)+
    };
}
pub(crate) use patterns;

#[expect(clippy::expect_used, reason = "every pattern is a literal, and the tests use it")]
fn compile(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("a valid pattern")
}
