//! Routes, configuration and wiring. Transports frame messages and say who sent them, and answer nothing themselves.

mod body;
mod config;
mod doctor;
mod frontend;
mod hosts;
mod http;
mod log;
mod node;
mod oversized;
mod reloading;
mod routes;
mod self_wakes;
mod settings_file;
mod socket;
mod stdio;
mod tls;

pub use config::{Config, RateLimit, TlsConfig};
pub use doctor::examine_settings;
pub use http::HttpServer;
pub use log::{LogFormat, start_logging};
pub use node::Node;
pub use reloading::PolicyFile;
pub use settings_file::{read_policy, read_toml};
pub use stdio::serve_stdio;
