//! Confines a guarded server's process with Landlock and namespaces.

use std::path::PathBuf;

use scopewell_client::Program;
use scopewell_egress::Destination;
use scopewell_problem::Problem;
use serde::Deserialize;

/// What a confined process may reach, besides its own program.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sandbox {
    pub read: Vec<String>,
    pub write: Vec<String>,
    pub hosts: Vec<Destination>,
}

/// Whose process it is, each in the form that stands in a path.
pub struct Holder<'a> {
    pub tenant: &'a str,
    pub user: &'a str,
}

impl Sandbox {
    /// Fails unless it can be enforced here, with `protected` out of its reach.
    pub fn check(&self, _program: &Program, _protected: &[PathBuf]) -> Result<(), Problem> {
        Err(Problem::new("a sandbox cannot be enforced here", "remove `sandbox`"))
    }

    /// The program that runs `program` in it.
    pub fn confine(&self, program: Program, _holder: &Holder<'_>, protected: &[PathBuf]) -> Result<Program, Problem> {
        self.check(&program, protected).map(|()| program)
    }
}
