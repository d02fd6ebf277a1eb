//! The evidence folder (V4): what was sent and seen, the reports, and a signed list of their digests.

use std::collections::BTreeMap;
use std::path::Path;

use askama::Template;
use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::report::{Outcome, Report};
use crate::signing::{digest, sign, signature_fault};

const FORMAT: &str = "scopewell-evidence-1";
pub(crate) const MANIFEST: &str = "manifest.json";
pub(crate) const REPORT: &str = "report.json";
pub(crate) const LOCK: &str = "catalogue.lock.json";

pub struct Evidence {
    pub report: Report,
    pub(crate) exchanges: Vec<String>,
    pub(crate) plan: String,
    pub(crate) lock: String,
}

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    format: String,
    created: Timestamp,
    pub passed: bool,
    files: BTreeMap<String, String>,
    pub public_key: String,
    /// Over the other fields.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    signature: String,
}

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    report: &'a Report,
    evidence: &'a Evidence,
    public_key: &'a str,
}

#[derive(Template)]
#[template(path = "junit.xml")]
struct Junit<'a> {
    report: &'a Report,
}

impl Evidence {
    /// Refuses a folder that holds anything but earlier evidence, before a run changes anyone's access.
    pub fn prepare(folder: &Path) -> Result<(), String> {
        let is_taken = std::fs::read_dir(folder).is_ok_and(|mut entries| entries.next().is_some())
            && Manifest::read(folder).is_err();
        if is_taken {
            return Err(format!("{} holds other files", folder.display()));
        }
        std::os::unix::fs::DirBuilderExt::mode(&mut std::fs::DirBuilder::new(), 0o700)
            .recursive(true)
            .create(folder)
            .map_err(|error| format!("cannot make {}: {error}", folder.display()))
    }

    pub fn write(&self, folder: &Path, key: &Ed25519KeyPair) -> Result<(), Box<dyn std::error::Error>> {
        let (report, public_key) = (&self.report, hex::encode(key.public_key()));
        let files = [
            (REPORT, format!("{:#}\n", json!(report))),
            ("report.html", Page { report, evidence: self, public_key: &public_key }.render()?),
            ("junit.xml", Junit { report }.render()?),
            ("exchanges.jsonl", self.exchanges.iter().flat_map(|line| [line, "\n"]).collect()),
            ("plan.toml", self.plan.clone()),
            (LOCK, self.lock.clone()),
        ];
        files.iter().try_for_each(|(name, text)| std::fs::write(folder.join(name), text))?;
        let files = files.iter().map(|(name, text)| ((*name).to_owned(), digest(text))).collect();
        let mut manifest = Manifest {
            format: FORMAT.to_owned(),
            created: report.ended,
            passed: report.passed,
            files,
            public_key,
            signature: String::new(),
        };
        manifest.signature = sign(key, &manifest)?;
        Ok(std::fs::write(folder.join(MANIFEST), format!("{:#}\n", json!(manifest)))?)
    }

    fn exchange(&self, number: &usize) -> String {
        let line = self.exchanges.get(number - 1).and_then(|line| serde_json::from_str::<Value>(line).ok());
        scopewell_page::invisible::reveal(&format!("{:#}", line.unwrap_or_default())).into_owned()
    }
}

impl Manifest {
    pub fn read(folder: &Path) -> Result<Self, String> {
        let text = std::fs::read(folder.join(MANIFEST))
            .map_err(|error| format!("cannot read {}: {error}", folder.join(MANIFEST).display()))?;
        serde_json::from_slice::<Self>(&text)
            .ok()
            .filter(|manifest| manifest.format == FORMAT)
            .ok_or_else(|| format!("its {MANIFEST} is not in the format {FORMAT}"))
    }

    /// Why the folder is not as one of `signers` left it.
    pub fn fault(mut self, folder: &Path, signers: &[String]) -> Option<String> {
        let signature = std::mem::take(&mut self.signature);
        if let Some(fault) = signature_fault(MANIFEST, &self, &self.public_key, &signature, signers) {
            return Some(fault);
        }
        let changed = self
            .files
            .iter()
            .find(|(name, signed)| !std::fs::read(folder.join(name)).is_ok_and(|bytes| digest(bytes) == **signed));
        let mut present = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
        let added = present.find(|name| name != MANIFEST && !self.files.keys().any(|signed| name == signed.as_str()));
        changed
            .map(|(name, _)| format!("{name} is missing, or was changed"))
            .or(added.map(|name| format!("{name:?} was added")))
    }
}

impl Report {
    /// JUnit has failures and skips only, and a gate that did not run is a failure there.
    fn junit_failures(&self) -> usize {
        let checks = self.checks.iter().filter(|check| check.counted() == Outcome::Fail);
        checks.count() + self.gates.iter().filter(|gate| gate.outcome.holds_a_gate()).count()
    }

    fn junit_skips(&self) -> usize {
        let checks =
            self.checks.iter().filter(|check| matches!(check.outcome, Outcome::NotRun | Outcome::NotApplicable));
        checks.count() + self.gates.iter().filter(|gate| gate.outcome == Outcome::NotApplicable).count()
    }
}
