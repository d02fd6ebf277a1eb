//! The rules for a guarded server, and the decision about each request to it. It does no I/O.

mod argument_paths;
mod arguments;
mod completion;
mod confinement;
mod content;
mod credentials;
mod decision;
mod denial;
mod exposure;
mod input_schema;
mod lint;
mod logged;
mod paths;
mod permit;
mod pinned;
mod principal;
mod questions;
mod resolver;
mod rule;
mod schema;
mod uri;

pub use content::{clean, clean_json};
pub use credentials::{Scrubber, Treatment};
pub use decision::{Judge, Refusal};
pub use denial::Denial;
pub use exposure::Exposure;
pub use lint::{dead_denials, dead_rules, schema_warnings};
pub use paths::for_holder;
pub use permit::Permit;
pub use pinned::Pinned;
pub use principal::Principal;
pub use questions::{Question, QuestionRules, Sampling};
pub use resolver::{Entry, Files};
pub use rule::{Confirmation, Rule};
pub use uri::normalise;
