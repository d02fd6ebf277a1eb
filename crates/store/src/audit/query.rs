use jiff::Timestamp;

use super::selection::{Order, Place, Selection};
use crate::database::{Connection, Reach, params, to_json};
use crate::secret::{Cipher, Secret};
use crate::{Actor, Event, Field, Outcome, Store, StoreError};

/// Rows read at a time, so that a log of any length fits in memory and no read holds the database for long.
pub(super) const BATCH: usize = 1000;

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
    /// Leaves out listings, and requests for an operation that were allowed.
    pub skip_routine: bool,
    /// A [`Timeline`](super::Timeline)'s. What was logged since is left out.
    pub as_of: Option<String>,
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
        let mut next = Some(self.first_position(actor, filter)?);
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

    /// The same in parts.
    pub fn audit_page(
        &self,
        actor: &Actor,
        filter: &EventFilter,
        cursor: Option<&str>,
    ) -> Result<(Vec<Event>, Option<String>), StoreError> {
        let position = match cursor {
            None => self.first_position(actor, filter)?,
            Some(cursor) => self.open_position(actor, cursor)?,
        };
        let (events, next) = self.events_after(actor, filter, position)?;
        Ok((events, next.map(|next| self.seal_position(actor, next)).transpose()?))
    }

    /// A cursor is encrypted, since ids count every tenant's events.
    pub(super) fn seal_position(&self, actor: &Actor, position: Position) -> Result<String, StoreError> {
        cursor_cipher(&self.secrets.current, actor).seal(&to_json(&position)?)
    }

    pub(super) fn open_position(&self, actor: &Actor, cursor: &str) -> Result<Position, StoreError> {
        let open = |secret| serde_json::from_str(&cursor_cipher(secret, actor).open(cursor)?).ok();
        self.secrets.all().find_map(open).ok_or(StoreError::Refused {
            cause: "that cursor is not from this log".to_owned(),
            help: "begin again without one",
        })
    }

    /// Records the reading, and gives all that the filter selects, whatever its limit.
    pub(super) fn begin_reading<'a>(
        &self,
        actor: &'a Actor,
        filter: &EventFilter,
    ) -> Result<Selection<'a>, StoreError> {
        let last_id = match &filter.as_of {
            Some(moment) => self.open_position(actor, moment).map(|[.., last_id]| last_id)?,
            None => self.log_length()?,
        };
        self.record(actor.event("audit/query", filter.user.as_deref()))?;
        self.index_before_reading();
        Ok(self.selection(actor, filter, [filter.since.map_or(i64::MIN, Timestamp::as_microsecond), 0, last_id]))
    }

    fn first_position(&self, actor: &Actor, filter: &EventFilter) -> Result<Position, StoreError> {
        let all = self.begin_reading(actor, filter)?;
        let mut after = all.after;
        if let Some(limit) = filter.limit {
            let limit = limit as usize;
            let newest = self.scan(&actor.tenant, |sql| all.first(sql, Order::NewestFirst, limit.saturating_add(1)))?;
            after = newest.get(limit).copied().unwrap_or(after);
        }
        Ok([after.0, after.1, all.last_id])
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
            Ok((events_at(sql, &places)?, places.get(BATCH - 1).map(|&(time, id)| [time, id, selection.last_id])))
        })
    }

    fn selection<'a>(&self, actor: &'a Actor, filter: &EventFilter, [time, id, last_id]: Position) -> Selection<'a> {
        Selection {
            tenant: actor.tenant.as_str(),
            after: (time, id),
            before: (filter.until.map_or(i64::MAX, Timestamp::as_microsecond), 0),
            last_id,
            user: filter.user.as_ref().map(|user| self.logged_forms(Field::User, user)),
            page: filter.page.as_ref().map(|page| self.logged_forms(Field::Results, page)),
            outcome: filter.outcome.map(Outcome::as_str),
            skips_routine: filter.skip_routine,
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

/// Oldest first.
pub(super) fn events_at(sql: &Connection, places: &[Place]) -> Result<Vec<Event>, StoreError> {
    let ids = to_json(&Vec::from_iter(places.iter().map(|(_, id)| id)))?;
    let statement = "SELECT body FROM audit_events
        WHERE id IN (SELECT CAST(value AS BIGINT) FROM json_each(?1)) ORDER BY time, id";
    sql.all(statement, params![ids], |row| row.json("body"))
}

fn cursor_cipher(secret: &Secret, actor: &Actor) -> Cipher {
    Cipher::of(&hex::encode(secret.derive("cursor", actor.tenant.as_str())))
}
