//! The backend that stands for another MCP server: pinned, under a policy, and with a credential of its own.

mod approval;
mod backend;
mod config;
mod credential;
mod explain;
mod exposure;
mod files;
mod forward;
mod inspection;
mod link;
mod links;
mod policy;
mod results;
mod rounds;
mod signing_in;
mod supplies;
mod upstream;
mod upstreams;
mod used_credentials;
mod user_tokens;
mod waiting_calls;
mod watching;

pub use approval::{ApprovalError, PendingChange, Survey};
pub use backend::{Guard, Offering};
pub use config::UpstreamConfig;
pub use explain::{Asker, Explanation, explain};
pub use signing_in::UpstreamSignIn;
pub use upstreams::Upstreams;
pub use waiting_calls::CallQuestion;
