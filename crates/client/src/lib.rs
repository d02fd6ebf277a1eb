//! Speaks MCP to another server, in either era, over HTTP or stdio. Messages stay raw JSON, so no field is lost.

mod call;
mod child;
mod connection;
mod error;
mod http;
mod received;

pub use call::{Answer, Call};
pub use child::Program;
pub use connection::{Connection, Starting, Target};
pub use error::ClientError;
pub use http::Endpoint;
pub use received::Received;
pub use scopewell_egress::http::{HeaderMap, HeaderValue};

/// Headers that present `token`, if there is one and a header can hold it.
pub fn bearing(token: Option<&str>) -> HeaderMap {
    let value = token.and_then(|token| HeaderValue::from_str(&format!("Bearer {token}")).ok());
    HeaderMap::from_iter(value.map(|value| (scopewell_egress::http::header::AUTHORIZATION, value)))
}
