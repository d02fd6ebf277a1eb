//! The rules for a guarded server, and the decision about each request to it. It does no I/O.

mod arguments;
mod completion;
mod content;
mod decision;
mod lint;
mod permit;
mod pinned;
mod principal;
mod questions;
mod rule;
mod schema;
mod uri;

pub use content::{clean, clean_json};
pub use decision::{Judge, Refusal};
pub use lint::dead_rules;
pub use permit::Permit;
pub use pinned::Pinned;
pub use principal::Principal;
pub use questions::{Question, QuestionRules, Sampling};
pub use rule::Rule;
pub use uri::normalise;
