//! A confined server is three processes, of which the first two are copies of this binary:
//!
//! 1. The launcher is the gateway's child. It stays outside, as the proxy, and ends when the gateway does.
//! 2. Init is process 1 inside. It confines itself, and when it ends the kernel kills all that is left there.
//! 3. The server is init's child, and holds the gateway's own pipes as its standard input and output.

mod filter;
mod init;
mod launcher;
mod loopback;
mod mounts;
mod place;
mod plan;
mod program_files;
mod restrictions;
mod route;
mod step;
mod surroundings;
mod view;

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::{ExitCode, Stdio};

use scopewell_client::Program;
use scopewell_problem::Problem;

use self::plan::{Plan, Role};
use self::surroundings::Surroundings;
use self::view::View;
use crate::{Holder, Sandbox};

const NOBODY: Holder<'static> = Holder { tenant: "", user: "" };
const PREFIX: &str = "sandbox: ";

pub(crate) fn check(sandbox: &Sandbox, program: &Program, protected: &[PathBuf]) -> Result<(), Problem> {
    let plan = plan(sandbox, program, &NOBODY, protected)?;
    let mut trial = Role::Launcher.command();
    trial.env_clear().envs([plan.to_variable()?]).stdin(Stdio::null());
    let cause = match trial.output() {
        Ok(output) if output.status.success() => return Ok(()),
        Ok(output) if output.stderr.is_empty() => format!("its launcher ended with {}", output.status),
        Ok(output) => String::from_utf8_lossy(&output.stderr).trim().trim_start_matches(PREFIX).to_owned(),
        Err(error) => format!("cannot start its launcher: {error}"),
    };
    Err(Problem::new(
        format!("the sandbox cannot be enforced here: {cause}"),
        "it needs Linux 5.19 or later with Landlock, and the right to make user namespaces (see docs/sandbox.md)",
    ))
}

pub(crate) fn confine(
    sandbox: &Sandbox,
    program: Program,
    holder: &Holder<'_>,
    protected: &[PathBuf],
) -> Result<Program, Problem> {
    let plan = plan(sandbox, &program, holder, protected)?;
    Ok(Program {
        command: Role::Launcher.words().map(OsString::from).into_iter().chain(program.command).collect(),
        environment: Some(vec![plan.to_variable()?]),
        folder: None,
        is_quiet: program.is_quiet,
    })
}

pub(crate) fn launch_if_asked() -> Option<ExitCode> {
    let mut arguments = std::env::args_os().skip(1);
    let role = Role::named(&arguments.next()?)?;
    let command: Vec<_> = arguments.collect();
    let ended = Plan::from_variable().and_then(|plan| match role {
        Role::Launcher => launcher::run(&plan, command, report),
        Role::Init => init::run(&plan, &command),
    });
    Some(ExitCode::from(ended.unwrap_or_else(|error| {
        report(&error.to_string());
        2
    })))
}

fn plan(sandbox: &Sandbox, program: &Program, holder: &Holder<'_>, protected: &[PathBuf]) -> Result<Plan, Problem> {
    let surroundings = Surroundings::of(program)?;
    Ok(Plan {
        gateway: std::process::id(),
        view: View::new(sandbox, &program.command, &surroundings, holder, protected)?,
        hosts: sandbox.hosts.iter().map(ToString::to_string).collect(),
        folder: surroundings.folder.real,
        environment: surroundings.environment,
    })
}

/// In one write, since other processes share this standard error.
fn report(message: &str) {
    let _ = std::io::stderr().write_all(format!("{PREFIX}{message}\n").as_bytes());
}
