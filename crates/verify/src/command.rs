//! A plan's commands. They are split once and run without a shell, so a value that fills one stays one argument.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Output, Stdio};
use std::time::Duration;

use serde::Deserialize;
use tokio::process::Command;

use crate::route::{Values, fill};

const COMMAND_TIME: Duration = Duration::from_secs(60);

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct CommandLine(Vec<String>);

/// Where commands run. The program `scopewell` is this one.
pub(crate) struct Workplace {
    pub(crate) folder: PathBuf,
    pub(crate) environment: Vec<(&'static str, OsString)>,
}

impl TryFrom<String> for CommandLine {
    type Error = &'static str;

    fn try_from(line: String) -> Result<Self, Self::Error> {
        shlex::split(&line)
            .filter(|words| !words.is_empty())
            .map(Self)
            .ok_or("a command is empty, or has a quote that is not closed")
    }
}

impl Workplace {
    #[expect(clippy::disallowed_methods, reason = "this is a command of the operator's plan")]
    pub(crate) fn prepare(&self, line: &CommandLine, values: &Values) -> Command {
        let mut words = line.0.iter().map(|word| fill(word, values));
        let program = words.next().unwrap_or_default();
        let mut command = Command::new(
            std::env::current_exe().ok().filter(|_| program == "scopewell").unwrap_or_else(|| program.into()),
        );
        command
            .args(words)
            .current_dir(&self.folder)
            .envs(self.environment.iter().cloned())
            .stdin(Stdio::null())
            .kill_on_drop(true);
        command
    }

    pub(crate) async fn attempt(&self, line: &CommandLine, values: &Values) -> Result<Output, String> {
        let output = tokio::time::timeout(COMMAND_TIME, self.prepare(line, values).output()).await;
        let output = output.map_err(|_| format!("{} took over {} seconds", line.program(), COMMAND_TIME.as_secs()))?;
        output.map_err(|error| format!("{} cannot be run: {error}", line.program()))
    }

    /// What a command that must succeed prints. Its errors are not quoted, since they may hold a secret.
    pub(crate) async fn run(&self, line: &CommandLine, values: &Values) -> Result<String, String> {
        let output = self.attempt(line, values).await?;
        if output.status.success() {
            Ok(String::from_utf8_lossy(&output.stdout).into_owned())
        } else {
            Err(format!("{} ended with {}", line.program(), output.status))
        }
    }
}

impl CommandLine {
    pub(crate) fn of(line: &str) -> Self {
        Self(line.split(' ').map(str::to_owned).collect())
    }

    fn program(&self) -> String {
        // Its arguments may hold a secret.
        format!("`{}`", self.0.first().and_then(|program| program.split('=').next()).unwrap_or_default())
    }
}
