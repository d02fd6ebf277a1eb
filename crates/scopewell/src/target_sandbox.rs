//! The flags that say what a server's command is given, and what it may reach.

use std::path::PathBuf;

use scopewell_client::Program;
use scopewell_egress::{Destination, SecretSource};
use scopewell_guard::UpstreamConfig;
use scopewell_policy::for_holder;
use scopewell_problem::Problem;
use scopewell_sandbox::{Holder, Sandbox};

#[derive(Clone, Default, clap::Args)]
pub(crate) struct SandboxFlags {
    /// A variable of this process to give a guarded or confined command, besides PATH, HOME and the like (repeatable)
    #[arg(long = "env", value_name = "NAME")]
    variables: Vec<String>,
    /// Confine the command to its own program, and to what the next three flags or a policy's `sandbox` allow
    #[arg(long, requires = "command")]
    sandbox: bool,
    /// A file or folder that the confined command may read (repeatable)
    #[arg(long, requires = "sandbox", value_name = "PATH")]
    sandbox_read: Vec<String>,
    /// One that it may change too (repeatable)
    #[arg(long, requires = "sandbox", value_name = "PATH")]
    sandbox_write: Vec<String>,
    /// A host that it may reach, on port 443 unless one is given (repeatable)
    #[arg(long, requires = "sandbox", value_name = "HOST[:PORT]")]
    sandbox_host: Vec<Destination>,
    /// Scopewell's own files, which no flag may grant.
    #[arg(skip)]
    pub(crate) protected: Vec<PathBuf>,
}

impl SandboxFlags {
    /// For a command that asks once. It runs as the process that belongs to no user does.
    pub(crate) fn confine(&self, program: Program) -> Result<Program, Problem> {
        if !self.sandbox {
            return Ok(program);
        }
        let mut environment = Vec::new();
        for name in &self.variables {
            let value = SecretSource::Env(name.clone()).read().map_err(|cause| Problem::new(cause, "set it"))?;
            environment.push((name.clone(), value));
        }
        let command = program.command.iter().map(|word| for_holder(&word.to_string_lossy(), "", "").into()).collect();
        let program = Program { command, environment: Some(environment), ..program };
        let protected: Vec<_> = self.protected.iter().filter_map(|file| std::path::absolute(file).ok()).collect();
        let sandbox = self.added_to(Sandbox::default());
        sandbox.check(&program, &protected)?;
        sandbox.confine(program, &Holder { tenant: "", user: "" }, &protected)
    }

    /// For `guard`.
    pub(crate) fn add_to(&self, upstream: &mut UpstreamConfig) {
        for variable in &self.variables {
            upstream.pass_on_variable(variable.clone());
        }
        if self.sandbox {
            upstream.sandbox = Some(self.added_to(upstream.sandbox.take().unwrap_or_default()));
        }
    }

    fn added_to(&self, mut sandbox: Sandbox) -> Sandbox {
        sandbox.read.extend_from_slice(&self.sandbox_read);
        sandbox.write.extend_from_slice(&self.sandbox_write);
        sandbox.hosts.extend_from_slice(&self.sandbox_host);
        sandbox
    }
}
