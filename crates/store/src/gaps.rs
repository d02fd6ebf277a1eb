//! Questions that had no good match, for a tenant that has chosen to keep them. Nothing here says who asked, or when
//! within a day.

mod keeping;
mod report;
mod retention;
mod secrets;
mod spelling;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
pub use keeping::{GAPS_PER_DAY, Unanswered, UnansweredBatch};
pub use report::{Gap, GapFilter, GapGroup, GapReport};
use scopewell_scope::{Project, Tenant};
use serde::{Deserialize, Serialize};

use crate::database::{Connection, now, params};
use crate::{Actor, Event, Store, StoreError};

const USUAL_RETENTION_DAYS: u32 = 30;
const MAX_RETENTION_DAYS: u32 = 365;
const SECONDS_A_DAY: i64 = 86_400;

/// What a tenant has chosen.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct GapSettings {
    pub on: bool,
    pub retention_days: u32,
}

/// One unbroken time of keeping. A question is written only if the run in which it was asked has not ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GapRun(i64);

impl Store {
    /// Starts or stops keeping, and leaves what is not given as it is. It counts as a change of access, so every node
    /// knows of it at its next request.
    pub fn set_gaps(
        &self,
        actor: &Actor,
        is_on: Option<bool>,
        retention_days: Option<u32>,
    ) -> Result<GapSettings, StoreError> {
        let tenant = &actor.tenant;
        let method = match is_on {
            Some(true) => "gaps/on",
            Some(false) => "gaps/off",
            None => "gaps/set",
        };
        let event = actor.event(method, Some(tenant.as_str()));
        let settings = self.change_access(actor, event, |recording, event| {
            let before = settings_of(recording.sql, tenant)?;
            let is_on = is_on.unwrap_or(before.on);
            let retention_days = retention_days.unwrap_or(before.retention_days);
            if !(1..=MAX_RETENTION_DAYS).contains(&retention_days) {
                return Err(StoreError::Refused {
                    cause: format!("questions are kept for 1 to {MAX_RETENTION_DAYS} days"),
                    help: "choose another retention",
                });
            }
            let run = is_on.then_some(run_of(recording.sql, tenant)?.map_or_else(now, |run| run.0));
            recording.sql.run(
                "INSERT INTO gap_settings VALUES (?1, ?2, ?3)
                 ON CONFLICT (tenant) DO UPDATE SET run = ?2, retention_days = ?3",
                params![tenant.as_str(), run, retention_days],
            )?;
            event.detail = Some(format!("kept for {retention_days} days"));
            Ok(GapSettings { on: is_on, retention_days })
        })?;
        self.forget_old_gaps(tenant)?;
        Ok(settings)
    }

    /// Deletes the questions of one project or all, which hold `matching` if that is given. Returns how many there were.
    pub fn delete_gaps(
        &self,
        actor: &Actor,
        project: Option<&Project>,
        matching: Option<&str>,
    ) -> Result<u32, StoreError> {
        let tenant = actor.tenant.as_str();
        let event = Event { project: project.map(ToString::to_string), ..actor.event("gaps/delete", None) };
        let deleted = self.change_access(actor, event, |recording, event| {
            let sql = recording.sql;
            check_project(sql, &actor.tenant, project)?;
            let matching = words_to_match(matching)?;
            sql.take_time()?;
            sql.run("UPDATE gap_settings SET run = run + 1 WHERE tenant = ?1", params![tenant])?;
            let chosen = params![tenant, project.map(Project::as_str), matching];
            let statement =
                "SELECT COUNT(*) FROM (SELECT DISTINCT project, language, question FROM gaps WHERE tenant = ?1
                AND (project = ?2 OR ?2 IS NULL) AND instr(question, ?3) > 0 AND question != '') AS questions";
            let deleted = sql.first(statement, chosen, |row| row.get::<u32>(0))?.unwrap_or(0);
            sql.run(
                "DELETE FROM gaps WHERE tenant = ?1 AND (project = ?2 OR ?2 IS NULL) AND instr(question, ?3) > 0",
                chosen,
            )?;
            event.detail = Some(format!("{deleted} questions"));
            Ok(deleted)
        })?;
        self.location().flush_journal()?;
        Ok(deleted)
    }
}

/// Nothing, unless the tenant keeps questions now.
pub(crate) fn run_of(sql: &Connection, tenant: &Tenant) -> Result<Option<GapRun>, StoreError> {
    let statement = "SELECT run FROM gap_settings WHERE tenant = ?1 AND run IS NOT NULL";
    sql.first(statement, params![tenant.as_str()], |row| row.get(0).map(GapRun))
}

fn settings_of(sql: &Connection, tenant: &Tenant) -> Result<GapSettings, StoreError> {
    let found = sql.first("SELECT * FROM gap_settings WHERE tenant = ?1", params![tenant.as_str()], |row| {
        Ok(GapSettings { on: row.get::<Option<i64>>("run")?.is_some(), retention_days: row.get("retention_days")? })
    })?;
    Ok(found.unwrap_or(GapSettings { on: false, retention_days: USUAL_RETENTION_DAYS }))
}

/// On PostgreSQL a change of access does not wait for what is staged. With this it does, so that no question is written
/// after the command that stopped the keeping, or deleted it, has returned.
fn hold_settings(sql: &Connection, tenant: &Tenant) -> Result<(), StoreError> {
    sql.run("UPDATE gap_settings SET run = run WHERE tenant = ?1", params![tenant.as_str()]).map(drop)
}

/// A misspelt project would otherwise seem to have no gaps. One that was transferred has left its questions here.
fn check_project(sql: &Connection, tenant: &Tenant, project: Option<&Project>) -> Result<(), StoreError> {
    let Some(project) = project else { return Ok(()) };
    let statement = "SELECT 1 FROM projects WHERE tenant = ?1 AND name = ?2
        UNION ALL SELECT 1 FROM gaps WHERE tenant = ?1 AND project = ?2 LIMIT 1";
    let found = sql.first(statement, params![tenant.as_str(), project.as_str()], |_| Ok(()))?;
    found.ok_or_else(|| StoreError::NoSuchProject(project.clone()))
}

/// Spelt as questions are stored. Every question holds the empty text, so nothing else may come to that.
fn words_to_match(matching: Option<&str>) -> Result<String, StoreError> {
    let words = spelling::common(&spelling::visible(matching.unwrap_or_default()));
    if matching.is_some() && words.is_empty() {
        return Err(StoreError::Refused {
            cause: "the text to match has no words".to_owned(),
            help: "give a part of a question, or match nothing to have them all",
        });
    }
    Ok(words)
}

fn day_of(time: Timestamp) -> i64 {
    time.as_second().div_euclid(SECONDS_A_DAY)
}

fn today() -> i64 {
    day_of(Timestamp::now())
}

fn date_of(day: i64) -> Result<Date, StoreError> {
    let start = Timestamp::from_second(day.saturating_mul(SECONDS_A_DAY)).map_err(StoreError::damaged)?;
    Ok(TimeZone::UTC.to_datetime(start).date())
}
