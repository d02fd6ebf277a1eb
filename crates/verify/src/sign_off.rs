//! One document in which a person decides on a server: its review, lock, policy and verification, and every accepted risk.

mod seal;
mod verification;

use std::path::{Path, PathBuf};

use askama::Template;
use aws_lc_rs::signature::Ed25519KeyPair;
use jiff::Timestamp;
use scopewell_catalogue::{AcceptedRisk, Authority, Lock, Review, Severity, diff};
use scopewell_mcp::Section;
use scopewell_page::invisible::reveal;
pub use seal::Seal;
use serde::{Deserialize, Serialize};
use verification::Verification;

use crate::evidence::MANIFEST;
use crate::signing::digest;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    Approve,
    Reject,
}

/// What a sign-off is made from.
pub struct Materials<'a> {
    pub lock: &'a Path,
    pub authority: Option<(&'a Path, &'a Authority)>,
    pub policies: &'a [PathBuf],
    pub evidence: &'a Path,
    /// The keys that may have signed the evidence.
    pub signers: &'a [String],
}

pub struct SignOff {
    lock: Lock,
    /// Made here from the lock, so that no report can have been edited on its way.
    review: Review,
    verification: Verification,
    /// What each file is, its name and its digest.
    files: Vec<(&'static str, String, String)>,
    /// Why it cannot be approved.
    pub objections: Vec<String>,
}

#[derive(Template)]
#[template(path = "sign-off.html")]
struct Page<'a> {
    sign_off: &'a SignOff,
    seal: &'a Seal,
    comment: Option<&'a str>,
}

impl SignOff {
    /// It fails if the parts are not about one server, or if the evidence cannot be trusted.
    pub fn gather(materials: &Materials<'_>) -> Result<Self, String> {
        let (lock, verification) =
            (Lock::read(materials.lock)?, Verification::read(materials.evidence, materials.signers)?);
        let mut files = vec![described("Lock file", materials.lock)?];
        files.extend(materials.authority.map(|(file, _)| described("Authority file", file)).transpose()?);
        for policy in materials.policies {
            let (_, name, digest) = described("Policy", policy)?;
            if !verification.policies().any(|(_, verified)| verified == digest) {
                return Err(format!(
                    "{name} is not a policy that was verified; name it under `policy` in the plan, and verify again"
                ));
            }
        }
        files.extend(verification.policies().map(|(name, digest)| ("Policy", name.to_owned(), digest.to_owned())));
        files.push(described("Evidence", &materials.evidence.join(MANIFEST))?);

        // The verification has probed the server's authorization, and reports on that itself.
        let review = Review::of(&lock.catalogue, materials.authority.map(|(_, authority)| authority), Some(Vec::new()));
        let mut sign_off = Self { lock, review, verification, files, objections: Vec::new() };
        sign_off.objections = sign_off.find_objections();
        Ok(sign_off)
    }

    fn find_objections(&self) -> Vec<String> {
        let mut objections = Vec::new();
        if let Some(change) =
            diff(&self.lock.catalogue.with(Section::Resources, Vec::new()), &self.verification.catalogue).first()
        {
            objections.push(format!(
                "The catalogue that was verified is not the lock file's: {} differs.",
                reveal(&change.target)
            ));
        }
        if !self.verification.report.passed {
            objections.push("The verification did not pass.".to_owned());
        }
        for risk in self.verification.accepted_risks().filter(|risk| risk.has_lapsed()) {
            objections.push(format!("The acceptance of {} has lapsed since the verification.", risk.rule));
        }
        for finding in self.review.findings.iter().filter(|finding| finding.reaches(Severity::High)) {
            objections.push(format!("Nobody has accepted this finding: {finding}"));
        }
        objections
    }

    /// The document, and its seal. An approval fails while there is an objection.
    pub fn sign(
        &self,
        reviewer: &str,
        decision: Decision,
        comment: Option<&str>,
        key: &Ed25519KeyPair,
    ) -> Result<(String, Seal), String> {
        if reviewer.trim().is_empty() {
            return Err("the reviewer has no name".to_owned());
        }
        if decision == Decision::Approve && !self.objections.is_empty() {
            return Err(format!("it cannot be approved. {}", self.objections.join(" ")));
        }
        let valid_until = self.accepted_risks().iter().map(|(_, risk)| risk.review).min();
        let seal = Seal::new(&self.verification.report.server, &reveal(reviewer.trim()), decision, valid_until, key);
        let page = Page { sign_off: self, seal: &seal, comment }.render().map_err(|error| error.to_string())?;
        seal.close(&reveal(&page), key).map_err(|error| error.to_string())
    }

    /// Each with where it was accepted.
    fn accepted_risks(&self) -> Vec<(&'static str, &AcceptedRisk)> {
        let in_review = self.review.declarations.accepted_risks.iter().map(|risk| ("review", risk));
        in_review.chain(self.verification.accepted_risks().map(|risk| ("verification", risk))).collect()
    }
}

fn described(kind: &'static str, file: &Path) -> Result<(&'static str, String, String), String> {
    let bytes = std::fs::read(file).map_err(|error| format!("cannot read {}: {error}", file.display()))?;
    Ok((kind, file.file_name().unwrap_or_default().to_string_lossy().into_owned(), digest(bytes)))
}

fn day(time: &Timestamp) -> String {
    time.strftime("%Y-%m-%d").to_string()
}
