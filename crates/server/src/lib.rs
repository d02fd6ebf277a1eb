//! The one path that every request takes, and the documentation server behind it.

mod config;
mod docs;
mod evaluation;
mod guard;
mod log_keeping;
mod mcp;
mod oauth;
mod outbound;
mod pipeline;
mod problem;
mod publish;
mod transport;
mod watch;

pub use config::{
    Config, CredentialConfig, RateLimit, SecretSource, UpstreamConfig, Variable, parse_web_url, read_toml,
};
pub use evaluation::{Evaluation, Examiner, Miss, Score};
pub use guard::{Explanation, Upstreams};
pub use log_keeping::{Pusher, keep_log};
pub use pipeline::{Caller, Incoming, LocalReader, Node, Outgoing};
pub use problem::{Problem, runtime};
pub use publish::{DryRun, Origin, PublishReport, Publisher, describe_parity, project_name_for};
pub use transport::{HttpServer, call_tool, serve_stdio};
pub use watch::FolderWatch;
