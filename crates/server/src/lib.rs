//! The one path that every request takes, and the documentation server behind it.

mod admin;
mod config;
mod console;
mod docs;
mod doctor;
mod evaluation;
mod guard;
mod health;
mod log;
mod log_keeping;
mod mcp;
mod metrics;
mod oauth;
mod outbound;
mod pipeline;
mod problem;
mod publish;
mod transport;
mod watch;

pub use admin::{
    AuditQuery, Empty, ListedKey, NewKey, Operation, Operator, RemoteServer, Upload, UserSettings, Viewer,
};
pub use config::{
    Config, CredentialConfig, RateLimit, SecretSource, TlsConfig, UpstreamConfig, Variable, parse_web_url, read_toml,
};
pub use doctor::{Condition, Diagnosis, examine_settings, examine_store};
pub use evaluation::{Evaluation, Examiner, Miss, Score};
pub use guard::{Explanation, Upstreams};
pub use log::{LogFormat, report};
pub use log_keeping::{Pusher, keep_log};
pub use pipeline::{Caller, Incoming, LocalReader, Node, Outgoing};
pub use problem::{Problem, runtime};
pub use publish::{DryRun, Origin, PublishReport, Publisher, describe_parity, project_name_for};
pub use transport::{HttpServer, call_tool, serve_stdio};
pub use watch::FolderWatch;
