use scopewell_admin::describe_parity;
use scopewell_admin::releases::{CompareLanguages, LanguageGaps};
use scopewell_problem::Problem;
use scopewell_scope::{Project, Version};

use super::Verdict;
use crate::administration::Administration;

#[derive(clap::Args)]
pub(crate) struct Parity {
    /// The project to compare
    #[arg(long)]
    project: Project,
    /// Only this version
    #[arg(long)]
    version: Option<Version>,
}

impl Parity {
    pub(crate) fn run(self, administration: &Administration) -> Result<Verdict, Problem> {
        let mut reports = administration.run(CompareLanguages { project: self.project.clone() })?.parity;
        reports.retain(|report| self.version.as_ref().is_none_or(|version| *version == report.version));
        if let Some(version) = self.version.filter(|_| reports.is_empty()) {
            return Err(Problem::new(
                format!("{} has no version {version} in more than one language", self.project),
                "leave out --version to see those that it has",
            ));
        }
        let (verdict, text) = match describe_parity(&reports) {
            gaps if gaps.is_empty() => (Verdict::Success, "There are no gaps between languages.".to_owned()),
            gaps => (Verdict::Finding, format!("Gaps between languages:\n{}", gaps.trim_end())),
        };
        administration.output().result(&LanguageGaps { parity: reports }, text).map(|()| verdict)
    }
}
