//! The log in the order of its commits, for a receiver whose place in it is remembered.

use crate::database::{Reach, params};
use crate::secret::digest;
use crate::{Event, Store, StoreError};

const BATCH: i64 = 500;

/// Events that a receiver has not yet acknowledged.
pub struct Unsent {
    pub events: Vec<Event>,
    receiver: [u8; 32],
    last_record: i64,
}

impl Store {
    /// The next events of all tenants for `receiver`, if there are any.
    pub fn unsent(&self, receiver: &str) -> Result<Option<Unsent>, StoreError> {
        let receiver = digest(receiver);
        let statement = "SELECT id, body FROM audit_events WHERE outcome != 'erased'
            AND id > COALESCE((SELECT last_record FROM audit_receivers WHERE receiver = ?1), 0) ORDER BY id LIMIT ?2";
        let rows: Vec<(i64, Event)> = self.read(Reach::Everyone, |sql| {
            sql.all(statement, params![receiver, BATCH], |row| Ok((row.get("id")?, row.json("body")?)))
        })?;
        let last_record = rows.last().map(|(id, _)| *id);
        Ok(last_record.map(|last_record| Unsent {
            events: rows.into_iter().map(|(_, event)| event).collect(),
            receiver,
            last_record,
        }))
    }

    pub fn mark_sent(&self, sent: &Unsent) -> Result<(), StoreError> {
        let statement = "INSERT INTO audit_receivers VALUES (?1, ?2)
            ON CONFLICT (receiver) DO UPDATE SET last_record = ?2 WHERE audit_receivers.last_record < ?2";
        self.stage(Reach::Everyone, |sql| sql.run(statement, params![sent.receiver, sent.last_record]).map(drop))
    }
}
