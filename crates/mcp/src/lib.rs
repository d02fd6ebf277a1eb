//! MCP's revisions, typed messages and framing, for both directions. This crate does not know who may do what.

mod client_profile;
mod error;
pub mod framing;
mod headers;
mod json;
mod message;
mod reply;
mod request;
mod revision;
mod section;

pub use client_profile::{ClientProfile, LogLevel, QuestionKind, declare_capabilities};
pub use error::{ErrorObject, ProtocolError};
pub use headers::{MirroredHeaders, SESSION_HEADER, TRACE_FIELDS, header_value, parameter_headers};
pub use json::{Json, JsonText, MAX_PARSED_VALUES, ObjectWriter};
pub use message::{Body, MAX_MESSAGE_BYTES, Message, Meta};
pub use reply::{Capabilities, Content, Feature, Introduction, PromptMessage, Reply, ResourceContent, own_server_info};
pub use request::{Completion, Filter, Invocation, KNOWN_METHODS, Query, Reference, Request};
pub use revision::{CAPABILITIES_KEY, Era, LEGACY, LOG_LEVEL_KEY, MODERN};
pub use section::Section;
