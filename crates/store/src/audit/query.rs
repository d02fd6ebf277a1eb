use jiff::Timestamp;
use rusqlite::params;

use super::Field;
use crate::database::{Columns, Sql, to_json};
use crate::{Actor, Event, Outcome, Store, StoreError};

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
            "SELECT time, id, body FROM audit_events WHERE tenant = ?1 AND (time, id) > (?2, ?3) AND time < ?4 AND id <= ?5
              AND outcome != 'erased' AND (?8 IS NULL OR outcome = ?8) AND (?6 IS NULL OR user_name IN (SELECT value FROM json_each(?6)))
             AND (?7 IS NULL OR EXISTS (SELECT 1 FROM json_each(?7) WHERE instr(body, json_quote(value)) > 0)) ",
            $order
        )
    };
}

impl Store {
    /// The actor's tenant's events, oldest first. Reading the log is itself logged, before anything is read.
    pub fn audit_events<'a>(
        &'a self,
        actor: &'a Actor,
        filter: &'a EventFilter,
    ) -> Result<impl Iterator<Item = Result<Event, StoreError>> + 'a, StoreError> {
        let newest = |sql: &rusqlite::Connection| {
            sql.first("SELECT COALESCE(MAX(id), 0) FROM audit_events", [], |row| Ok(row.get(0)?))
        };
        let last_id: i64 = self.read(newest)?.unwrap_or_default();
        let forms = |field, text: &Option<String>| text.as_ref().map(|text| self.logged_forms(field, text)).transpose();
        let (user, page) = (forms(Field::User, &filter.user)?, forms(Field::Results, &filter.page)?);
        self.record(actor.event("audit/query", filter.user.as_deref()))?;
        let until = filter.until.map_or(i64::MAX, Timestamp::as_microsecond);
        let outcome = filter.outcome.map(Outcome::as_str);
        let select = move |statement, (time, id): (i64, i64), count: i64| {
            let values = params![actor.tenant.as_str(), time, id, until, last_id, user, page, outcome, count];
            self.read(|sql| {
                sql.all(statement, values, |row| Ok(((row.get("time")?, row.get("id")?), row.json("body")?)))
            })
        };

        let mut after = (filter.since.map_or(i64::MIN, Timestamp::as_microsecond), 0);
        if let Some(limit) = filter.limit {
            let skipped = select(filtered!("ORDER BY time DESC, id DESC LIMIT 1 OFFSET ?9"), after, limit.into())?;
            after = skipped.first().map_or(after, |(position, _): &(_, Event)| *position);
        }
        let mut batch = Vec::new().into_iter();
        Ok(std::iter::from_fn(move || {
            if batch.len() == 0 {
                match select(filtered!("ORDER BY time, id LIMIT ?9"), after, BATCH) {
                    Ok(rows) => batch = rows.into_iter(),
                    Err(error) => return Some(Err(error)),
                }
            }
            let (position, event) = batch.next()?;
            after = position;
            Some(Ok(event))
        }))
    }

    /// As a JSON list: `text` itself, and what redaction makes of it under each secret.
    pub(super) fn logged_forms(&self, field: Field, text: &str) -> Result<String, StoreError> {
        let redacted = self.secrets.all().map(|secret| self.redaction.redact(field, text, secret));
        to_json(&redacted.chain([text.into()]).collect::<Vec<_>>())
    }
}
