//! Signs a person in at another MCP server, as an OAuth client with PKCE. It stores nothing.

mod discovery;
mod error;
mod flow;
mod loopback;
mod registration;
mod server;
mod tokens;

pub use error::OAuthError;
pub use flow::Pending;
pub use loopback::LoopbackSignIn;
pub use server::{OAuthConfig, ProtectedServer};
pub use tokens::Tokens;
