//! MCP's messages and methods, in both eras.
//!
//! The server holds no sessions. The older revisions make them optional, and nothing here needs one.

mod failure;
mod message;
mod methods;
mod revision;

pub(crate) use failure::{Failure, NO_SUCH_PAGE};
pub(crate) use message::{MAX_MESSAGE_BYTES, Message};
pub(crate) use methods::{answer, describe};
pub(crate) use revision::Mirrors;
