//! A configuration's review in each format.

use super::{ConfigurationReview, ServerReview, Status, target_of};
use crate::review::{Finding, Format, markdown, report, sarif};
use crate::text::one_line;

impl ConfigurationReview {
    pub fn render(&self, format: Format) -> String {
        match format {
            Format::Text => self.text(),
            Format::Json => format!("{:#}", serde_json::json!(self)),
            Format::Markdown => self.markdown(),
            Format::Sarif => {
                format!("{:#}", sarif::log(&self.file, &self.findings, |finding| self.line_of(finding), &self.gaps()))
            }
            Format::Publishable => report::method(
                "a review of an MCP client's servers",
                "The client's configuration was read, and so was the whole catalogue of each server that could be reached",
                |_| true,
            ),
        }
    }

    fn text(&self) -> String {
        let mut out = report::headline(&self.findings).map(|line| line + "\n\n").unwrap_or_default();
        out += &format!("Servers in {}\n", one_line(&self.file));
        for server in &self.servers {
            let [name, source, outcome] = server.columns();
            out += &format!("  {name}: {source}\n    {outcome}\n");
        }
        out += &report::findings(&self.findings);
        out += &report::declarations(&self.declarations);
        out += &report::open_questions(&self.open_questions);
        format!("{out}\n{} {}", report::totals(&self.findings), self.coverage())
    }

    fn markdown(&self) -> String {
        let servers = self.servers.iter().map(ServerReview::columns);
        let mut out = format!(
            "# Review of {}\n\n{} {}\n\n## Servers\n\n{}\n{}{}",
            markdown::escaped(&self.file),
            markdown::summary(&self.findings),
            self.coverage(),
            markdown::table(["Server", "Command or URL", "Outcome"], servers),
            markdown::findings(&self.findings),
            markdown::declarations(&self.declarations),
        );
        for ServerReview { name, review, .. } in &self.servers {
            if let Some(review) = review {
                out += &format!("## Server {}\n\n{}", markdown::escaped(name), review.markdown_surface("###"));
            }
        }
        out + &markdown::open_questions(&self.open_questions)
    }

    fn coverage(&self) -> String {
        let reviewed = self.servers.iter().filter(|server| server.status == Status::Reviewed).count();
        let verdict = if self.complete { "" } else { " This review is not complete." };
        format!("Servers reviewed: {reviewed} of {}.{verdict}", self.servers.len())
    }

    fn line_of(&self, finding: &Finding) -> usize {
        let is_about = |server: &&ServerReview| {
            let target = target_of(&server.name);
            finding.server.as_ref() == Some(&server.name)
                || finding.target == target
                || finding.target.starts_with(&format!("{target} and "))
        };
        self.servers.iter().find(is_about).map_or(1, |server| server.line)
    }
}

impl ServerReview {
    fn columns(&self) -> [String; 3] {
        let source = self.source.as_ref().map_or_else(|| "(not understood)".to_owned(), ToString::to_string);
        let verb = if self.status == Status::Reviewed { "Reviewed" } else { "NOT REVIEWED" };
        let mut outcome = format!("{verb}: {}", self.outcome());
        if !self.unread_settings.is_empty() {
            outcome += &format!(". Settings that were not read: {}", self.unread_settings.join(", "));
        }
        [self.name.clone(), source, outcome]
    }
}
