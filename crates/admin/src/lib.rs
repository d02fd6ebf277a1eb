//! Operations on a tenant, publishing, and the upkeep of the log. The admin API and the console reach operations
//! through the gate; the command line runs the same ones on its own database. This crate renders no page.

pub mod admins;
mod api;
mod arguments;
pub mod audit;
pub mod connections;
mod doctor;
pub mod gaps;
pub mod invitations;
pub mod keys;
pub mod limits;
mod log_keeping;
mod meaning;
mod operation;
mod publish;
mod rejection;
pub mod releases;
mod remote;
mod request;
pub mod sources;
mod sync;
pub mod upstreams;
pub mod users;
pub mod view;
mod watch;

pub use api::{DESCRIPTION, NAMES, answer_api, perform_named};
pub use doctor::examine_store;
pub use log_keeping::{PushConfig, Pusher, keep_log};
pub use meaning::{SearchConfig, examine_model, keep_embedding};
pub use operation::{Operation, Operator};
pub use publish::{
    DryRun, GitPlace, Origin, PublishReport, Publisher, Upload, describe_parity, gaps_in, project_name_for,
};
pub use rejection::Rejection;
pub use remote::{RemoteServer, runtime};
pub use request::{Abilities, AdminRequest, Backends, Channel};
pub use sync::{Signature, SourceConfig, SyncRecord, SyncState, SyncedSource, Syncing, examine_sources};
pub use watch::FolderWatch;
