//! MCP's messages and methods, in both eras.

mod failure;
mod message;
mod methods;
mod revision;

pub(crate) use failure::{Failure, NO_SUCH_PAGE};
pub(crate) use message::{Body, MAX_MESSAGE_BYTES, Message, farewell, notification};
pub(crate) use methods::{answer, describe};
pub(crate) use revision::Mirrors;
