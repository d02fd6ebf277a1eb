//! Tests a live MCP server from outside, over the wire, and keeps the evidence. It knows nothing of a server's insides.

mod absent;
mod accounting;
mod address;
mod addressing;
mod bounds;
mod command;
mod conclusion;
mod disposable;
mod draft;
mod evidence;
mod knowledge;
mod leaks;
mod observations;
mod plan;
mod probes;
mod purpose;
mod reply;
mod report;
mod route;
mod rules;
mod run;
mod sign_off;
mod signing;
mod signing_in;
mod trial;
mod wire;

pub use disposable::verify_disposable;
pub use draft::{Draft, DraftIdentity};
pub use evidence::{Evidence, Manifest};
pub use plan::Plan;
pub use report::Report;
pub use run::verify_plan;
use scopewell_page::patterns;
pub use sign_off::{Decision, Materials, Seal, SignOff};
