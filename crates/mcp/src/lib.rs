//! MCP's revisions, typed messages and framing, for both directions. This crate does not know who may do what.

mod argument_types;
mod batch;
mod client_profile;
mod error;
pub mod framing;
mod headers;
mod json;
mod message;
mod older_content;
mod reply;
mod request;
mod revision;
mod section;

pub use argument_types::ArgumentTypes;
pub use batch::split_batch;
pub use client_profile::{ClientProfile, LogLevel, QuestionKind, declare_capabilities};
pub use error::{ErrorObject, ProtocolError};
pub use headers::{MirroredHeaders, SESSION_HEADER, TRACE_FIELDS, header_value, parameter_headers};
pub use json::mending::id_of_broken_response;
pub use json::{Json, JsonText, MAX_PARSED_VALUES, ObjectWriter};
pub use message::{Body, Digits, MAX_MESSAGE_BYTES, Message, Meta};
pub use older_content::for_older_client;
pub use reply::{Capabilities, Content, Feature, Introduction, PromptMessage, Reply, ResourceContent, own_server_info};
pub use request::{Completion, Filter, Invocation, KNOWN_METHODS, Query, Reference, Request};
pub use revision::{CAPABILITIES_KEY, Era, LEGACY, LOG_LEVEL_KEY, LegacyRevision, MODERN, Transport};
pub use section::{Section, only_reads};
