//! Tests a live MCP server from outside, over the wire, and keeps the evidence. It knows nothing of a server's insides.

mod command;
mod disposable;
mod draft;
mod evidence;
mod plan;
mod probes;
mod report;
mod route;
mod rules;
mod run;
mod wire;

pub use disposable::{verify_disposable, verify_disposable_on};
pub use draft::draft_plan;
pub use evidence::{Evidence, Manifest};
pub use plan::Plan;
pub use report::Report;
pub use run::verify_plan;
use scopewell_page::patterns;
