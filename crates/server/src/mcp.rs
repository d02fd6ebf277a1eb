//! MCP's messages and methods, in both eras.

mod failure;
mod message;
mod methods;
mod parameters;
mod revision;

pub(crate) use failure::{Failure, NO_SUCH_PAGE};
pub(crate) use message::{Body, END_SESSION, MAX_MESSAGE_BYTES, Message, OPEN_STREAM, farewell, notification};
pub(crate) use methods::{KNOWN_METHODS, agreed_revision, answer, describe, server_info};
pub(crate) use parameters::{PREFIX as PARAMETER_PREFIX, check_parameters, parameter_headers};
pub(crate) use revision::{CAPABILITIES_KEY, Era, Mirrors, REVISIONS, TRACE_FIELDS};
