use std::io::Write;
use std::path::{Path, PathBuf};

use scopewell_admin::runtime;
use scopewell_catalogue::NamePattern;
use scopewell_problem::Problem;
use scopewell_server::read_toml;
use scopewell_verify::{Draft, DraftIdentity, Evidence, Manifest, Plan, verify_disposable, verify_plan};
use serde_json::json;

use super::Verdict;
use crate::context::{Context, Database, GlobalFlags, Purpose};
use crate::output::Output;
use crate::target::TargetFlags;

#[derive(clap::Args)]
pub(crate) struct Verify {
    /// Test the server that this plan names [default: a disposable Scopewell]
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// The folder for the evidence
    #[arg(long, default_value = "scopewell-evidence", value_name = "DIR")]
    out: PathBuf,
    /// Draft a plan, from the catalogue at URL if one is given, in the file that --plan names [default: verify.toml]
    #[arg(long, value_name = "URL", conflicts_with = "check")]
    #[expect(clippy::option_option, reason = "the flag's value is optional")]
    init: Option<Option<url::Url>>,
    /// Draft the plan's objects from what this identity is shown. Its token is in the variable. Give two or more
    #[arg(long, requires = "init", value_name = "[TENANT/]NAME=VARIABLE")]
    identity: Vec<DraftIdentity>,
    /// Tools that only read although they are not marked so, which the draft may call, such as 'list_*,get_*'
    #[arg(long, requires = "identity", value_name = "TOOLS", value_delimiter = ',', value_parser = |text: &str| NamePattern::try_from(text.to_owned()))]
    safe: Vec<NamePattern>,
    /// Check that a folder of evidence is as it was signed, and run nothing
    #[arg(long, value_name = "DIR", conflicts_with = "plan")]
    check: Option<PathBuf>,
    /// The public key that must have signed it [default: this data folder's]
    #[arg(long, requires = "check", value_name = "HEX")]
    signer: Option<String>,
}

impl Verify {
    pub(crate) fn run(self, flags: &GlobalFlags, output: Output) -> Result<Verdict, Problem> {
        if let Some(url) = self.init {
            let file = self.plan.as_deref().unwrap_or(Path::new("verify.toml"));
            return draft(url, &self.identity, &self.safe, file, output);
        } else if let Some(folder) = &self.check {
            return check(folder, &trusted_signers(self.signer, flags, output)?, output);
        }
        let plan = self.plan.as_deref().map(read_plan).transpose()?;
        let store = Context::open(flags, output, Purpose::UseOrCreate)?.store;
        let key = store.evidence_key()?;
        let is_on_postgres = plan.is_none() && matches!(flags.database()?, Database::Postgres(_));
        let scratch = is_on_postgres.then(|| store.scratch_schema()).transpose()?;
        let postgres = match (flags.database()?, &scratch) {
            (Database::Postgres(url), Some(scratch)) => Some(scratch.url_from(url)),
            _ => None,
        };
        let cannot_write = |cause: &dyn ToString| {
            Problem::new(cause.to_string(), "name an empty folder that you may write to with --out")
        };
        Evidence::prepare(&self.out).map_err(|cause| cannot_write(&cause))?;
        let evidence = match &plan {
            Some((plan, text, folder)) => runtime()?
                .block_on(verify_plan(plan, text, folder))
                .map_err(|cause| Problem::new(cause, "correct the plan")),
            None => runtime()?.block_on(verify_disposable(postgres)).map_err(|cause| {
                Problem::new(
                    format!("cannot set up a disposable server: {cause}"),
                    "check that the temporary folder has room, and that loopback is open",
                )
            }),
        }?;
        evidence
            .write(&self.out, &key)
            .map_err(|cause| cannot_write(&format!("cannot write the evidence: {cause}")))?;
        output.result(
            &evidence.report,
            format_args!("{} The report is {}.", evidence.report, self.out.join("report.html").display()),
        )?;
        Ok(if evidence.report.passed { Verdict::Success } else { Verdict::Finding })
    }
}

