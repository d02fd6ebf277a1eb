//! What was observed, as checks and gates. Nothing passes by having nothing to observe.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use jiff::Timestamp;
use scopewell_catalogue::AcceptedRisk;
use serde::Serialize;

use crate::rules::{self, Gate, Rule};
use crate::wire::Seen;

const FAILURES_KEPT: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Outcome {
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
    pub(crate) gates: Vec<GateResult>,
    pub(crate) checks: Vec<Check>,
    pub(crate) lapsed_risks: Vec<AcceptedRisk>,
    /// The plan does not name them as safe, so no check covers them.
    pub(crate) tools_not_called: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct GateResult {
    pub(crate) name: &'static str,
    pub(crate) blocks: &'static str,
    pub(crate) outcome: Outcome,
    /// The checks that keep it from passing.
    pub(crate) held_by: Vec<&'static str>,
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

/// A check that is never mentioned here is about a feature that the server does not have.
#[derive(Default)]
pub(crate) struct Observations(BTreeMap<&'static str, Tally>);

#[derive(Default)]
struct Tally {
    count: usize,
    failures: Vec<Failure>,
    obstacles: BTreeSet<String>,
}

impl Observations {
    /// An exchange that went wrong on the way shows no fault, but does not show its absence either.
    pub(crate) fn judge(&mut self, rule: Rule, seen: &Seen, fault: Option<String>) {
        match (&seen.trouble, fault) {
            (Some(trouble), None) => self.skip(rule, trouble),
            (_, fault) => self.record(rule, fault.map(|what| Failure { what, exchange: Some(seen.number) })),
        }
    }

    pub(crate) fn note(&mut self, rule: Rule, fault: Option<String>) {
        self.record(rule, fault.map(|what| Failure { what, exchange: None }));
    }

    pub(crate) fn skip(&mut self, rule: Rule, reason: impl ToString) {
        self.0.entry(rule.name).or_default().obstacles.insert(reason.to_string());
    }

    /// Leaves the check not run, unless something is observed for it.
    pub(crate) fn require(&mut self, rule: Rule, needs: &str) {
        if self.0.get(rule.name).is_none_or(|tally| tally.count == 0 && tally.obstacles.is_empty()) {
            self.skip(rule, format!("it needs {needs}"));
        }
    }

    fn record(&mut self, rule: Rule, failure: Option<Failure>) {
        let tally = self.0.entry(rule.name).or_default();
        tally.count += 1;
        if tally.failures.len() < FAILURES_KEPT {
            tally.failures.extend(failure);
        }
    }

    /// `clean` takes the secrets out of a text.
    pub(crate) fn conclude(
        mut self,
        risks: &[AcceptedRisk],
        clean: impl Fn(&str) -> String,
    ) -> (Vec<GateResult>, Vec<Check>) {
        let checks: Vec<_> = rules::ALL
            .iter()
            .filter_map(|&rule| {
                let Tally { count, mut failures, obstacles } = self.0.remove(rule.name)?;
                failures.iter_mut().for_each(|failure| failure.what = clean(&failure.what));
                let (outcome, reason) = match (failures.first(), obstacles.first()) {
                    (Some(failure), _) => (Outcome::Fail, Some(failure.what.clone())),
                    (_, Some(obstacle)) => (Outcome::NotRun, Some(clean(obstacle))),
                    _ => (Outcome::Pass, None),
                };
                // A risk is something that was found. What was never tried cannot be accepted.
                let accepted =
                    risks.iter().find(|risk| outcome == Outcome::Fail && risk.covers(rule.name, "")).cloned();
                Some(Check { rule, outcome, reason, observations: count, failures, accepted })
            })
            .collect();
        let gates = Gate::ALL.map(|(gate, name, blocks)| {
            let own = || checks.iter().filter(|check| check.rule.gates.contains(&gate));
            let held_by = own().filter(|check| check.counted() != Outcome::Pass).map(|check| check.rule.name).collect();
            GateResult { name, blocks, outcome: own().map(Check::counted).max().unwrap_or(Outcome::NotRun), held_by }
        });
        (gates.into(), checks)
    }
}

impl Check {
    pub(crate) fn counted(&self) -> Outcome {
        if self.accepted.is_some() { Outcome::Pass } else { self.outcome }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Pass => "pass",
            Self::NotRun => "not_run",
            Self::Fail => "fail",
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Check { rule, outcome, reason, accepted, .. } in &self.checks {
            writeln!(
                formatter,
                "{outcome:8} {} {:21} {}",
                rule.control,
                rule.name,
                reason.as_deref().unwrap_or(rule.summary)
            )?;
            accepted.iter().try_for_each(|risk| {
                writeln!(formatter, "{:12}accepted by {} until {}", "", risk.owner, risk.review.strftime("%Y-%m-%d"))
            })?;
        }
        self.lapsed_risks.iter().try_for_each(|risk| {
            writeln!(formatter, "The acceptance of {} has lapsed; {} should look again.", risk.rule, risk.owner)
        })?;
        if !self.tools_not_called.is_empty() {
            writeln!(formatter, "Not in the plan, and so not tested: {}", self.tools_not_called.join(", "))?;
        }
        writeln!(formatter, "\nGates")?;
        self.gates.iter().try_for_each(|gate| {
            writeln!(formatter, "{:8} {:11} {}", gate.outcome, gate.name, gate.held_by.join(", "))
        })?;
        write!(
            formatter,
            "\n{} after {} requests in {}.",
            if self.passed { "Passed" } else { "Not passed" },
            self.requests,
            if self.eras.is_empty() { "no revision".to_owned() } else { self.eras.join(" and ") }
        )
    }
}
