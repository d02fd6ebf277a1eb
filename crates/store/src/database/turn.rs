//! Turns, which keep two processes from doing the same long work at once.

use std::fs::{File, TryLockError};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::postgres::Postgres;
use super::{Location, open_private, wait_for};
use crate::StoreError;

const LONGEST_WAIT: Duration = Duration::from_hours(1);
const FIRST_PAUSE: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(100);

/// Held until it is dropped, or its process ends.
pub(crate) enum Turn {
    File(File, PathBuf),
    Postgres(Box<Postgres>),
}

impl Turn {
    /// Waits until no other process holds the turn of this name.
    pub(crate) fn take(location: &Location, name: &str) -> Result<Self, StoreError> {
        let turn = Self::not_yet_held(location, name)?;
        // Waiting inside the database would keep one of a pooler's connections, which the holder may need.
        let mut pause = FIRST_PAUSE;
        wait_for(&holder_of(name), Instant::now() + LONGEST_WAIT, |until| {
            while !turn.try_take(name)? {
                if Instant::now() >= until {
                    return Ok(None);
                }
                std::thread::sleep(pause);
                pause = LONGEST_PAUSE.min(pause * 2);
            }
            Ok(Some(()))
        })?;
        Ok(turn)
    }

    /// Nothing if another process holds it.
    pub(crate) fn take_if_free(location: &Location, name: &str) -> Result<Option<Self>, StoreError> {
        let turn = Self::not_yet_held(location, name)?;
        Ok(turn.try_take(name)?.then_some(turn))
    }

    fn not_yet_held(location: &Location, name: &str) -> Result<Self, StoreError> {
        Ok(match location {
            Location::Sqlite(file) => {
                let path = file.with_added_extension(format!("{name}.lock"));
                Self::File(open_private(&path)?, path)
            }
            Location::Postgres(server) => Self::Postgres(Box::new(Postgres::connect(server)?)),
        })
    }

    fn try_take(&self, name: &str) -> Result<bool, StoreError> {
        match self {
            Self::File(file, path) => match file.try_lock() {
                Ok(()) => Ok(true),
                Err(TryLockError::WouldBlock) => Ok(false),
                Err(TryLockError::Error(error)) => Err(StoreError::file(path)(error)),
            },
            Self::Postgres(postgres) => postgres.try_hold(name),
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        if let Self::Postgres(postgres) = self {
            postgres.let_go();
        }
    }
}

fn holder_of(name: &str) -> String {
    match (name, name.strip_prefix("publish-")) {
        (_, Some(tenant)) => format!("another publish, transfer or deletion in the tenant {tenant}"),
        ("open", _) => "another process to finish opening, migrating or restoring the database".to_owned(),
        ("erase", _) => "another prune of the log".to_owned(),
        _ if name.starts_with("embed-") => "another process that embeds this tenant's pages".to_owned(),
        _ if name.starts_with("sync-") => "another sync of this source".to_owned(),
        _ => format!("another process's turn to {name}"),
    }
}
