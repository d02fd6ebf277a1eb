//! The only way out to the network. Every connection, for HTTP and for git, is made by [`Dialler::dial`].

mod address;
mod client;
mod destination;
mod dial;
mod git;
mod oauth;
mod proxy;
mod secret;
mod tunnel;

pub use client::{Client, Fetched, Limits, Reply};
pub use destination::{
    Destination, EgressError, Policy, is_confidential, optional_web_url, parse_web_url, without_secrets,
};
pub use dial::{Dialler, Network, Pending};
pub use git::{GitLimits, GitSource};
pub use http;
pub use oauth::ProviderError;
pub use proxy::Proxy;
pub use secret::{SecretError, SecretSource};
