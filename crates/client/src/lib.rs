//! Speaks MCP to another server, in either era, over HTTP or stdio. Messages stay raw JSON, so no field is lost.

mod body;
mod call;
mod child;
mod connection;
mod error;
mod events;
mod http;
mod received;
mod resumption;
mod routes;
mod sse;

pub use call::{Answer, Call};
pub use child::Program;
pub use connection::{Connection, Starting, Target};
pub use error::ClientError;
pub use events::Bookmark;
pub use http::Endpoint;
pub use received::{Received, request_number};
pub use resumption::LAST_EVENT_HEADER;
pub use scopewell_egress::http::{HeaderMap, HeaderValue};

/// Headers that present `token`, if there is one and a header can hold it.
pub fn bearing(token: Option<&str>) -> HeaderMap {
    let value = token.and_then(|token| HeaderValue::from_str(&format!("Bearer {token}")).ok());
    HeaderMap::from_iter(value.map(|value| (scopewell_egress::http::header::AUTHORIZATION, value)))
}
