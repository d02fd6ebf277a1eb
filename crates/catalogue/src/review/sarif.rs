//! SARIF 2.1.0, with the location, fingerprint and severity that code scanning needs for each result.

use serde_json::{Value, json};

use super::report::escaped;
use super::{Finding, Review, Severity, rules};
use crate::digest_of;

/// Stands for a live server, since a result must be in some file.
const NO_FILE: &str = "mcp-server";

impl Review {
    pub(super) fn sarif(&self, file: Option<(&str, &str)>) -> Value {
        let (name, text) = file.unwrap_or((NO_FILE, ""));
        let uri = url::Url::from_file_path(name)
            .map_or_else(|()| name.trim_start_matches("./").replace('%', "%25").replace(' ', "%20"), String::from);
        let rules = rules::ALL.iter().map(|rule| {
            json!({
                "id": rule.name, "shortDescription": {"text": rule.summary}, "fullDescription": {"text": rule.summary}, "help": {"text": rule.remedy},
                "defaultConfiguration": {"level": levels(rule.severity).0},
                "properties": {"security-severity": levels(rule.severity).1, "tags": ["security", rule.control, rule.owasp]},
            })
        });
        let results = self.findings.iter().map(|Finding { rule, target, evidence, accepted }| {
            let quoted = format!("\"{}\"", target.split_once('/').map_or(target.as_str(), |(_, name)| name));
            let line = text.lines().position(|line| line.contains(&quoted)).unwrap_or(0) + 1;
            let suppression = accepted.iter().map(|risk| json!({"kind": "external", "status": "accepted", "justification": risk.offset_by}));
            json!({
                "ruleId": rule.name, "level": levels(rule.severity).0,
                "message": {"text": format!("{}: {} Evidence: {}", escaped(target), rule.summary, escaped(evidence)).replace('{', "{{").replace('}', "}}")},
                "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}, "logicalLocations": [{"fullyQualifiedName": target}]}],
                "partialFingerprints": {"ruleAndTarget/v1": digest_of(&json!([rule.name, target]))},
                "suppressions": Value::from_iter(suppression),
            })
        });
        json!({
            "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
            "version": "2.1.0",
            "runs": [{"tool": {"driver": {"name": "Scopewell", "version": env!("CARGO_PKG_VERSION"), "rules": Value::from_iter(rules)}}, "results": Value::from_iter(results)}],
        })
    }
}

fn levels(severity: Severity) -> (&'static str, &'static str) {
    match severity {
        Severity::High => ("error", "8.0"),
        Severity::Medium => ("warning", "5.5"),
        Severity::Low => ("note", "3.0"),
        Severity::Note => ("note", "0.5"),
    }
}
