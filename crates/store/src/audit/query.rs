use jiff::Timestamp;

use crate::database::{Connection, Reach, params, to_json};
use crate::secret::{Cipher, Secret};
use crate::{Actor, Event, Field, Outcome, Store, StoreError};

/// Rows read at a time, so that a log of any length fits in memory and no read holds the database for long.
const BATCH: i64 = 1000;

#[derive(Clone, Debug, Default)]
pub struct EventFilter {
    pub user: Option<String>,
    pub outcome: Option<Outcome>,
    /// A URI that was asked for or given.
    pub page: Option<String>,
    pub since: Option<Timestamp>,
    /// Exclusive.
    pub until: Option<Timestamp>,
    /// Keeps the newest events.
    pub limit: Option<u32>,
}

/// A statement that selects what a filter matches, in the order given.
macro_rules! filtered {
    ($order:literal) => {
        concat!(
            "SELECT time, id, body FROM audit_events
             WHERE tenant = ?1 AND (time, id) > (?2, ?3) AND time < ?4 AND id <= ?5
              AND outcome != 'erased' AND (outcome = ?8 OR ?8 IS NULL)
             AND (user_name IN (SELECT value FROM json_each(?6)) OR ?6 IS NULL)
             AND (CAST(?7 AS TEXT) IS NULL OR EXISTS
             (SELECT 1 FROM json_each(?7) WHERE instr(body, json_quote(value)) > 0)) ",
            $order
        )
    };
}

/// The time and id of the last event that was read, and the last id that the reading covers.
type Position = [i64; 3];

impl Store {
    /// How many events were ever recorded, in all tenants.
    pub fn log_length(&self) -> Result<i64, StoreError> {
        self.read(Reach::Everyone, Connection::last_record)
    }

    /// The actor's tenant's events, oldest first. Reading the log is itself logged, before anything is read.
    pub fn audit_events<'a>(
        &'a self,
        actor: &'a Actor,
        filter: &'a EventFilter,
    ) -> Result<impl Iterator<Item = Result<Event, StoreError>> + 'a, StoreError> {
        let mut next = Some(self.begin_reading(actor, filter)?);
        let batches = std::iter::from_fn(move || {
            let (events, position) = match self.events_after(actor, filter, next.take()?) {
                Ok(batch) => batch,
                Err(error) => return Some(vec![Err(error)]),
            };
            next = position;
            Some(events.into_iter().map(Ok).collect())
        });
        Ok(batches.flatten())
    }

    /// The same in parts. A cursor is encrypted, since ids count every tenant's events.
    pub fn audit_page(
        &self,
        actor: &Actor,
        filter: &EventFilter,
        cursor: Option<&str>,
    ) -> Result<(Vec<Event>, Option<String>), StoreError> {
        let cipher = |secret: &Secret| Cipher::of(&hex::encode(secret.derive("cursor", actor.tenant.as_str())));
        let position = match cursor {
            None => self.begin_reading(actor, filter)?,
            Some(cursor) => {
                let position =
                    self.secrets.all().find_map(|secret| serde_json::from_str(&cipher(secret).open(cursor)?).ok());
                position.ok_or(StoreError::Refused {
                    cause: "that cursor is not from this log".to_owned(),
                    help: "begin again without one",
                })?
            }
        };
        let (events, next) = self.events_after(actor, filter, position)?;
        Ok((events, next.map(|next| cipher(&self.secrets.current).seal(&to_json(&next)?)).transpose()?))
    }

    fn begin_reading(&self, actor: &Actor, filter: &EventFilter) -> Result<Position, StoreError> {
        let last_id = self.log_length()?;
        self.record(actor.event("audit/query", filter.user.as_deref()))?;
        let start = [filter.since.map_or(i64::MIN, Timestamp::as_microsecond), 0, last_id];
        let Some(limit) = filter.limit else { return Ok(start) };
        let skipped = self.select(
            filtered!("ORDER BY time DESC, id DESC LIMIT 1 OFFSET ?9"),
            actor,
            filter,
            start,
            limit.into(),
        )?;
        Ok(skipped.first().map_or(start, |(position, _)| *position))
    }

    /// With the place to go on from, if there may be more.
    fn events_after(
        &self,
        actor: &Actor,
        filter: &EventFilter,
        position: Position,
    ) -> Result<(Vec<Event>, Option<Position>), StoreError> {
        let rows = self.select(filtered!("ORDER BY time, id LIMIT ?9"), actor, filter, position, BATCH)?;
        let next = rows.get(BATCH as usize - 1).map(|(position, _)| *position);
        Ok((rows.into_iter().map(|(_, event)| event).collect(), next))
    }

    fn select(
        &self,
        statement: &'static str,
        actor: &Actor,
        filter: &EventFilter,
        [time, id, last_id]: Position,
        count: i64,
    ) -> Result<Vec<(Position, Event)>, StoreError> {
        let forms = |field, text: &Option<String>| text.as_ref().map(|text| self.logged_forms(field, text)).transpose();
        let (user, page) = (forms(Field::User, &filter.user)?, forms(Field::Results, &filter.page)?);
        let (until, outcome) =
            (filter.until.map_or(i64::MAX, Timestamp::as_microsecond), filter.outcome.map(Outcome::as_str));
        let values = params![actor.tenant.as_str(), time, id, until, last_id, user, page, outcome, count];
        self.scan(&actor.tenant, |sql| {
            sql.all(statement, values, |row| Ok(([row.get("time")?, row.get("id")?, last_id], row.json("body")?)))
        })
    }

    /// As a JSON list: `text` itself, and what redaction makes of it under each secret.
    pub(super) fn logged_forms(&self, field: Field, text: &str) -> Result<String, StoreError> {
        let redacted = self.secrets.all().map(|secret| self.redaction.redact(field, text, secret));
        to_json(&redacted.chain([text.into()]).collect::<Vec<_>>())
    }
}
