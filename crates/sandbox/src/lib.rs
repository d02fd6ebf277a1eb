//! Confines a guarded server's process with Landlock and namespaces.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod unsupported;

use std::path::PathBuf;
use std::process::ExitCode;

use scopewell_client::Program;
use scopewell_egress::Destination;
use scopewell_problem::Problem;
use serde::Deserialize;

#[cfg(target_os = "linux")]
use crate::linux as system;
#[cfg(not(target_os = "linux"))]
use crate::unsupported as system;

/// What a confined process may reach, besides its own program.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sandbox {
    /// Files and folders that it may read. Each may start with `~`, and hold `{tenant}` and `{user}`.
    pub read: Vec<String>,
    /// Those that it may change too.
    pub write: Vec<String>,
    /// Where its proxy connects for it.
    pub hosts: Vec<Destination>,
}

/// Whose process it is, each in the form that stands in a path.
pub struct Holder<'a> {
    pub tenant: &'a str,
    /// Empty for a process that belongs to no user.
    pub user: &'a str,
}

impl Sandbox {
    /// Fails unless it can be enforced here, with `protected` out of its reach. It sets one up to see, and runs
    /// nothing in it.
    pub fn check(&self, program: &Program, protected: &[PathBuf]) -> Result<(), Problem> {
        system::check(self, program, protected)
    }

    /// The program that runs `program` in it. This makes the holder's own folders, if they are missing.
    pub fn confine(&self, program: Program, holder: &Holder<'_>, protected: &[PathBuf]) -> Result<Program, Problem> {
        system::confine(self, program, holder, protected)
    }
}

/// Does this process's whole work, if it was started as a part of a sandbox.
///
/// A program that uses [`Sandbox`] starts copies of itself, so it must call this first in `main`, before any thread.
pub fn launch_if_asked() -> Option<ExitCode> {
    system::launch_if_asked()
}