/// The key that is named, or else this data folder's.
pub(super) fn trusted_signers(
    named: Option<String>,
    flags: &GlobalFlags,
    output: Output,
) -> Result<Vec<String>, Problem> {
    match named {
        Some(signer) => Ok(vec![signer]),
        None => {
            let help = "name the data folder that signed it with --data, or its public key with --signer";
            let context =
                Context::open(flags, output, Purpose::Use).map_err(|problem| Problem::new(problem.message, help))?;
            Ok(context.store.evidence_signers()?)
        }
    }
}

/// With its text and its folder.
fn read_plan(file: &Path) -> Result<(Plan, String, PathBuf), Problem> {
    let plan: Plan = read_toml(file, "plan", "docs/verify.md")?;
    let wrong = |cause: String| {
        Problem::new(
            format!("the plan {} is wrong: {cause}", file.display()),
            "correct that; docs/verify.md lists every key",
        )
    };
    plan.check().map_err(wrong)?;
    let (text, mut folder) = std::fs::read_to_string(file)
        .and_then(|text| Ok((text, std::path::absolute(file)?)))
        .map_err(|error| wrong(error.to_string()))?;
    folder.pop();
    Ok((plan, text, folder))
}

fn draft(
    url: Option<url::Url>,
    identities: &[DraftIdentity],
    safe: &[NamePattern],
    file: &Path,
    output: Output,
) -> Result<Verdict, Problem> {
    let lock_file = file.with_extension("lock.json");
    let cannot_write = |file: &Path, cause: &dyn ToString| {
        Problem::new(format!("cannot write {}: {}", file.display(), cause.to_string()), "name a new file with --plan")
    };
    if let Some(taken) = [file, &lock_file].into_iter().find(|file| file.exists()) {
        return Err(cannot_write(taken, &"it exists"));
    }
    let draft = match (&url, identities) {
        (None, []) => Draft::of_catalogue(None, None),
        (None, _) => return Err(Problem::new("--identity needs a server", "put its URL after --init")),
        (Some(url), []) => {
            let target = TargetFlags { target: Some(url.to_string()), ..TargetFlags::default() };
            Draft::of_catalogue(Some(url), Some(runtime()?.block_on(target.capture())?.catalogue))
        }
        (Some(url), _) => runtime()?.block_on(Draft::of_survey(url, identities, safe)).map_err(|cause| {
            Problem::new(format!("cannot draft a plan: {cause}"), "check the server's URL, and each identity's token")
        })?,
    };
    let (plan, questions) = draft.plan(&lock_file.file_name().unwrap_or_default().to_string_lossy());
    let lock = draft.lock();
    for (file, text) in [(file, &plan)].into_iter().chain(lock.as_ref().map(|lock| (lock_file.as_path(), lock))) {
        let written = std::fs::File::create_new(file).and_then(|mut new| new.write_all(text.as_bytes()));
        written.map_err(|error| cannot_write(file, &error))?;
    }
    let asked: String = questions.iter().map(|question| format!("- {question}\n")).collect();
    output.result(
        &json!({"plan": file, "lock": lock.map(|_| &lock_file), "questions": questions}),
        format_args!(
            "Drafted {0}. It asks, at each ASK:\n{asked}Then run `scopewell verify --plan {0}`.",
            file.display()
        ),
    )?;
    Ok(Verdict::Success)
}

fn check(folder: &Path, signers: &[String], output: Output) -> Result<Verdict, Problem> {
    let manifest =
        Manifest::read(folder).map_err(|cause| Problem::new(cause, "name a folder that `scopewell verify` wrote"))?;
    let (passed, signer) = (manifest.passed, manifest.public_key.clone());
    let fault = manifest.fault(folder, signers);
    let text = fault.as_ref().map_or_else(
        || {
            format!(
                "The evidence is as {signer} signed it. Its run {}.",
                if passed { "passed" } else { "did not pass" }
            )
        },
        |fault| format!("The evidence cannot be trusted: {fault}."),
    );
    output.result(&json!({"fault": fault, "signer": signer, "passed": passed && fault.is_none()}), text)?;
    Ok(if fault.is_none() { Verdict::Success } else { Verdict::Finding })
}
