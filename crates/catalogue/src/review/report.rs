//! A review for people. A server's own text stays text in each form.

use std::fmt::Write;

use serde::Deserialize;

use super::{Finding, Review, Severity, rules};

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
            Format::Publishable => method(),
        }
    }

    fn text(&self) -> String {
        let mut out = format!("{}\n{}\n\nBoundaries\n", self.server, self.digest);
        self.boundaries.iter().for_each(|boundary| {
            _ = writeln!(
                out,
                "  {}: crossed by {}. Scope is set by {}.",
                boundary.between, boundary.principal, boundary.scope_set_by
            )
        });
        out += "\nPaths\n";
        self.surface.iter().for_each(|path| _ = writeln!(out, "  {}: {}", path.target, path.mark_names()));
        for alike in self.findings.chunk_by(|a, b| a.rule.name == b.rule.name) {
            let Some(Finding { rule, .. }) = alike.first() else { continue };
            let _ = writeln!(
                out,
                "\n{} {} ({}, {})\n  {}",
                rule.severity.to_string().to_uppercase(),
                rule.name,
                rule.control,
                rule.owasp,
                rule.summary
            );
            alike.iter().for_each(|finding| {
                _ = writeln!(out, "    {}: {}{}", finding.target, finding.evidence, acceptance(finding))
            });
            let _ = writeln!(out, "  Remedy: {}", rule.remedy);
        }
        out += "\nOpen questions\n";
        self.open_questions.iter().for_each(|question| _ = writeln!(out, "  {question}"));
        self.lapsed_risks.iter().for_each(|risk| {
            _ = write!(out, "\nThe acceptance of {} has lapsed; {} should look again.", risk.rule, risk.owner)
        });
        out + "\n" + &self.totals()
    }

    fn markdown(&self) -> String {
        let table = |heading: &[&str], rows: Vec<Vec<String>>| {
            let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
            let rows: String =
                rows.into_iter().map(|row| line(row.iter().map(|cell| escaped(cell)).collect())).collect();
            format!("| {} |\n|{}\n{rows}", heading.join(" | "), "---|".repeat(heading.len()))
        };
        let findings = self.findings.iter().map(|finding @ Finding { rule, target, evidence, .. }| {
            vec![
                rule.severity.to_string(),
                format!("{}: {}", rule.name, rule.summary),
                target.clone(),
                format!("{evidence}{}", acceptance(finding)),
                rule.remedy.to_owned(),
                format!("{}, {}", rule.control, rule.owasp),
            ]
        });
        let boundaries = self.boundaries.iter().map(|boundary| {
            vec![boundary.between.to_owned(), boundary.principal.to_owned(), boundary.scope_set_by.clone()]
        });
        format!(
            "# Review of {}\n\n{} The catalogue's digest is `{}`.\n\n## Findings\n\n{}\n## Boundaries\n\n{}\n## Paths\n\n{}\n## Open questions\n\n- {}",
            escaped(&self.server),
            self.totals(),
            self.digest,
            table(&["Severity", "Rule", "Target", "Evidence", "Remedy", "Control"], findings.collect()),
            table(&["Between", "Principal", "Scope is set by"], boundaries.collect()),
            table(
                &["Path", "Marks"],
                self.surface.iter().map(|path| vec![path.target.clone(), path.mark_names()]).collect()
            ),
            self.open_questions.join("\n- "),
        )
    }

    fn totals(&self) -> String {
        let count = |severity| {
            format!(
                "{} {severity}",
                self.findings
                    .iter()
                    .filter(|finding| finding.rule.severity == severity && finding.accepted.is_none())
                    .count()
            )
        };
        format!(
            "Findings: {}.",
            [Severity::High, Severity::Medium, Severity::Low, Severity::Note].map(count).join(", ")
        )
    }
}

fn acceptance(finding: &Finding) -> String {
    finding
        .accepted
        .as_ref()
        .map(|risk| format!(" (accepted by {} until {})", risk.owner, risk.review.strftime("%Y-%m-%d")))
        .unwrap_or_default()
}

/// With nothing that Markdown, HTML or an automatic link would act on.
pub(super) fn escaped(text: &str) -> String {
    text.chars().flat_map(|next| "\\`*_[]<>|!&~@:#".contains(next).then_some('\\').into_iter().chain([next])).collect()
}

/// The same for every server, so it can disclose nothing about one.
fn method() -> String {
    let rules: String =
        rules::ALL.iter().map(|rule| format!("| {} | {} | {} |\n", rule.summary, rule.control, rule.owasp)).collect();
    format!(
        "# Method of an MCP server review\n\nThe server's whole catalogue was read: its identity, instructions, tools, prompts, resources and templates.\n\
         No tool was called, and no model was used. Each path was marked by what it can do, and the trust boundaries were drawn.\n\
         What cannot be seen from outside was recorded as an open question. This page gives no results.\n\n\
         | Looked for | Control | OWASP MCP Top 10 |\n|---|---|---|\n{rules}"
    )
}
