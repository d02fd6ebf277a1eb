//! Names, URIs, audiences, credentials, grants, and the one decision about who reads what.
//!
//! This crate does no I/O and knows nothing of MCP.

mod access_state;
mod argument;
mod audience;
mod connection;
mod credential;
mod decision;
mod grant;
mod language;
mod library;
mod names;
mod permission;
mod readable;
mod reasons;
mod uri;
mod version;

pub use access_state::{AccessState, Holder, HolderRows, Lockdown, NoGrant, Purpose};
pub use argument::{names_scope, plain_name};
pub use audience::{Audience, Visibility};
pub use connection::{Connection, ConnectionStatus, IssuerSignIn, Source};
pub use credential::{
    CLOCK_TOLERANCE, ConnectionId, Credential, Environment, Key, KeyId, KeyStatus, SECRET_PATTERN, TokenClaims,
    TokenId, User,
};
pub use decision::{Access, HeldProject, HeldVersion, LanguageGuess, Miss, Scope, Selection, Selector, ShardTicket};
pub use grant::{Grant, KeyLimits, Limit, Role, Tool, UserAccess};
pub use language::Language;
pub use library::{Deployment, DeploymentId, DeploymentState, Library, Placement, ShardId, Shelf, SourceRank};
pub use names::{ClientName, Group, NameError, PagePath, Project, SourceName, Tenant, UserName};
pub use permission::Permission;
pub use readable::{Readable, ReadableProject};
pub use uri::{PageUri, UriError};
pub use version::Version;
