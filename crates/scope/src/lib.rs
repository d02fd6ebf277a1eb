//! Names, URIs, audiences, grants, and the one decision about who reads what.
//!
//! This crate does no I/O and knows nothing of MCP.

mod argument;
mod audience;
mod decision;
mod duty;
mod grant;
mod language;
mod library;
mod names;
mod reasons;
mod uri;
mod version;

pub use argument::{names_scope, plain_name};
pub use audience::{Audience, Visibility};
pub use decision::{
    Access, Denied, HeldProject, HeldVersion, LanguageGuess, Miss, Scope, Selection, Selector, ShardTicket,
};
pub use duty::Duty;
pub use grant::{Grant, KeyLimits, Limit, Role, Tool, UserAccess};
pub use language::Language;
pub use library::{Deployment, DeploymentId, Library, Placement, ShardId, Shelf};
pub use names::{ClientName, Group, NameError, PagePath, Project, Tenant, UserName};
pub use uri::{PageUri, UriError};
pub use version::Version;
