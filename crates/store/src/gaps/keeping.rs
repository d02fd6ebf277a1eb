//! Writing down the questions that a node has gathered.

use std::collections::{BTreeMap, HashMap, HashSet};

use scopewell_scope::{Language, Project, Tenant};

use super::{GapRun, hold_settings, run_of, secrets, spelling, today};
use crate::database::{Connection, Param, Row, params};
use crate::{Store, StoreError};

/// Different questions, for each tenant. Further ones are only counted.
pub const GAPS_PER_DAY: usize = 1000;
const MAX_CHARS: usize = 300;

/// A question that had no good match, as it was asked.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Unanswered {
    /// `None` where several were searched.
    pub project: Option<Project>,
    /// The same.
    pub language: Option<Language>,
    pub text: String,
}

/// Some of a tenant's, with how often each was asked and in no order.
#[derive(Default)]
pub struct UnansweredBatch {
    asked: HashMap<Unanswered, i64>,
    not_kept: i64,
}

/// What tells one of a day's rows from the others.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Subject {
    project: String,
    language: String,
    question: String,
}

impl UnansweredBatch {
    /// It holds no more than a day has room for.
    pub fn add(&mut self, question: Unanswered) {
        if self.asked.len() < GAPS_PER_DAY || self.asked.contains_key(&question) {
            *self.asked.entry(question).or_default() += 1;
        } else {
            self.not_kept += 1;
        }
    }
}

impl Store {
    /// Stores them without their secrets, unless `run` has ended.
    pub fn keep_gaps(&self, tenant: &Tenant, run: GapRun, batch: UnansweredBatch) -> Result<(), StoreError> {
        let mut asked = BTreeMap::<Subject, i64>::new();
        for (Unanswered { project, language, text }, times) in batch.asked {
            let subject = Subject {
                project: project.map(|name| name.to_string()).unwrap_or_default(),
                language: language.map(|tag| tag.to_string()).unwrap_or_default(),
                question: self.stored_form(&text),
            };
            if !subject.question.is_empty() {
                *asked.entry(subject).or_default() += times;
            }
        }
        self.stage(tenant, |sql| {
            hold_settings(sql, tenant)?;
            if run_of(sql, tenant)? != Some(run) {
                return Ok(());
            }
            let day = today();
            let statement = "SELECT * FROM gaps WHERE tenant = ?1 AND day = ?2 AND question != ''";
            let known: HashSet<_> =
                sql.all(statement, params![tenant.as_str(), day], Subject::of)?.into_iter().collect();
            let mut room = GAPS_PER_DAY.saturating_sub(known.len());
            let mut not_kept = batch.not_kept;
            let mut rows = Vec::new();
            for (subject, times) in asked {
                if known.contains(&subject) {
                    rows.push((subject, times));
                } else if room > 0 {
                    room -= 1;
                    rows.push((subject, times));
                } else {
                    not_kept += times;
                }
            }
            if not_kept > 0 {
                rows.push((Subject::default(), not_kept));
            }
            add_rows(sql, tenant, day, &rows)
        })
    }

    fn stored_form(&self, text: &str) -> String {
        let patterns = self.redaction.patterns();
        let mut whole = spelling::common(&secrets::remove(&spelling::visible(text), patterns));
        // Other spacing or case can make a new match.
        if let Some(patterns) = patterns {
            whole = patterns.replace_all(&whole, secrets::REMOVED).into_owned();
        }
        // The cut comes last, so that it leaves no half of a secret.
        spelling::common(&whole.chars().take(MAX_CHARS).collect::<String>())
    }
}

impl Subject {
    pub(super) fn of(row: &Row<'_>) -> Result<Self, StoreError> {
        Ok(Self { project: row.get("project")?, language: row.get("language")?, question: row.get("question")? })
    }
}

pub(super) fn add_rows(sql: &Connection, tenant: &Tenant, day: i64, rows: &[(Subject, i64)]) -> Result<(), StoreError> {
    let mut values = Vec::new();
    for (Subject { project, language, question }, asked) in rows {
        let tenant = str::value(tenant.as_str());
        values.push([tenant, day.value(), project.value(), language.value(), question.value(), asked.value()]);
    }
    let statement = "INSERT INTO gaps VALUES (?1, ?2, ?3, ?4, ?5, ?6)
        ON CONFLICT (tenant, day, project, language, question) DO UPDATE SET asked = gaps.asked + excluded.asked";
    sql.run_each(statement, &values).map(drop)
}
