//! SARIF 2.1.0, with the location, fingerprint and severity that code scanning needs for each result.

use serde_json::{Value, json};

use super::markdown::escaped;
use super::{Finding, Review, Severity, rules};
use crate::digest_of;

/// Stands for a live server, since a result must be in some file.
const NO_FILE: &str = "mcp-server";
/// As many as GitHub's own hashes have.
const FINGERPRINT_DIGITS: usize = 16;

impl Review {
    pub(super) fn sarif(&self, file: Option<(&str, &str)>) -> Value {
        let (name, text) = file.unwrap_or((NO_FILE, ""));
        let line_of = |Finding { target, .. }: &Finding| {
            let quoted = format!("\"{}\"", target.split_once('/').map_or(target.as_str(), |(_, name)| name));
            let position = |wanted: &str| text.lines().position(|line| line.contains(wanted));
            position(&format!("\"name\": {quoted}")).or_else(|| position(&quoted)).unwrap_or(0) + 1
        };
        log(name, &self.findings, line_of, &[])
    }
}

/// `failures` say what could not be reviewed.
pub(super) fn log(file: &str, findings: &[Finding], line_of: impl Fn(&Finding) -> usize, failures: &[String]) -> Value {
    let uri = url::Url::from_file_path(file)
        .map_or_else(|()| file.trim_start_matches("./").replace('%', "%25").replace(' ', "%20"), String::from);
    let rules = rules::ALL.iter().map(|rule| {
        json!({
            "id": rule.name, "shortDescription": {"text": rule.summary}, "fullDescription": {"text": rule.summary}, "help": {"text": rule.remedy},
            "defaultConfiguration": {"level": levels(rule.severity).0},
            "properties": {"security-severity": levels(rule.severity).1, "tags": ["security", rule.control, rule.owasp]},
        })
    });
    let results = findings.iter().map(|finding @ Finding { rule, evidence, accepted, .. }| {
        let place = finding.place();
        let suppression = accepted.iter().map(|risk| json!({"kind": "external", "status": "accepted", "justification": risk.offset_by}));
        json!({
            "ruleId": rule.name, "level": levels(rule.severity).0,
            "message": message(&format!("{}: {} Evidence: {}", escaped(&place), rule.summary, escaped(evidence))),
            "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line_of(finding)}}, "logicalLocations": [{"fullyQualifiedName": place}]}],
            "partialFingerprints": fingerprints(finding),
            "suppressions": Value::from_iter(suppression),
        })
    });
    let notifications = failures.iter().map(|failure| json!({"level": "error", "message": message(&escaped(failure))}));
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "Scopewell", "version": env!("CARGO_PKG_VERSION"), "rules": Value::from_iter(rules)}},
            "invocations": [{"executionSuccessful": failures.is_empty(), "toolExecutionNotifications": Value::from_iter(notifications)}],
            "results": Value::from_iter(results),
        }],
    })
}

/// GitHub reads only `primaryLocationLineHash`. It is not made from the line's text here, since a live server has no
/// lines, many findings can share one, and a configuration's line may hold a secret.
fn fingerprints(finding: &Finding) -> Value {
    let digest = digest_of(&json!([finding.rule.name, finding.place()]));
    let digits: String = digest.trim_start_matches("sha256:").chars().take(FINGERPRINT_DIGITS).collect();
    json!({"primaryLocationLineHash": format!("{digits}:1"), "ruleAndTarget/v1": digest})
}

fn message(text: &str) -> Value {
    json!({"text": text.replace('{', "{{").replace('}', "}}")})
}

fn levels(severity: Severity) -> (&'static str, &'static str) {
    match severity {
        Severity::High => ("error", "8.0"),
        Severity::Medium => ("warning", "5.5"),
        Severity::Low => ("note", "3.0"),
        Severity::Note => ("note", "0.5"),
    }
}
