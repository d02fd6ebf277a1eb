//! Deployments, access and the audit ledger, in one database that many processes share.

mod audit;
mod database;
mod deployments;
mod error;
mod images;
mod keys;
mod ledger;
mod parity;
mod publish;
mod releases;
mod secret;
mod sessions;
mod shards;
mod snapshot;
mod store;
mod tokens;
mod transfer;
mod users;

pub use audit::{
    Actor, ChainReport, Checkpoint, Event, EventFilter, ExportFormat, Fault, Field, Outcome, Redaction, Unsent,
};
pub use database::Durability;
pub use error::StoreError;
pub use keys::{IssuedKey, KEY_PREFIX, Key, KeyId, KeyRequest, SecretDigest, Venue};
pub use ledger::{Committed, Ledger};
pub use publish::{Publication, PublishedVersion, Source};
pub use releases::{DeploymentRecord, Release};
pub use secret::random_id;
pub use sessions::{Fingerprint, Session};
pub use snapshot::{Epoch, Snapshot};
pub use store::{Store, StoreOptions};
pub use tokens::TokenId;
pub use users::{User, UserAction, UserChange};
