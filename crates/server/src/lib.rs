//! Routes, configuration and wiring. Transports frame messages and say who sent them, and answer nothing themselves.

mod body;
mod config;
mod doctor;
mod frontend;
mod hosts;
mod http;
mod log;
mod node;
mod routes;
mod self_wakes;
mod socket;
mod stdio;
mod tls;

pub use config::{Config, RateLimit, TlsConfig, read_toml};
pub use doctor::examine_settings;
pub use http::HttpServer;
pub use log::{LogFormat, start_logging};
pub use node::Node;
pub use stdio::serve_stdio;
