//! The backend that stands for another MCP server: pinned, under a policy, and with a credential of its own.

mod approval;
mod backend;
mod config;
mod credential;
mod explain;
mod forward;
mod link;
mod links;
mod results;
mod rounds;
mod upstream;
mod upstreams;
mod used_credentials;
mod watching;

pub use approval::{ApprovalError, PendingChange, Survey};
pub use backend::Guard;
pub use config::UpstreamConfig;
pub use explain::{Asker, Explanation, explain};
pub use upstreams::Upstreams;
