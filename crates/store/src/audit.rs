//! Reading, signing, checking and erasing the log.

mod activity;
mod checkpoint;
mod erasure;
mod export;
mod feed;
mod lookups;
mod query;
mod selection;
mod timeline;
mod verify;

pub use activity::Activity;
pub use checkpoint::Checkpoint;
pub use export::ExportFormat;
pub use feed::Unsent;
pub(crate) use lookups::forget_lookups;
pub use query::EventFilter;
pub use timeline::{Chart, Timeline};
pub use verify::{ChainReport, Fault};
