//! Another MCP server, behind the same request path as the documentation.

mod approval;
mod asking;
mod client;
mod credential;
mod explain;
mod forward;
mod link;
mod links;
mod listen;
mod methods;
mod outlet;
mod request;
mod results;
mod rounds;
mod upstream;

pub use explain::Explanation;
pub(crate) use request::Request;
pub use upstream::Upstreams;
