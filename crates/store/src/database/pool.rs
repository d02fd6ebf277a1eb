//! Connections, each lent for one transaction.

use std::sync::Arc;
use std::time::Instant;

use parking_lot::{Condvar, Mutex};

use super::{Connection, Location, Mode, Reach, deadline, wait_for};
use crate::StoreError;

pub(crate) struct Pool {
    pub(crate) location: Arc<Location>,
    /// One entry for each connection that may still be lent. An empty one has to be opened.
    free: Mutex<Vec<Option<Connection>>>,
    returned: Condvar,
}

/// It is rolled back unless it is committed.
pub(crate) struct Transaction<'a> {
    pool: &'a Pool,
    connection: Option<Connection>,
    is_open: bool,
}

impl Pool {
    pub(crate) fn new(location: &Arc<Location>, size: usize) -> Self {
        Self {
            location: Arc::clone(location),
            free: Mutex::new((0..size).map(|_| None).collect()),
            returned: Condvar::new(),
        }
    }

    pub(crate) fn begin(&self, mode: Mode, reach: Reach<'_>) -> Result<Transaction<'_>, StoreError> {
        self.begin_by(deadline(), mode, reach)
    }

    pub(crate) fn begin_by(
        &self,
        deadline: Instant,
        mode: Mode,
        reach: Reach<'_>,
    ) -> Result<Transaction<'_>, StoreError> {
        let kept = wait_for("one of this process's connections to the database", deadline, |until| {
            let mut free = self.free.lock();
            self.returned.wait_while_until(&mut free, |free| free.is_empty(), until);
            Ok(free.pop())
        })?;
        let mut transaction = Transaction { pool: self, connection: None, is_open: true };
        let begun = |connection: Connection| connection.begin(mode, reach, deadline).map(|()| connection);
        let begun = match kept.map(begun) {
            // The database may have restarted since that connection was last used.
            None | Some(Err(StoreError::Postgres(_))) => self.location.connect().and_then(begun),
            Some(begun) => begun,
        };
        if matches!(begun, Err(StoreError::Silent)) {
            self.free.lock().fill_with(|| None);
        }
        transaction.connection = Some(begun?);
        Ok(transaction)
    }

    /// Nothing if it would wait for a network, a connection or another writer.
    pub(crate) fn begin_recording_at_once(&self) -> Option<Transaction<'_>> {
        let connection = self.free.try_lock()?.pop_if(|kept| matches!(kept, Some(Connection::Sqlite(_))))?;
        let is_open = matches!(&connection, Some(Connection::Sqlite(sqlite)) if sqlite.begin_recording_at_once());
        Some(Transaction { pool: self, connection, is_open }).filter(|_| is_open)
    }
}

impl Transaction<'_> {
    /// Commits if `work` succeeds.
    pub(crate) fn complete<T>(
        mut self,
        work: impl FnOnce(&Connection) -> Result<T, StoreError>,
    ) -> Result<T, StoreError> {
        let connection = self.connection.as_ref().ok_or(StoreError::Silent)?;
        let value = work(connection)?;
        connection.commit()?;
        self.is_open = false;
        Ok(value)
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        let sound = self.connection.take().filter(|connection| !self.is_open || connection.script("ROLLBACK").is_ok());
        self.pool.free.lock().push(sound);
        self.pool.returned.notify_one();
    }
}
