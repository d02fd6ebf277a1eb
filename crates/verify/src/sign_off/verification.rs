//! A folder of evidence, read back once its signature has been checked.

use std::collections::BTreeMap;
use std::path::Path;

use jiff::Timestamp;
use scopewell_catalogue::{AcceptedRisk, Catalogue};
use serde::Deserialize;

use crate::evidence::{LOCK, Manifest, REPORT};
use crate::report::Covered;

pub(super) struct Verification {
    pub(super) report: StoredReport,
    pub(super) catalogue: Catalogue,
    pub(super) signer: String,
}

/// The part of `report.json` that a sign-off shows, as any release wrote it.
#[derive(Deserialize)]
pub(super) struct StoredReport {
    pub(super) passed: bool,
    pub(super) server: String,
    pub(super) ended: Timestamp,
    pub(super) requests: usize,
    digests: BTreeMap<String, String>,
    gates: Vec<Verdict>,
    checks: Vec<Verdict>,
    #[serde(default)]
    pub(super) covered: Covered,
    #[serde(default)]
    pub(super) tools_not_called: Vec<String>,
    #[serde(default)]
    pub(super) untested: BTreeMap<String, String>,
}

/// A gate or a check.
#[derive(Deserialize)]
pub(super) struct Verdict {
    pub(super) name: String,
    pub(super) outcome: String,
    pub(super) reason: Option<String>,
    accepted: Option<AcceptedRisk>,
}

impl StoredReport {
    pub(super) fn verdicts(&self) -> Vec<(&'static str, &[Verdict])> {
        vec![("Gate", &self.gates), ("Check", &self.checks)]
    }
}

impl Verification {
    pub(super) fn read(folder: &Path, signers: &[String]) -> Result<Self, String> {
        let manifest = Manifest::read(folder)?;
        let signer = manifest.public_key.clone();
        if let Some(fault) = manifest.fault(folder, signers) {
            return Err(format!("the evidence cannot be trusted: {fault}"));
        }
        let report = std::fs::read(folder.join(REPORT)).map_err(|error| error.to_string())?;
        let report =
            serde_json::from_slice(&report).map_err(|error| format!("its {REPORT} cannot be read: {error}"))?;
        Ok(Self { report, catalogue: Catalogue::read(&folder.join(LOCK))?.0, signer })
    }

    /// The name and digest of each policy file that was in force.
    pub(super) fn policies(&self) -> impl Iterator<Item = (&str, &str)> {
        self.report.digests.iter().filter_map(|(name, digest)| Some((name.strip_prefix("policy ")?, digest.as_str())))
    }

    pub(super) fn accepted_risks(&self) -> impl Iterator<Item = &AcceptedRisk> {
        self.report.checks.iter().filter_map(|check| check.accepted.as_ref())
    }
}
