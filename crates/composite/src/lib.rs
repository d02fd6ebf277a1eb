//! One backend for the documentation and every guarded server that a caller may use.
//!
//! It decides nothing. Each request goes to one member, which treats it as it would at its own endpoint.

mod backend;
mod lists;
mod members;
mod tool_search;
mod watching;

pub use backend::Composite;

/// Between a server's name and its own name for a tool or a prompt.
const SEPARATOR: &str = "__";
