//! Deployments, access and the audit ledger, in one database that many processes share.

mod approvals;
mod audit;
mod backup;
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
    Activity, Actor, ChainReport, Checkpoint, Event, EventFilter, ExportFormat, Fault, Field, Outcome, Redaction,
    Unsent,
};
pub use backup::{Backup, OpenBackup};
pub use database::Durability;
pub use error::StoreError;
pub use keys::{IssuedKey, KEY_PREFIX, Key, KeyId, KeyRequest, SecretDigest, Venue};
pub use ledger::{Committed, Ledger};
pub use projects::{EditionRecord, ProjectRecord};
pub use publish::{Publication, Published, PublishedVersion, Review, Sender, Source};
pub use releases::{DeploymentRecord, Release};
pub use scratch::ScratchSchema;
pub use secret::random_id;
pub use sessions::{Fingerprint, Session};
pub use sign_ins::SIGN_IN_LIFETIME;
pub use snapshot::{Epoch, Snapshot};
pub use store::{Store, StoreOptions};
pub use tenants::TenantRecord;
pub use terms::{Stop, Terms};
pub use tokens::TokenId;
pub use users::{User, UserAction, UserChange};
pub use widening::{Widening, WideningKind};
