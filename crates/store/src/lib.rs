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
mod secret;
mod shards;
mod snapshot;
mod store;
mod users;

pub use audit::{Actor, ChainReport, Event, EventFilter, Fault, Field, Outcome, Redaction};
pub use database::Durability;
pub use error::StoreError;
pub use keys::{IssuedKey, Key, KeyId, KeyRequest, KeyStatus, SecretDigest};
pub use ledger::{Committed, Ledger};
pub use publish::{Publication, PublishedVersion, Source};
pub use secret::random_id;
pub use snapshot::{Epoch, Snapshot};
pub use store::{Store, StoreOptions};
pub use users::{User, UserChange};
