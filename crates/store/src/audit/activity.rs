//! Reads and denials, counted over time.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::database::params;
use crate::{Actor, Field, Store, StoreError};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Activity {
    /// Replies that gave a page or named one.
    pub reads: u32,
    /// A flood that was counted is one.
    pub denials: u32,
}

impl Store {
    /// One count for each of `steps` periods that follow `since`.
    pub fn activity(
        &self,
        actor: &Actor,
        user: Option<&str>,
        since: Timestamp,
        step: SignedDuration,
        steps: u8,
    ) -> Result<Vec<Activity>, StoreError> {
        self.record(actor.event("audit/query", user))?;
        let (since, step) = (since.as_microsecond(), i64::try_from(step.as_micros()).unwrap_or(i64::MAX).max(1));
        let (until, user) = (
            since.saturating_add(step.saturating_mul(steps.into())),
            user.map(|user| self.logged_forms(Field::User, user)).transpose()?,
        );
        let statement = r#"SELECT (time - ?2) / ?4 AS step, COUNT(*) FILTER (WHERE outcome = 'denied') AS denials,
              COUNT(*) FILTER (WHERE outcome = 'allowed' AND instr(body, '"results":["') > 0) AS reads
            FROM audit_events WHERE tenant = ?1 AND time >= ?2 AND time < ?3
              AND (user_name IN (SELECT value FROM json_each(?5)) OR ?5 IS NULL) GROUP BY 1"#;
        let mut counts = vec![Activity::default(); steps.into()];
        self.scan(&actor.tenant, |sql| {
            sql.each(statement, params![actor.tenant.as_str(), since, until, step, user], |row| {
                if let Some(count) = counts.get_mut(usize::from(row.get::<u8>("step")?)) {
                    *count = Activity { reads: row.get("reads")?, denials: row.get("denials")? };
                }
                Ok(())
            })
        })?;
        Ok(counts)
    }
}
