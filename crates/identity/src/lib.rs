//! A token becomes a subject. This crate knows no HTTP route.

mod claims;
mod code_flow;
mod config;
mod dpop;
mod error;
mod issuers;
mod provider;
mod verifier;

pub use claims::Token;
pub use code_flow::CodeFlow;
pub use config::IssuerConfig;
pub use error::TokenError;
pub use issuers::Issuers;
pub use verifier::{Presented, Proof, Verifier};
