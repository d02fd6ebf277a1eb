//! The rules for a guarded server, and the decision about each request to it. It does no I/O.

mod arguments;
mod completion;
mod content;
mod decision;
mod lint;
mod pinned;
mod questions;
mod rule;
mod schema;
mod uri;

pub use content::clean;
pub use decision::{Judge, Permit, Principal, Refusal};
pub use lint::dead_rules;
pub use pinned::Pinned;
pub use questions::{Question, QuestionRules, Sampling};
pub use rule::Rule;
pub use uri::normalise;
