//! The questions that were kept, by project and language.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::civil::Date;
use scopewell_scope::{Language, Project};
use serde::{Deserialize, Serialize};

use super::{GapSettings, check_project, date_of, day_of, settings_of, words_to_match};
use crate::database::{Row, params};
use crate::{Actor, Event, Store, StoreError};

/// Which questions to list. A time stands for its whole day in UTC.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GapFilter {
    pub project: Option<Project>,
    pub language: Option<Language>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    /// A part of the question.
    pub matching: Option<String>,
    pub min_asked: Option<u32>,
    /// For each project and language.
    pub limit: Option<u32>,
}

#[derive(Serialize, Deserialize)]
pub struct GapReport {
    #[serde(flatten)]
    pub settings: GapSettings,
    /// Most asked first.
    pub groups: Vec<GapGroup>,
    /// How often a question found its day full. Nothing else is known of those, so only the days are filtered.
    pub not_kept: i64,
}

#[derive(Serialize, Deserialize)]
pub struct GapGroup {
    /// `None` where several were searched.
    pub project: Option<Project>,
    /// The same.
    pub language: Option<Language>,
    pub asked: i64,
    /// Most asked first.
    pub questions: Vec<Gap>,
    /// How many questions the limit left out.
    pub more: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Gap {
    /// A reader's own words.
    pub question: String,
    pub asked: i64,
    pub last_asked: Date,
}

impl Store {
    /// It first deletes what is past its retention, in case no server is running to do that.
    pub fn list_gaps(&self, actor: &Actor, filter: &GapFilter) -> Result<GapReport, StoreError> {
        let tenant = &actor.tenant;
        let project = filter.project.as_ref().map(Project::as_str);
        let language = filter.language.as_ref().map(Language::as_str);
        self.record(Event { project: project.map(str::to_owned), ..actor.event("gaps/list", None) })?;
        let matching = words_to_match(filter.matching.as_deref())?;
        let first_day = filter.since.map_or(i64::MIN, day_of);
        let last_day = filter.until.map_or(i64::MAX, day_of);
        if first_day > last_day {
            return Err(StoreError::Refused { cause: "--since is later than --until".to_owned(), help: "swap them" });
        }
        self.forget_old_gaps(tenant)?;

        self.scan(tenant, |sql| {
            check_project(sql, tenant, filter.project.as_ref())?;
            let statement =
                "SELECT project, language, question, CAST(SUM(asked) AS BIGINT) AS times, MAX(day) AS last_day
                FROM gaps WHERE tenant = ?1 AND day >= ?2 AND day <= ?3 AND question != ''
                  AND (project = ?4 OR ?4 IS NULL) AND (language = ?5 OR ?5 IS NULL) AND instr(question, ?6) > 0
                GROUP BY project, language, question ORDER BY times DESC, question";
            let mut found = BTreeMap::<_, Vec<Gap>>::new();
            sql.each(statement, params![tenant.as_str(), first_day, last_day, project, language, matching], |row| {
                let gap = Gap {
                    question: row.get("question")?,
                    asked: row.get("times")?,
                    last_asked: date_of(row.get("last_day")?)?,
                };
                if gap.asked >= filter.min_asked.map_or(0, i64::from) {
                    found.entry(place_of(row)?).or_default().push(gap);
                }
                Ok(())
            })?;
            let statement = "SELECT CAST(COALESCE(SUM(asked), 0) AS BIGINT) FROM gaps
                WHERE tenant = ?1 AND day >= ?2 AND day <= ?3 AND question = ''";
            let not_kept = sql.first(statement, params![tenant.as_str(), first_day, last_day], |row| row.get(0))?;
            Ok(GapReport {
                settings: settings_of(sql, tenant)?,
                groups: groups_of(found, filter.limit),
                not_kept: not_kept.unwrap_or(0),
            })
        })
    }
}

type Place = (Option<Project>, Option<Language>);

fn place_of(row: &Row<'_>) -> Result<Place, StoreError> {
    let project = if row.text("project")?.is_empty() { None } else { Some(row.parsed("project")?) };
    let language = if row.text("language")?.is_empty() { None } else { Some(row.parsed("language")?) };
    Ok((project, language))
}

fn groups_of(found: BTreeMap<Place, Vec<Gap>>, limit: Option<u32>) -> Vec<GapGroup> {
    let limit = limit.map_or(usize::MAX, |limit| limit as usize);
    let mut groups = Vec::new();
    for ((project, language), mut questions) in found {
        let asked = questions.iter().map(|gap| gap.asked).sum();
        let more = questions.len().saturating_sub(limit);
        questions.truncate(limit);
        groups.push(GapGroup { project, language, asked, questions, more });
    }
    groups.sort_by_key(|group| Reverse(group.asked));
    groups
}
