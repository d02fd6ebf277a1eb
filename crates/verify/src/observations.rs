//! What the probes saw, and the checks and gates that follow. Nothing passes by having nothing to observe.

use std::collections::BTreeMap;

use scopewell_catalogue::AcceptedRisk;

use crate::reply::Seen;
use crate::report::{Check, Failure, GateResult, Outcome};
use crate::rules::{self, Gate, Rule};

const FAILURES_KEPT: usize = 20;

#[derive(Default)]
pub(crate) struct Observations(BTreeMap<&'static str, Observed>);

#[derive(Default)]
struct Observed {
    count: usize,
    failures: Vec<Failure>,
    /// The first thing that kept a part of it from running.
    obstacle: Option<String>,
    /// Why it does not apply.
    lack: Option<String>,
    /// That it did not run holds no gate.
    is_optional: bool,
}

impl Observations {
    /// An exchange that went wrong on the way shows no fault, but does not show its absence either.
    pub(crate) fn judge(&mut self, rule: Rule, seen: &Seen, fault: Option<String>) {
        match (&seen.trouble, fault) {
            (Some(trouble), None) => self.skip(rule, format!("{trouble} [exchange {}]", seen.number)),
            (_, fault) => self.record(rule, fault.map(|what| Failure { what, exchange: Some(seen.number) })),
        }
    }

    /// For an exchange whose control did not work. It can show a fault, but not the absence of one.
    pub(crate) fn judge_if(&mut self, is_controlled: bool, rule: Rule, seen: &Seen, fault: Option<String>) {
        if is_controlled || fault.is_some() {
            self.judge(rule, seen, fault);
        }
    }

    pub(crate) fn note(&mut self, rule: Rule, fault: Option<String>) {
        self.record(rule, fault.map(|what| Failure { what, exchange: None }));
    }

    pub(crate) fn skip(&mut self, rule: Rule, reason: impl ToString) {
        let observed = self.of(rule);
        if observed.obstacle.is_none() || observed.is_optional {
            (observed.obstacle, observed.is_optional) = (Some(reason.to_string()), false);
        }
    }

    /// The same, for a check that does not hold its gate by not running.
    pub(crate) fn skip_optional(&mut self, rule: Rule, reason: impl ToString) {
        let observed = self.of(rule);
        if observed.obstacle.is_none() {
            (observed.obstacle, observed.is_optional) = (Some(reason.to_string()), true);
        }
    }

    /// Leaves the check not run, unless something is known of it.
    pub(crate) fn require(&mut self, rule: Rule, needs: &str) {
        if self.is_untouched(rule) {
            self.skip(rule, format!("it needs {needs}"));
        }
    }

    /// Makes the check not applicable, unless something is known of it.
    pub(crate) fn excuse(&mut self, rule: Rule, lack: impl ToString) {
        if self.is_untouched(rule) {
            self.of(rule).lack = Some(lack.to_string());
        }
    }

    pub(crate) fn is_untouched(&self, rule: Rule) -> bool {
        self.0.get(rule.name).is_none_or(|known| known.count == 0 && known.obstacle.is_none() && known.lack.is_none())
    }

    fn of(&mut self, rule: Rule) -> &mut Observed {
        self.0.entry(rule.name).or_default()
    }

    fn record(&mut self, rule: Rule, failure: Option<Failure>) {
        let Observed { count, failures, .. } = self.of(rule);
        *count += 1;
        let is_new = |failure: &Failure| failures.iter().all(|known| known.what != failure.what);
        if let Some(failure) = failure.filter(|failure| failures.len() < FAILURES_KEPT && is_new(failure)) {
            failures.push(failure);
        }
    }

    /// `clean` takes the secrets out of a text.
    pub(crate) fn conclude(
        mut self,
        risks: &[AcceptedRisk],
        clean: impl Fn(&str) -> String,
    ) -> (Vec<GateResult>, Vec<Check>) {
        let mut checks = Vec::new();
        for &(mut rule) in rules::ALL {
            let Observed { count, mut failures, obstacle, lack, is_optional } =
                self.0.remove(rule.name).unwrap_or_default();
            failures.iter_mut().for_each(|failure| failure.what = clean(&failure.what));
            let (outcome, reason) = match (failures.first(), obstacle, lack) {
                (Some(failure), ..) => (Outcome::Fail, Some(failure.what.clone())),
                (_, Some(obstacle), _) if risks.iter().any(|risk| risk.rule == rule.name) => {
                    (Outcome::NotRun, Some(format!("{}. An accepted risk covers only a failure", clean(&obstacle))))
                }
                (_, Some(obstacle), _) => (Outcome::NotRun, Some(clean(&obstacle))),
                _ if count > 0 => (Outcome::Pass, None),
                (.., Some(lack)) => (Outcome::NotApplicable, Some(clean(&lack))),
                _ => (Outcome::NotRun, Some("the plan gave it nothing to observe".to_owned())),
            };
            if is_optional && outcome == Outcome::NotRun {
                rule.gates = &[];
            }
            // A risk is something that was found. What was never tried cannot be accepted.
            let accepted = risks.iter().find(|risk| outcome == Outcome::Fail && risk.covers(rule.name, "")).cloned();
            checks.push(Check { rule, outcome, reason, observations: count, failures, accepted });
        }
        let gates = Gate::ALL.map(|(gate, name, blocks)| gate_result(gate, name, blocks, &checks));
        (gates.into(), checks)
    }
}

fn gate_result(gate: Gate, name: &'static str, blocks: &'static str, checks: &[Check]) -> GateResult {
    let own = || checks.iter().filter(|check| check.rule.gates.contains(&gate));
    let held_by: Vec<_> = own().filter(|check| check.counted().holds_a_gate()).map(|check| check.rule.name).collect();
    let lacked = own().find(|check| check.rule == gate.keystone() && check.outcome == Outcome::NotApplicable);
    let (outcome, reason) = match lacked {
        Some(keystone) if held_by.is_empty() && own().all(|check| check.accepted.is_none()) => {
            (Outcome::NotApplicable, keystone.reason.clone())
        }
        _ => (own().map(Check::counted).max().unwrap_or(Outcome::NotRun), None),
    };
    GateResult { name, blocks, outcome, held_by, reason }
}
