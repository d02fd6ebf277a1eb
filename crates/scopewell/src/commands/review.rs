//! `review`, of one server or of all in a client's configuration. It needs no data folder.

use std::path::{Path, PathBuf};

use scopewell_admin::runtime;
use scopewell_catalogue::{Authority, Configuration, ConfigurationReview, Consent, Format, ReviewOptions, Severity};
use scopewell_problem::Problem;
use scopewell_server::read_toml;
use serde_json::json;

use super::Verdict;
use crate::consent;
use crate::context::GlobalFlags;
use crate::flags::one_of;
use crate::output::{Output, printable, write_out};
use crate::target::{Captured, TargetFlags};

const TARGET_HELP: &str = "A server's URL, a lock file, a saved catalogue or a client's configuration file. \
                           A URL's token is taken from SCOPEWELL_TARGET_TOKEN";

#[derive(clap::Args)]
#[command(mut_arg("target", |target| target.index(1).help(TARGET_HELP)))]
#[command(mut_arg("command", |command| command.index(2)))]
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
    /// Start a configuration file's commands, and send your variables to its URLs, without asking
    #[arg(long, short)]
    yes: bool,
    /// Count a configuration file's review as complete without its disabled servers
    #[arg(long)]
    skip_disabled: bool,
}

impl Review {
    pub(crate) fn run(mut self, flags: &GlobalFlags, output: Output) -> Result<Verdict, Problem> {
        self.target.sandbox.protected = flags.own_files();
        let authority = self
            .authority
            .as_deref()
            .map(|file| read_toml::<Authority>(file, "authority file", "docs/review.md"))
            .transpose()?;
        let runtime = runtime()?;
        let file = self.target.read()?;
        let file = file.as_ref().map(|(name, text)| (*name, text.as_str()));
        let captured = match file {
            Some((name, text)) => {
                let help = "correct that; docs/review.md says which files are read";
                match Configuration::in_file(Path::new(name), text).map_err(|cause| Problem::new(cause, help))? {
                    Some(_) if self.target.access.are_given() => {
                        let help = "review that server by its URL, or put its headers in the file";
                        return Err(Problem::new("--authorize and --header are for one server", help));
                    }
                    Some(configuration) => return self.review_all(&configuration, authority.as_ref(), output),
                    None => Captured::from_file(name, text)?,
                }
            }
            None => runtime.block_on(self.target.capture())?,
        };
        let probed = runtime.block_on(captured.probe())?;
        let review = scopewell_catalogue::Review::of(&captured.catalogue, authority.as_ref(), probed);
        self.print(output, |format| review.render(format, file))?;
        Ok(if review.reaches(self.fail_on) { Verdict::Finding } else { Verdict::Success })
    }

    fn review_all(
        &self,
        configuration: &Configuration,
        authority: Option<&Authority>,
        output: Output,
    ) -> Result<Verdict, Problem> {
        let consent = configuration.intentions().map_or(Consent::NotAsked, |text| consent::ask(&text, self.yes));
        let options = ReviewOptions { authority, consent, skips_disabled: self.skip_disabled };
        let review = runtime()?.block_on(ConfigurationReview::of(configuration, options));
        self.print(output, |format| review.render(format))?;
        for gap in review.gaps() {
            tracing::error!("{}", printable(gap));
        }
        if !review.complete {
            return Ok(Verdict::Incomplete);
        }
        Ok(if review.reaches(self.fail_on) { Verdict::Finding } else { Verdict::Success })
    }

    fn print(&self, output: Output, render: impl FnOnce(Format) -> String) -> Result<(), Problem> {
        let format = self.format.unwrap_or(if output.json { Format::Json } else { Format::Text });
        let report = render(format);
        match format {
            Format::Json | Format::Sarif => write_out(|out| writeln!(out, "{report}")),
            _ => output.result(&json!({"report": report}), &report),
        }
    }
}
