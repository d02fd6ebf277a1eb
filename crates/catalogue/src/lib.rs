//! All that an MCP server shows a model: captured, pinned, compared and reviewed. It calls no tool.

mod accepted;
mod argument;
mod capture;
mod catalogue;
mod diff;
mod lock;
mod pattern;
mod review;
mod schema;
mod template;

pub use accepted::AcceptedRisk;
pub use argument::{Argument, ArgumentKind};
pub use capture::list_all;
pub use catalogue::{Catalogue, digest_of};
pub use diff::{Change, ChangeKind, diff, diff_item};
pub use pattern::NamePattern;
pub use review::{Authority, Finding, Format, Review, Severity, probe_authorization};
pub use schema::{snake_case, url_fields};
pub use template::Template;

use scopewell_page::patterns;
