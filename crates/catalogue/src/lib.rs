//! All that an MCP server shows a model: captured, pinned, compared and reviewed. It calls no tool.

mod accepted;
mod argument;
mod capture;
mod catalogue;
mod comparison;
mod configuration;
mod diff;
mod file;
mod given_secrets;
mod lock;
mod package;
mod pattern;
mod review;
mod schema;
mod secrets;
mod source;
mod template;
mod text;
mod wrapping;

pub use accepted::AcceptedRisk;
pub use argument::{Argument, ArgumentKind};
pub use capture::{MAX_MESSAGE_BYTES, list_all};
pub use catalogue::{Catalogue, digest_of};
pub use comparison::Comparison;
pub use configuration::Configuration;
pub use diff::{Change, ChangeKind, diff, diff_item};
pub use file::read_text;
pub use given_secrets::{secrets_in_address, secrets_in_setting};
pub use lock::Lock;
pub use pattern::NamePattern;
pub use review::{
    Authority, ConfigurationReview, Consent, Finding, Format, Review, ReviewOptions, Severity, probe_authorization,
};
pub use schema::{snake_case, text_fields, url_fields};
pub use secrets::known_tokens;
pub use source::{Address, Source};
pub use template::Template;
pub use wrapping::{TOKEN_VARIABLE, WrapOptions, WrapReport, Wrapping, undo_wrapping};

use scopewell_page::patterns;
