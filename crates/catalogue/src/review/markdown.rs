//! A review as Markdown.

use super::report::{acceptance, fields_of, headline, totals};
use super::{Declarations, Finding, Review};
use crate::text::one_line;

impl Review {
    pub(super) fn markdown(&self) -> String {
        format!(
            "# Review of {}\n\n{} The catalogue's digest is `{}`.\n\n{}{}{}{}",
            escaped(&self.server),
            summary(&self.findings),
            self.digest,
            findings(&self.findings),
            declarations(&self.declarations),
            self.markdown_surface("##"),
            open_questions(&self.open_questions),
        )
    }

    /// `level` is the mark of its headings.
    pub(super) fn markdown_surface(&self, level: &str) -> String {
        let boundaries = self.boundaries.iter().map(|boundary| {
            [boundary.between.to_owned(), boundary.principal.to_owned(), boundary.scope_set_by.clone()]
        });
        let paths = self.surface.iter().map(|path| [path.target.clone(), path.mark_names()]);
        format!(
            "{level} Boundaries\n\n{}\n{level} Paths\n\n{}\n",
            table(["Between", "Principal", "Scope is set by"], boundaries),
            table(["Path", "Marks"], paths),
        )
    }
}

pub(super) fn summary(findings: &[Finding]) -> String {
    let headline = headline(findings).map(|line| format!("**{}**\n\n", escaped(&line)));
    headline.unwrap_or_default() + &totals(findings)
}

pub(super) fn findings(findings: &[Finding]) -> String {
    let rows = findings.iter().map(|finding @ Finding { rule, evidence, .. }| {
        [
            rule.severity.to_string(),
            format!("{}: {}", rule.name, rule.summary),
            finding.place(),
            format!("{evidence}{}", acceptance(finding)),
            rule.remedy.to_owned(),
            format!("{}, {}", rule.control, rule.owasp),
        ]
    });
    format!("## Findings\n\n{}\n", table(["Severity", "Rule", "Target", "Evidence", "Remedy", "Control"], rows))
}

pub(super) fn declarations(declared: &Declarations) -> String {
    let Some(statement) = &declared.statement else { return String::new() };
    let mut out = format!("## Authority\n\nStatement: {}\n\n", escaped(statement));
    for (title, risks) in [("Accepted risks", &declared.accepted_risks), ("Lapsed risks", &declared.lapsed_risks)] {
        if !risks.is_empty() {
            let heading = ["Rule", "Target", "Exposes", "Offset by", "Owner", "Until"];
            out += &format!("### {title}\n\n{}\n", table(heading, risks.iter().map(fields_of)));
        }
    }
    out
}

pub(super) fn open_questions(questions: &[&str]) -> String {
    format!("## Open questions\n\n- {}", questions.join("\n- "))
}

pub(super) fn table<const COLUMNS: usize>(
    heading: [&str; COLUMNS],
    rows: impl Iterator<Item = [String; COLUMNS]>,
) -> String {
    let rows: String = rows.map(|row| format!("| {} |\n", row.map(|cell| escaped(&cell)).join(" | "))).collect();
    format!("| {} |\n|{}\n{rows}", heading.join(" | "), "---|".repeat(COLUMNS))
}

/// On one line, with nothing that Markdown, HTML or an automatic link would act on.
pub(super) fn escaped(text: &str) -> String {
    let mut out = String::new();
    for next in one_line(text).chars() {
        if "\\`*_[]<>|!&~@:#$".contains(next) || (next == '.' && out.ends_with("www")) {
            out.push('\\');
        }
        out.push(next);
    }
    out
}
