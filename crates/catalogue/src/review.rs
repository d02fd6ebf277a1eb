//! What a catalogue shows of a server's risks, and what it cannot show.

mod authority;
mod authorization;
mod poisoning;
mod report;
mod rules;
mod sarif;
mod surface;
mod templates;
mod tools;

pub use authority::Authority;
pub use authorization::probe_authorization;
pub use report::Format;
use rules::Rule;
use serde::{Deserialize, Serialize};
use surface::{Boundary, Path};

use crate::{AcceptedRisk, Catalogue};

const MAX_EVIDENCE_CHARS: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    High,
    Medium,
    Low,
    Note,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    #[serde(flatten)]
    rule: Rule,
    pub target: String,
    pub evidence: String,
    pub accepted: Option<AcceptedRisk>,
}

#[derive(Debug, Serialize)]
pub struct Review {
    pub server: String,
    pub digest: String,
    pub boundaries: Vec<Boundary>,
    pub surface: Vec<Path>,
    /// The most severe first.
    pub findings: Vec<Finding>,
    /// What cannot be seen from outside. None of it has passed.
    pub open_questions: Vec<&'static str>,
    pub lapsed_risks: Vec<AcceptedRisk>,
}

impl Review {
    /// `probed` is what [`probe_authorization`] found, if the server was reached over HTTP.
    pub fn of(catalogue: &Catalogue, authority: Option<&Authority>, probed: Option<Vec<Finding>>) -> Self {
        let surface = surface::paths(catalogue);
        let open_questions = surface::open_questions(authority.is_some(), probed.is_some());
        let mut findings = [
            poisoning::findings(catalogue),
            tools::findings(catalogue),
            templates::findings(catalogue),
            probed.unwrap_or_default(),
        ]
        .concat();
        findings.extend(authority.into_iter().flat_map(|authority| authority.findings(catalogue, &surface)));
        let risks = authority.map_or(&[][..], |authority| &authority.accepted);
        for finding in &mut findings {
            finding.accepted = risks.iter().find(|risk| risk.covers(finding.rule.name, &finding.target)).cloned();
        }
        findings
            .sort_by(|a, b| (a.rule.severity, a.rule.name, &a.target).cmp(&(b.rule.severity, b.rule.name, &b.target)));
        findings.dedup_by(|a, b| (a.rule.name, &a.target) == (b.rule.name, &b.target));
        let info = |key: &str| {
            catalogue.server.pointer(&format!("/serverInfo/{key}")).and_then(|value| value.as_str()).unwrap_or_default()
        };
        Self {
            server: shown(format!("{} {}", info("name"), info("version")).trim()),
            digest: catalogue.digest(),
            boundaries: surface::boundaries(&surface, &findings),
            lapsed_risks: risks.iter().filter(|risk| risk.has_lapsed()).cloned().collect(),
            surface,
            findings,
            open_questions,
        }
    }

    /// Whether a finding that nobody has accepted is at least this severe.
    pub fn reaches(&self, severity: Severity) -> bool {
        self.findings.iter().any(|finding| finding.accepted.is_none() && finding.rule.severity <= severity)
    }
}

impl Rule {
    fn at(self, target: &str, evidence: impl AsRef<str>) -> Finding {
        Finding { rule: self, target: shown(target), evidence: shown(evidence.as_ref()), accepted: None }
    }
}

/// A server's text on one short line, with nothing invisible in it.
fn shown(text: &str) -> String {
    let line = scopewell_page::invisible::reveal(text).split_whitespace().collect::<Vec<_>>().join(" ");
    line.chars().take(MAX_EVIDENCE_CHARS).chain(line.chars().nth(MAX_EVIDENCE_CHARS).and(Some('…'))).collect()
}

impl std::fmt::Display for Severity {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}
