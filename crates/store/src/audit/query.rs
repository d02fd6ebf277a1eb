use jiff::Timestamp;

use super::selection::{Order, Selection};
use crate::database::{Connection, Reach, params, to_json};
use crate::secret::{Cipher, Secret};
use crate::{Actor, Event, Field, Outcome, Store, StoreError};

/// Rows read at a time, so that a log of any length fits in memory and no read holds the database for long.
const BATCH: usize = 1000;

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
        self.index_before_reading();
        let start = [filter.since.map_or(i64::MIN, Timestamp::as_microsecond), 0, last_id];
        let Some(limit) = filter.limit else { return Ok(start) };
        let selection = self.selection(actor, filter, start);
        let limit = limit as usize;
        let newest =
            self.scan(&actor.tenant, |sql| selection.first(sql, Order::NewestFirst, limit.saturating_add(1)))?;
        Ok(newest.get(limit).map_or(start, |&(time, id)| [time, id, last_id]))
    }

    /// With the place to go on from, if there may be more.
    fn events_after(
        &self,
        actor: &Actor,
        filter: &EventFilter,
        position: Position,
    ) -> Result<(Vec<Event>, Option<Position>), StoreError> {
        let selection = self.selection(actor, filter, position);
        self.scan(&actor.tenant, |sql| {
            let places = selection.first(sql, Order::OldestFirst, BATCH)?;
            let ids = to_json(&Vec::from_iter(places.iter().map(|(_, id)| id)))?;
            let statement = "SELECT body FROM audit_events
                WHERE id IN (SELECT CAST(value AS BIGINT) FROM json_each(?1)) ORDER BY time, id";
            let events = sql.all(statement, params![ids], |row| row.json("body"))?;
            Ok((events, places.get(BATCH - 1).map(|&(time, id)| [time, id, selection.last_id])))
        })
    }

    fn selection<'a>(&self, actor: &'a Actor, filter: &EventFilter, [time, id, last_id]: Position) -> Selection<'a> {
        Selection {
            tenant: actor.tenant.as_str(),
            after: (time, id),
            until: filter.until.map_or(i64::MAX, Timestamp::as_microsecond),
            last_id,
            user: filter.user.as_ref().map(|user| self.logged_forms(Field::User, user)),
            page: filter.page.as_ref().map(|page| self.logged_forms(Field::Results, page)),
            outcome: filter.outcome.map(Outcome::as_str),
        }
    }

    /// `text` itself, and what redaction makes of it under each secret.
    pub(super) fn logged_forms(&self, field: Field, text: &str) -> Vec<String> {
        let mut forms =
            Vec::from_iter(self.secrets.all().map(|secret| self.redaction.redact(field, text, secret).into()));
        forms.push(text.to_owned());
        forms.dedup();
        forms
    }
}
