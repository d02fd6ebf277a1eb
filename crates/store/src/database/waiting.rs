//! Waits for locks. Each ends by the clock, and one that is long enough to notice says what it is for.

use std::time::{Duration, Instant};

use crate::StoreError;

/// For all that a transaction waits for before it begins.
pub(super) const LONGEST_WAIT: Duration = Duration::from_secs(10);
pub(super) const UNANNOUNCED: Duration = Duration::from_secs(1);

pub(super) const ANOTHER_WRITER: &str = "another process to finish writing the database";

pub(crate) fn deadline() -> Instant {
    Instant::now() + LONGEST_WAIT
}

pub(super) fn announce(awaited: &str) {
    tracing::info!("Waiting for {awaited}.");
}

/// `attempt` is given the time at which to give up.
pub(crate) fn wait_for<T>(
    awaited: &str,
    deadline: Instant,
    mut attempt: impl FnMut(Instant) -> Result<Option<T>, StoreError>,
) -> Result<T, StoreError> {
    if let Some(value) = attempt(deadline.min(Instant::now() + UNANNOUNCED))? {
        return Ok(value);
    }
    announce(awaited);
    attempt(deadline)?.ok_or_else(|| StoreError::Locked(awaited.to_owned()))
}
