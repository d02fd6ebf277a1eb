//! Transports frame messages and say who sent them. They answer nothing themselves.

mod direct;
mod hosts;
mod http;
mod routes;
mod stdio;

pub use direct::call_tool;
pub use http::HttpServer;
pub use stdio::serve_stdio;
