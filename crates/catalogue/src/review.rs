//! What a catalogue shows of a server's risks, and what it cannot show.

mod authority;
mod authorization;
mod configuration;
mod markdown;
mod poisoning;
mod ranking;
mod report;
mod rules;
mod sarif;
mod surface;
mod templates;
mod tools;

use std::collections::HashSet;

pub use authority::Authority;
pub use authorization::probe_authorization;
pub use configuration::{ConfigurationReview, Consent, ReviewOptions};
pub use report::Format;
use rules::Rule;
use serde::{Deserialize, Serialize};
use surface::{Boundary, Path};

use crate::text::one_line;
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
    /// Whose it is, in the review of a client's configuration.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
    pub target: String,
    pub evidence: String,
    pub accepted: Option<AcceptedRisk>,
    /// The findings that this one stands for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub folded: Vec<Folded>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Folded {
    pub target: String,
    pub evidence: String,
}

/// What the authority file says in its own words.
#[derive(Debug, Default, Serialize)]
pub struct Declarations {
    pub statement: Option<String>,
    /// All that are in force, whether or not a finding needs them.
    pub accepted_risks: Vec<AcceptedRisk>,
    pub lapsed_risks: Vec<AcceptedRisk>,
}

#[derive(Debug, Serialize)]
pub struct Review {
    pub server: String,
    pub digest: String,
    pub boundaries: Vec<Boundary>,
    pub surface: Vec<Path>,
    /// The most severe first, and within a severity the most harmful.
    pub findings: Vec<Finding>,
    /// What cannot be seen from outside. None of it has passed.
    pub open_questions: Vec<&'static str>,
    #[serde(flatten)]
    pub declarations: Declarations,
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
        let declarations = Declarations::of(authority);
        declarations.accept(&mut findings);
        ranking::sort(&mut findings);
        findings.dedup_by(|a, b| (a.rule.name, &a.target) == (b.rule.name, &b.target));
        ranking::fold_unbounded_inputs(&mut findings);
        declarations.accept(&mut findings);
        ranking::sort(&mut findings);
        let info = |key: &str| {
            catalogue.server.pointer(&format!("/serverInfo/{key}")).and_then(|value| value.as_str()).unwrap_or_default()
        };
        Self {
            server: shown(format!("{} {}", info("name"), info("version")).trim()),
            digest: catalogue.digest(),
            boundaries: surface::boundaries(&surface, &findings),
            declarations,
            surface,
            findings,
            open_questions,
        }
    }

    /// Whether a finding that nobody has accepted is at least this severe.
    pub fn reaches(&self, severity: Severity) -> bool {
        self.findings.iter().any(|finding| finding.reaches(severity))
    }

    /// The targets that now run code, and then those with a new high finding.
    pub(crate) fn dangers_since(&self, earlier: &Self) -> Vec<String> {
        let known: HashSet<_> = earlier.findings.iter().map(|finding| (finding.rule.name, &finding.target)).collect();
        let new = || self.findings.iter().filter(|finding| !known.contains(&(finding.rule.name, &finding.target)));
        let code = new().filter(|finding| finding.rule.name == rules::RUNS_CODE.name);
        code.chain(new().filter(|finding| finding.reaches(Severity::High)))
            .map(|finding| finding.target.clone())
            .collect()
    }
}

impl Finding {
    /// Whether it is at least this severe, and nobody has accepted it.
    pub fn reaches(&self, severity: Severity) -> bool {
        self.accepted.is_none() && self.rule.severity <= severity
    }

    /// Its target, after its server if there are several.
    fn place(&self) -> String {
        match &self.server {
            Some(server) => format!("{server}: {}", self.target),
            None => self.target.clone(),
        }
    }
}

impl Declarations {
    fn of(authority: Option<&Authority>) -> Self {
        let Some(authority) = authority else { return Self::default() };
        let (lapsed_risks, accepted_risks) = authority.accepted.iter().cloned().partition(AcceptedRisk::has_lapsed);
        Self { statement: Some(authority.statement.clone()), accepted_risks, lapsed_risks }
    }

    fn accept(&self, findings: &mut [Finding]) {
        for finding in findings {
            let mut risks = self.accepted_risks.iter();
            finding.accepted = risks.find(|risk| risk.covers(finding.rule.name, &finding.target)).cloned();
        }
    }
}

impl Rule {
    fn at(self, target: &str, evidence: impl AsRef<str>) -> Finding {
        Finding {
            rule: self,
            server: None,
            target: shown(target),
            evidence: shown(evidence.as_ref()),
            accepted: None,
            folded: Vec::new(),
        }
    }
}

/// A server's text on one short line, with nothing invisible in it.
fn shown(text: &str) -> String {
    let line = one_line(text);
    line.chars().take(MAX_EVIDENCE_CHARS).chain(line.chars().nth(MAX_EVIDENCE_CHARS).and(Some('…'))).collect()
}

impl std::fmt::Display for Finding {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let severity = self.rule.severity.to_string().to_uppercase();
        write!(formatter, "{severity} {}  {}: {}", self.rule.name, self.place(), self.evidence)
    }
}

impl std::fmt::Display for Severity {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.pad(&format!("{self:?}").to_lowercase())
    }
}
