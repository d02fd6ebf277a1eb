//! Deployments, access and the audit ledger, in one database that many processes share.

mod approvals;
mod audit;
mod backup;
mod call_messages;
mod ceilings;
mod database;
mod deployments;
mod error;
mod images;
mod keys;
mod ledger;
mod parity;
mod projects;
mod publish;
mod releases;
mod scratch;
mod secret;
mod sessions;
mod shards;
mod sign_ins;
mod snapshot;
mod store;
mod tenants;
mod terms;
mod tokens;
mod transfer;
mod users;
mod widening;

pub use approvals::Approval;
pub use audit::{
    Activity, Actor, Authority, ChainReport, Checkpoint, Event, EventFilter, ExportFormat, Fault, Field, Outcome,
    Redaction, Unsent,
};
pub use backup::{Backup, OpenBackup};
pub use database::Durability;
pub use error::StoreError;
pub use keys::{IssuedKey, KeyRequest, SecretDigest, holds_key};
pub use ledger::{Committed, Ledger};
pub use projects::{EditionRecord, ProjectRecord};
pub use publish::{Publication, Published, PublishedVersion, Review, Source};
pub use releases::{DeploymentRecord, Release};
pub use scratch::ScratchSchema;
pub use secret::random_id;
pub use sessions::{Fingerprint, Session, SessionOwner};
pub use sign_ins::SIGN_IN_LIFETIME;
pub use snapshot::{Epoch, Snapshot};
pub use store::{Store, StoreOptions};
pub use tenants::TenantRecord;
pub use terms::{Stop, Terms};
pub use tokens::{token_id, typed_token_id};
pub use users::{UserAction, UserChange};
pub use widening::{Widening, WideningKind};
