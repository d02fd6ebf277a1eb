//! A run's checks and gates, as they are shown and stored.

use std::collections::BTreeMap;
use std::fmt;

use jiff::Timestamp;
use scopewell_catalogue::AcceptedRisk;
use serde::{Deserialize, Serialize};

use crate::rules::Rule;

const FAILURES_PRINTED: usize = 3;

/// From the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outcome {
    /// The server does not have what it is about.
    NotApplicable,
    Pass,
    NotRun,
    Fail,
}

#[derive(Serialize)]
pub struct Report {
    pub passed: bool,
    pub(crate) server: String,
    pub(crate) started: Timestamp,
    pub(crate) ended: Timestamp,
    pub(crate) eras: Vec<&'static str>,
    pub(crate) requests: usize,
    /// Of the plan, the catalogue and each policy file.
    pub(crate) digests: BTreeMap<String, String>,
    pub(crate) covered: Covered,
    pub(crate) gates: Vec<GateResult>,
    pub(crate) checks: Vec<Check>,
    pub(crate) lapsed_risks: Vec<AcceptedRisk>,
    /// The plan does not name them as safe, so no check covers them.
    pub(crate) tools_not_called: Vec<String>,
    /// What the plan leaves out on purpose, with its reasons.
    pub(crate) untested: BTreeMap<String, String>,
}

/// The names of what the plan has.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Covered {
    pub(crate) identities: Vec<String>,
    pub(crate) objects: Vec<String>,
    pub(crate) calls: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct GateResult {
    pub(crate) name: &'static str,
    pub(crate) blocks: &'static str,
    pub(crate) outcome: Outcome,
    /// The checks that keep it from passing.
    pub(crate) held_by: Vec<&'static str>,
    /// Why it does not apply.
    pub(crate) reason: Option<String>,
}

#[derive(Serialize)]
pub(crate) struct Check {
    #[serde(flatten)]
    pub(crate) rule: Rule,
    pub(crate) outcome: Outcome,
    pub(crate) reason: Option<String>,
    pub(crate) observations: usize,
    pub(crate) failures: Vec<Failure>,
    pub(crate) accepted: Option<AcceptedRisk>,
}

#[derive(Serialize)]
pub(crate) struct Failure {
    pub(crate) what: String,
    /// Its number in `exchanges.jsonl`.
    pub(crate) exchange: Option<usize>,
}

impl Check {
    pub(crate) fn counted(&self) -> Outcome {
        if self.accepted.is_some() { Outcome::Pass } else { self.outcome }
    }
}

impl Outcome {
    pub(crate) fn holds_a_gate(self) -> bool {
        self > Self::Pass
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::NotApplicable => "not_applicable",
            Self::Pass => "pass",
            Self::NotRun => "not_run",
            Self::Fail => "fail",
        })
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.exchange {
            Some(number) => write!(formatter, "{} [exchange {number}]", self.what),
            None => formatter.write_str(&self.what),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Check { rule, outcome, reason, accepted, failures, .. } in &self.checks {
            let mut lines = Vec::from_iter(failures.iter().take(FAILURES_PRINTED).map(Failure::to_string));
            if failures.len() > FAILURES_PRINTED {
                lines.push("and more, which are in the report".to_owned());
            }
            let said = if lines.is_empty() {
                reason.as_deref().unwrap_or(rule.summary).to_owned()
            } else {
                lines.join(&format!("\n{:43}", ""))
            };
            writeln!(formatter, "{outcome:14} {} {:24} {said}", rule.control, rule.name)?;
            if let Some(risk) = accepted {
                writeln!(formatter, "{:43}accepted by {} until {}", "", risk.owner, risk.review.strftime("%Y-%m-%d"))?;
            }
        }
        for risk in &self.lapsed_risks {
            writeln!(formatter, "The acceptance of {} has lapsed; {} should look again.", risk.rule, risk.owner)?;
        }
        if !self.tools_not_called.is_empty() {
            writeln!(formatter, "Not in the plan, and so not tested: {}", self.tools_not_called.join(", "))?;
        }
        for (name, reason) in &self.untested {
            writeln!(formatter, "The plan leaves out {name}: {reason}")?;
        }
        writeln!(formatter, "\nGates")?;
        for GateResult { outcome, name, held_by, reason, .. } in &self.gates {
            let said = reason.clone().unwrap_or_else(|| held_by.join(", "));
            writeln!(formatter, "{}", format!("{outcome:14} {name:11} {said}").trim_end())?;
        }
        let verdict = if self.passed { "Passed" } else { "Not passed" };
        let eras = if self.eras.is_empty() { "no revision".to_owned() } else { self.eras.join(" and ") };
        write!(formatter, "\n{verdict} after {} requests in {eras}.", self.requests)
    }
}
