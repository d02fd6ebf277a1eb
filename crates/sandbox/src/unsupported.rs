//! No other system has a sandbox, so none starts a process that should be in one.

use std::path::PathBuf;
use std::process::ExitCode;

use scopewell_client::Program;
use scopewell_problem::Problem;

use crate::{Holder, Sandbox};

pub(crate) fn check(_: &Sandbox, _: &Program, _: &[PathBuf]) -> Result<(), Problem> {
    Err(refusal())
}

pub(crate) fn confine(_: &Sandbox, _: Program, _: &Holder<'_>, _: &[PathBuf]) -> Result<Program, Problem> {
    Err(refusal())
}

pub(crate) fn launch_if_asked() -> Option<ExitCode> {
    None
}

fn refusal() -> Problem {
    Problem::new("the sandbox cannot be enforced here: it needs Linux", "run it on Linux, or without a sandbox")
}
