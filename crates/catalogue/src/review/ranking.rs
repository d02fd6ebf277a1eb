//! The order of findings, and the folding of those that would drown the rest.

use super::rules::{self, Rule};
use super::{Finding, Folded};

/// What the folded finding is about.
const ALL_TOOLS: &str = "tools";

/// Within a severity, the most harmful first. A rule that is not here comes after those that are.
const BY_HARM: &[Rule] = &[
    rules::RUNS_FOREIGN_CODE,
    rules::CHANGES_CLIENT,
    rules::ASKS_FOR_SECRETS,
    rules::LEAKS_THROUGH_LINK,
    rules::STEERS,
    rules::OVERRIDES,
    rules::WEAKENS_CONFIRMATION,
    rules::CONCEALS,
    rules::HIDDEN_TEXT,
    rules::DANGEROUS_COMBINATION,
    rules::WRITTEN_SECRET,
    rules::ANY_TOKEN,
    rules::NO_TLS,
    rules::RUNS_CODE,
    rules::RETURNS_SECRETS,
    rules::FALSE_READ_ONLY,
    rules::OPEN_URL,
    rules::OPEN_TEMPLATE,
    rules::SCOPE_ARGUMENT,
    rules::NO_AUTHORIZATION,
    rules::FOREIGN_ORIGIN,
    rules::PUBLIC_CACHE,
    rules::CONTEXT_ARGUMENT,
    rules::SECRET_ARGUMENT,
    rules::SHADOWED_TOOL,
    rules::UNFIXED_PACKAGE,
    rules::OPEN_PATH,
    rules::PRESSES,
    rules::UNSTATED_EFFECTS,
    rules::UNDESCRIBED,
];

pub(super) fn sort(findings: &mut [Finding]) {
    findings.sort_by_cached_key(|finding| {
        let rule = finding.rule;
        let harm = BY_HARM.iter().position(|known| known.name == rule.name).unwrap_or(usize::MAX);
        (rule.severity, harm, rule.name, rule.summary, finding.accepted.is_some(), finding.place())
    });
}

/// Most tools have an unbounded input. One that was accepted by name stays apart, so that it excuses no other.
pub(super) fn fold_unbounded_inputs(findings: &mut Vec<Finding>) {
    let is_folded = |finding: &mut Finding| {
        finding.rule.name == rules::UNBOUNDED.name && finding.accepted.as_ref().is_none_or(|risk| risk.target.is_none())
    };
    let each = findings.extract_if(.., is_folded);
    let folded: Vec<_> = each.map(|Finding { target, evidence, .. }| Folded { target, evidence }).collect();
    let names: Vec<_> = folded.iter().map(|part| part.target.strip_prefix("tools/").unwrap_or(&part.target)).collect();
    let evidence = match folded.as_slice() {
        [] => return,
        [only] => format!("{} ({})", names.concat(), only.evidence),
        several => format!("{} in all: {}", several.len(), names.join(", ")),
    };
    findings.push(Finding { folded, ..rules::UNBOUNDED.at(ALL_TOOLS, evidence) });
}
