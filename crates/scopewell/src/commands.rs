mod audit;
mod key;
mod parity;
mod publish;
mod search;
mod serve;
mod user;

use scopewell_server::Problem;

use crate::context::{Context, GlobalFlags};
use crate::output::Output;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Serve what is published over MCP, or publish a folder and serve it
    #[command(
        after_help = "Examples:\n  scopewell serve ./docs\n  scopewell serve --listen 0.0.0.0:7878 --public-url https://mcp.example.com"
    )]
    Serve(serve::Serve),
    /// Publish a documentation folder, repository or site
    #[command(
        after_help = "Examples:\n  scopewell publish ./docs --project handbook --dry-run\n  scopewell publish https://git.example.com/team/handbook.git --ref v2 --project handbook"
    )]
    Publish(Box<publish::Publish>),
    /// List pages that a language lacks, leaves untranslated or shows to other readers. Exits with 1 if there are any
    #[command(after_help = "Example:\n  scopewell parity --project handbook")]
    Parity(parity::Parity),
    /// Search as an agent would
    #[command(after_help = "Example:\n  scopewell search \"how do I rotate a key\" --as key_3f9a1c0b7e52d846")]
    Search(search::Search),
    /// Create, list and revoke keys
    #[command(subcommand)]
    Key(key::KeyCommand),
    /// Add, change and list users
    #[command(subcommand)]
    User(user::UserCommand),
    /// Read and check the audit log
    #[command(subcommand)]
    Audit(audit::AuditCommand),
}

/// How a command that ran to its end came out.
pub(crate) enum Verdict {
    Success,
    Finding,
}

impl Command {
    pub(crate) fn run(self, flags: GlobalFlags, output: Output) -> Result<Verdict, Problem> {
        let context = Context::open(flags, output, matches!(self, Self::Audit(_) | Self::Parity(_)))?;
        match self {
            Self::Serve(serve) => serve.run(context)?,
            Self::Publish(publish) => publish.run(&context)?,
            Self::Search(search) => search.run(&context)?,
            Self::Key(key) => key.run(&context)?,
            Self::User(user) => user.run(&context)?,
            Self::Parity(parity) => return parity.run(&context),
            Self::Audit(audit) => return audit.run(&context),
        }
        Ok(Verdict::Success)
    }

    pub(crate) fn speaks_on_stdout(&self) -> bool {
        matches!(self, Self::Serve(serve) if serve.stdio)
    }
}
