use std::io::Write;
use std::path::{Path, PathBuf};

use scopewell_catalogue::{Authority, read_text};
use scopewell_problem::Problem;
use scopewell_server::read_toml;
use scopewell_verify::{Decision, Materials, Seal};
use serde_json::json;

use super::Verdict;
use super::verify::trusted_signers;
use crate::context::{Context, GlobalFlags, Purpose};
use crate::flags::one_of;
use crate::output::Output;

#[derive(clap::Args)]
pub(crate) struct SignOff {
    /// The lock file of the server that is decided on
    #[arg(long, required_unless_present = "check", value_name = "FILE")]
    lock: Option<PathBuf>,
    /// The folder that `scopewell verify` wrote
    #[arg(long, default_value = "scopewell-evidence", value_name = "DIR")]
    evidence: PathBuf,
    /// What the server must never do, and the risks that are accepted, in TOML
    #[arg(long, value_name = "FILE")]
    authority: Option<PathBuf>,
    /// A policy file that must be the one which was verified
    #[arg(long, value_name = "FILE")]
    policy: Vec<PathBuf>,
    /// Who decides
    #[arg(long, required_unless_present = "check", value_name = "NAME")]
    reviewer: Option<String>,
    /// An approval is refused while the verification fails, or a high finding is not accepted
    #[arg(long, required_unless_present = "check", ignore_case = true, value_parser = one_of::<Decision>(&["approve", "reject"]))]
    decision: Option<Decision>,
    /// The reviewer's reasons or conditions
    #[arg(long, value_name = "TEXT")]
    comment: Option<String>,
    /// The document to write. It must not exist
    #[arg(long, default_value = "sign-off.html", value_name = "FILE")]
    out: PathBuf,
    /// Check a document instead. Exits with 1 unless it is an approval, as it was signed, whose risks have not lapsed
    #[arg(long, value_name = "FILE", conflicts_with_all = ["lock", "authority", "policy", "reviewer", "decision", "comment"])]
    check: Option<PathBuf>,
    /// The public key that must have signed the evidence, or with --check the document [default: this data folder's]
    #[arg(long, value_name = "HEX")]
    signer: Option<String>,
}

impl SignOff {
    pub(crate) fn run(self, flags: &GlobalFlags, output: Output) -> Result<Verdict, Problem> {
        let signers = trusted_signers(self.signer, flags, output)?;
        let (Some(lock), Some(reviewer), Some(decision)) = (&self.lock, &self.reviewer, self.decision) else {
            return check(&self.check.unwrap_or_default(), &signers, output);
        };
        let read_authority = |file| read_toml::<Authority>(file, "authority file", "docs/review.md");
        let authority = self.authority.as_deref().map(read_authority).transpose()?;
        let authority = self.authority.as_deref().zip(authority.as_ref());
        let materials =
            Materials { lock, authority, policies: &self.policy, evidence: &self.evidence, signers: &signers };
        let sign_off = scopewell_verify::SignOff::gather(&materials)
            .map_err(|cause| Problem::new(cause, "give the lock file and the evidence of one verification"))?;
        let key = Context::open(flags, output, Purpose::UseOrCreate)?.store.evidence_key()?;
        let (document, seal) = sign_off.sign(reviewer, decision, self.comment.as_deref(), &key).map_err(|cause| {
            Problem::new(cause, "mend that, accept the risk in the plan or the authority file, or reject")
        })?;
        std::fs::File::create_new(&self.out).and_then(|mut new| new.write_all(document.as_bytes())).map_err(
            |error| Problem::new(format!("cannot write {}: {error}", self.out.display()), "name a new file with --out"),
        )?;
        let result = json!({"document": self.out, "seal": seal, "objections": sign_off.objections});
        output.result(
            &result,
            format_args!("{seal}. The document is {}, signed by {}.", self.out.display(), seal.public_key),
        )?;
        Ok(Verdict::Success)
    }
}

fn check(file: &Path, signers: &[String], output: Output) -> Result<Verdict, Problem> {
    let (seal, fault) = read_text(file).and_then(|document| Seal::open(&document, signers)).map_err(|cause| {
        Problem::new(
            format!("{} is no sign-off: {cause}", file.display()),
            "name a file that `scopewell sign-off` wrote",
        )
    })?;
    let is_approved = fault.is_none() && seal.decision == Decision::Approve && !seal.has_lapsed();
    let text = match &fault {
        Some(fault) => format!("The sign-off cannot be trusted: {fault}."),
        None if seal.has_lapsed() => format!("{seal}. An accepted risk has lapsed since."),
        None => format!("The sign-off is as {} signed it. {seal}.", seal.public_key),
    };
    output.result(&json!({"approved": is_approved, "fault": fault, "seal": fault.is_none().then_some(&seal)}), text)?;
    Ok(if is_approved { Verdict::Success } else { Verdict::Finding })
}
