//! A review as plain text, and the choice among its forms. A server's own text stays text in each.

use std::fmt::Write;

use serde::Deserialize;

use super::{Declarations, Finding, Review, Severity, rules, shown};
use crate::AcceptedRisk;
use crate::text::one_line;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Text,
    Json,
    Markdown,
    Sarif,
    /// The method alone (V7).
    Publishable,
}

impl Review {
    /// `file` is the name and text of the file that was reviewed, if one was.
    pub fn render(&self, format: Format, file: Option<(&str, &str)>) -> String {
        match format {
            Format::Text => self.text(),
            Format::Json => format!("{:#}", serde_json::json!(self)),
            Format::Markdown => self.markdown(),
            Format::Sarif => format!("{:#}", self.sarif(file)),
            Format::Publishable => {
                let is_used = |name| !rules::OF_CONFIGURATION.iter().any(|rule| rule.name == name);
                method("an MCP server review", "The server's whole catalogue was read", is_used)
            }
        }
    }

    fn text(&self) -> String {
        let mut out = headline(&self.findings).map(|line| line + "\n\n").unwrap_or_default();
        let _ = writeln!(out, "{}\n{}", self.server, self.digest);
        out += &findings(&self.findings);
        out += &declarations(&self.declarations);
        out += "\nBoundaries\n";
        for boundary in &self.boundaries {
            let _ = writeln!(
                out,
                "  {}: crossed by {}. Scope is set by {}.",
                boundary.between, boundary.principal, boundary.scope_set_by
            );
        }
        out += "\nPaths\n";
        for path in &self.surface {
            let _ = writeln!(out, "  {}: {}", path.target, path.mark_names());
        }
        out + &open_questions(&self.open_questions) + "\n" + &totals(&self.findings)
    }
}

/// A report's first line. A tool that runs code can do all that any other finding warns of.
pub(super) fn headline(findings: &[Finding]) -> Option<String> {
    let code = findings.iter().filter(|finding| finding.rule.name == rules::RUNS_CODE.name);
    let places: Vec<_> = code.map(Finding::place).collect();
    (!places.is_empty()).then(|| shown(&format!("Runs any code: {}", places.join(", "))))
}

pub(super) fn findings(findings: &[Finding]) -> String {
    let mut out = String::new();
    for alike in findings.chunk_by(|a, b| a.rule.summary == b.rule.summary) {
        let Some(Finding { rule, .. }) = alike.first() else { continue };
        let severity = rule.severity.to_string().to_uppercase();
        let _ = writeln!(out, "\n{severity} {} ({}, {})\n  {}", rule.name, rule.control, rule.owasp, rule.summary);
        for finding in alike {
            let _ = writeln!(out, "    {}: {}{}", finding.place(), finding.evidence, acceptance(finding));
        }
        let _ = writeln!(out, "  Remedy: {}", rule.remedy);
    }
    out
}

pub(super) fn declarations(declared: &Declarations) -> String {
    let Some(statement) = &declared.statement else { return String::new() };
    let mut out = format!("\nAuthority\n  {}\n", one_line(statement));
    for risk in &declared.accepted_risks {
        let [rule, target, exposes, offset_by, owner, day] = fields_of(risk);
        let _ = writeln!(out, "  {owner} accepts {rule} at {target} until {day}.");
        let _ = writeln!(out, "    Exposes: {exposes}\n    Offset by: {offset_by}");
    }
    for risk in &declared.lapsed_risks {
        let (rule, owner) = (one_line(&risk.rule), one_line(&risk.owner));
        let _ = writeln!(out, "  The acceptance of {rule} has lapsed; {owner} should look again.");
    }
    out
}

pub(super) fn open_questions(questions: &[&str]) -> String {
    format!("\nOpen questions\n  {}\n", questions.join("\n  "))
}

pub(super) fn totals(findings: &[Finding]) -> String {
    let count = |severity| {
        let open = findings.iter().filter(|finding| finding.rule.severity == severity && finding.accepted.is_none());
        format!("{} {severity}", open.count())
    };
    format!("Findings: {}.", [Severity::High, Severity::Medium, Severity::Low, Severity::Note].map(count).join(", "))
}

/// Its rule, target, exposure, offset, owner and last day, each whole and on one line.
pub(super) fn fields_of(risk: &AcceptedRisk) -> [String; 6] {
    let target = risk.target.as_deref().unwrap_or("every target");
    let day = risk.review.strftime("%Y-%m-%d").to_string();
    [&risk.rule, target, &risk.exposes, &risk.offset_by, &risk.owner, &day].map(one_line)
}

pub(super) fn acceptance(finding: &Finding) -> String {
    let Some([.., owner, day]) = finding.accepted.as_ref().map(fields_of) else { return String::new() };
    format!(" (accepted by {owner} until {day})")
}

/// The same whatever was reviewed, so it can disclose nothing.
pub(super) fn method(subject: &str, reading: &str, is_used: impl Fn(&'static str) -> bool) -> String {
    let used = rules::ALL.iter().filter(|rule| is_used(rule.name));
    let rules: String =
        used.map(|rule| format!("| {} | {} | {} |\n", rule.summary, rule.control, rule.owasp)).collect();
    format!(
        "# Method of {subject}\n\n{reading}: its identity, instructions, tools, prompts, resources and templates.\n\
         No tool was called, and no model was used. Each path was marked by what it can do, and the trust boundaries were drawn.\n\
         What cannot be seen from outside was recorded as an open question. This page gives no results.\n\n\
         | Looked for | Control | OWASP MCP Top 10 |\n|---|---|---|\n{rules}"
    )
}
