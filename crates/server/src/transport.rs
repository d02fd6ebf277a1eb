//! Transports frame messages and say who sent them. They answer nothing themselves.

mod api;
mod body;
mod caller;
mod direct;
mod hosts;
mod http;
mod operator;
mod routes;
mod socket;
mod stdio;
mod tls;

pub(crate) use body::read_body;
pub use direct::call_tool;
pub use http::HttpServer;
pub(crate) use routes::{Shared, cites, values};
pub use stdio::serve_stdio;
pub(crate) use tls::Tls;
