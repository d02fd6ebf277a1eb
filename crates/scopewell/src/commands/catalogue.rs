//! `review`, `pin` and `diff`. They need no data folder.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;

use scopewell_admin::runtime;
use scopewell_catalogue::{Authority, Catalogue, Change, Format, Severity, diff, probe_authorization};
use scopewell_mcp::Section;
use scopewell_problem::Problem;
use scopewell_server::read_toml;
use serde_json::json;

use super::Verdict;
use crate::flags::one_of;
use crate::output::{Output, write_out};
use crate::target::{TargetFlags, read_catalogue, unreachable};

#[derive(clap::Args)]
pub(crate) struct Review {
    #[command(flatten)]
    target: TargetFlags,
    /// What the server must never do, and the risks that are accepted, in TOML
    #[arg(long, value_name = "FILE")]
    authority: Option<PathBuf>,
    /// `publishable` gives the method alone, with nothing about the server
    #[arg(long, ignore_case = true, value_parser = one_of::<Format>(&["text", "json", "markdown", "sarif", "publishable"]))]
    format: Option<Format>,
    /// Exit with 1 if a finding is at least this severe
    #[arg(long, default_value = "high", ignore_case = true, value_parser = one_of::<Severity>(&["high", "medium", "low", "note"]))]
    fail_on: Severity,
}

#[derive(clap::Args)]
pub(crate) struct Pin {
    #[command(flatten)]
    target: TargetFlags,
    /// The lock file to write
    #[arg(long, value_name = "FILE")]
    lock: PathBuf,
    /// Offer the server this client capability, for which it may list more (repeatable) [default: as last pinned]
    #[arg(long, value_delimiter = ',', value_parser = ["sampling", "elicitation", "roots"])]
    offer: Vec<String>,
}

#[derive(clap::Args)]
pub(crate) struct Diff {
    /// A lock file, a saved catalogue or a URL
    old: String,
    /// Likewise
    #[arg(required_unless_present = "command", conflicts_with = "command")]
    new: Option<String>,
    /// In place of NEW, a command that serves on stdio, after `--`
    #[arg(last = true)]
    command: Vec<OsString>,
}

impl Review {
    pub(crate) fn run(self, output: Output) -> Result<Verdict, Problem> {
        let authority = self
            .authority
            .as_deref()
            .map(|file| read_toml::<Authority>(file, "authority file", "docs/review.md"))
            .transpose()?;
        let runtime = runtime()?;
        let captured = runtime.block_on(self.target.capture(&BTreeSet::new()))?;
        let probed = captured
            .http
            .as_ref()
            .map(|(endpoint, era, headers)| runtime.block_on(probe_authorization(endpoint, *era, headers)));
        let review = scopewell_catalogue::Review::of(
            &captured.catalogue,
            authority.as_ref(),
            probed.transpose().map_err(|error| unreachable("the server", &error))?,
        );
        let format = self.format.unwrap_or(if output.json { Format::Json } else { Format::Text });
        let report = review.render(format, self.target.target.as_deref().zip(captured.text.as_deref()));
        match format {
            Format::Json | Format::Sarif => write_out(|out| writeln!(out, "{report}"))?,
            _ => output.result(&json!({"report": report}), &report)?,
        }
        Ok(if review.reaches(self.fail_on) { Verdict::Finding } else { Verdict::Success })
    }
}

impl Pin {
    pub(crate) fn run(self, output: Output) -> Result<Verdict, Problem> {
        // A file that is not a catalogue is someone's other work. An edited or empty lock is just out of date.
        let is_replaceable = std::fs::read(&self.lock)
            .is_ok_and(|bytes| bytes.is_empty() || String::from_utf8_lossy(&bytes).contains("\"scopewell-lock-1\""));
        let earlier = self
            .lock
            .exists()
            .then(|| read_catalogue(&self.lock))
            .transpose()
            .or_else(|problem| if is_replaceable { Ok(None) } else { Err(problem) })?;
        let earlier = earlier.map(|(catalogue, _)| catalogue);
        let offered = earlier
            .as_ref()
            .filter(|_| self.offer.is_empty())
            .map_or_else(|| self.offer.iter().cloned().collect(), |earlier| earlier.offered.clone());
        let catalogue = runtime()?.block_on(self.target.capture(&offered))?.catalogue;
        self.write(&catalogue).map_err(|error| {
            Problem::new(
                format!("cannot write {}: {error}", self.lock.display()),
                "name a file in a folder that you may write to",
            )
        })?;

        let changes = earlier.map(|earlier| diff(&earlier, &catalogue)).unwrap_or_default();
        let [tools, prompts, resources, templates] = Section::ALL.map(|section| catalogue.items(section).len());
        let text = format!(
            "{}Pinned in {}. Tools: {tools}, prompts: {prompts}, resources: {resources}, templates: {templates}.",
            listed(&changes),
            self.lock.display()
        );
        output
            .result(&json!({"lock": self.lock, "digest": catalogue.digest(), "changes": changes}), text)
            .map(|()| Verdict::Success)
    }

    /// All at once, since a running guard may read it at any moment.
    fn write(&self, catalogue: &Catalogue) -> std::io::Result<()> {
        let partial = self.lock.with_added_extension(format!("{}.partial", std::process::id()));
        let mut file = std::fs::File::create_new(&partial)?;
        file.write_all(catalogue.to_lock().as_bytes())
            .and_then(|()| std::fs::rename(&partial, &self.lock))
            .inspect_err(|_| _ = std::fs::remove_file(&partial))
    }
}

impl Diff {
    pub(crate) fn run(self, output: Output) -> Result<Verdict, Problem> {
        let runtime = runtime()?;
        let old = runtime
            .block_on(TargetFlags { target: Some(self.old), command: Vec::new() }.capture(&BTreeSet::new()))?
            .catalogue;
        let new =
            runtime.block_on(TargetFlags { target: self.new, command: self.command }.capture(&old.offered))?.catalogue;
        let changes = diff(&old, &new);
        let widening = changes.iter().filter(|change| change.widens).count();
        let (verdict, text) = match changes.len() {
            0 => (Verdict::Success, "Nothing has changed.".to_owned()),
            count => {
                (Verdict::Finding, format!("{}Changes: {count}. Of those, widening: {widening}.", listed(&changes)))
            }
        };
        output.result(&json!({"changes": changes, "widens": widening > 0}), text).map(|()| verdict)
    }
}

fn listed(changes: &[Change]) -> String {
    changes.iter().map(|change| format!("{change}\n")).collect()
}
