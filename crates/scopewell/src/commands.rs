mod audit;
mod backup;
mod catalogue;
mod confirm;
mod connect;
mod connection;
mod deployment;
mod doctor;
mod embed;
mod emergency;
mod eval;
mod gaps;
mod guard;
mod invite;
mod key;
mod parity;
mod project;
mod publish;
mod review;
mod search;
mod serve;
mod sign_off;
mod source;
mod tenant;
mod user;
mod verify;
mod wrap;

use scopewell_problem::Problem;

use crate::administration::Administration;
use crate::context::{Context, GlobalFlags, Purpose};
use crate::output::Output;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Serve what is published over MCP, or publish a folder and serve it
    #[command(
        after_help = "Examples:\n  scopewell serve ./docs\n  scopewell serve --listen 0.0.0.0:7878 --public-url https://mcp.example.com"
    )]
    Serve(serve::Serve),
    /// Print a client's configuration, or its steps for signing in
    #[command(
        after_help = "Examples:\n  scopewell connect claude-code > .mcp.json\n  scopewell connect chatgpt --url https://mcp.example.com\n  scopewell connect codex --oauth"
    )]
    Connect(connect::Connect),
    /// Publish a documentation folder, repository or site
    #[command(
        after_help = "Examples:\n  scopewell publish ./docs --project handbook --dry-run\n  scopewell publish https://git.example.com/team/handbook.git --ref v2 --project handbook"
    )]
    Publish(Box<publish::Publish>),
    /// Fetch the configured model if need be, and embed the published pages that lack its vectors
    #[command(after_help = "Example:\n  scopewell embed --project handbook")]
    Embed(embed::Embed),
    /// List pages that a language lacks, leaves untranslated or shows to other readers. Exits with 1 if there are any
    #[command(after_help = "Example:\n  scopewell parity --project handbook")]
    Parity(parity::Parity),
    /// Search as an agent would
    #[command(after_help = "Example:\n  scopewell search \"how do I rotate a key\" --as key_3f9a1c0b7e52d846")]
    Search(search::Search),
    /// Score your own questions in each language, and list the misses
    #[command(
        after_help = "Examples:\n  scopewell eval questions.jsonl --project handbook --fail-under 0.8\n  scopewell eval questions.jsonl --since earlier.json --fail-if-worse"
    )]
    Eval(eval::Eval),
    /// List the questions that readers asked and no page matched well. It is off until `gaps on`
    #[command(
        after_help = "Examples:\n  scopewell gaps on\n  scopewell gaps --project handbook --since 7d --min-asked 2"
    )]
    Gaps(gaps::Gaps),
    /// List, promote and roll back deployments
    #[command(subcommand)]
    Deployment(deployment::DeploymentCommand),
    /// Retire a version, or reinstate one
    #[command(subcommand)]
    Version(deployment::VersionCommand),
    /// List and delete projects, or move one to another tenant
    #[command(subcommand)]
    Project(project::ProjectCommand),
    /// List, sync and delete a project's sources
    #[command(subcommand)]
    Source(source::SourceCommand),
    /// Create, list, rotate and revoke keys
    #[command(subcommand)]
    Key(key::KeyCommand),
    /// Invite a person to sign in with a passkey, with a key's limits. The link is shown once
    #[command(after_help = "Example:\n  scopewell invite amal@example.com --project handbook --language ar")]
    Invite(Box<invite::Invite>),
    /// List and disconnect the clients that people have connected
    #[command(subcommand)]
    Connection(connection::ConnectionCommand),
    /// Add, change, disable and sign out users
    #[command(subcommand)]
    User(user::UserCommand),
    /// Revoke an identity provider's token
    #[command(subcommand)]
    Token(emergency::TokenCommand),
    /// Stop serving a tenant, or all of them, from the next request on
    #[command(after_help = "Example:\n  scopewell lockdown on --all")]
    Lockdown(emergency::Lockdown),
    /// Read and check the audit log
    #[command(subcommand)]
    Audit(audit::AuditCommand),
    /// List tenants, or delete one
    #[command(subcommand)]
    Tenant(tenant::TenantCommand),
    /// Write every tenant's pages, keys and log to one file, while servers keep running
    #[command(after_help = "Example:\n  scopewell backup monday.backup")]
    Backup(backup::BackupFile),
    /// Fill an empty database from a backup. It starts in lockdown
    #[command(
        after_help = "Example:\n  scopewell restore monday.backup --database-url postgres://scopewell@db.example.com/scopewell"
    )]
    Restore(backup::BackupFile),
    /// Review any MCP server's catalogue, or all the servers in a client's configuration, without calling a tool
    #[command(
        after_help = "Examples:\n  scopewell review https://mcp.example.com/mcp\n  scopewell review --format sarif -- node server.js\n  scopewell review .mcp.json"
    )]
    Review(review::Review),
    /// Approve a server's catalogue as it is now, in a lock file
    #[command(after_help = "Example:\n  scopewell pin --lock files.lock.json -- node server.js")]
    Pin(catalogue::Pin),
    /// Say what changed between two catalogues. Exits with 1 if anything did
    #[command(after_help = "Example:\n  scopewell diff files.lock.json -- node server.js")]
    Diff(catalogue::Diff),
    /// Put any MCP server behind pinning, policy, confirmation and the audit log
    #[command(
        after_help = "Examples:\n  scopewell guard --lock files.lock.json -- node server.js\n  scopewell guard --lock crm.lock.json --policy crm.toml --listen 127.0.0.1:7878 https://crm.example.com/mcp"
    )]
    Guard(Box<guard::Guard>),
    /// Allow one call of an agent whose client cannot ask you. Exits with 1 if you refuse it
    #[command(after_help = "Example:\n  scopewell confirm call_3f9a1c0b7e52d846")]
    Confirm(confirm::Confirm),
    /// Pin every server in a client's configuration and put each behind `guard`, or undo that
    #[command(
        after_help = "Examples:\n  scopewell wrap .mcp.json --dry-run\n  scopewell wrap ~/.codex/config.toml\n  scopewell wrap --undo ~/.codex/config.toml"
    )]
    Wrap(wrap::Wrap),
    /// Try a guarded server's policy
    #[command(subcommand)]
    Policy(Box<guard::PolicyCommand>),
    /// Test a live server with several identities, and keep signed evidence. Exits with 1 unless every gate that applies passes
    #[command(
        after_help = "Examples:\n  scopewell verify\n  scopewell verify --init https://mcp.example.com/mcp --identity acme/agent=TOKEN_A --identity globex/other=TOKEN_B\n  scopewell verify --plan verify.toml --out evidence"
    )]
    Verify(verify::Verify),
    /// Approve or reject a server, in one signed document with its review, lock, policy and verification
    #[command(
        after_help = "Examples:\n  scopewell sign-off --lock verify.lock.json --evidence evidence --reviewer security --decision approve\n  scopewell sign-off --check sign-off.html"
    )]
    SignOff(sign_off::SignOff),
    /// Check the configuration, database, model, identity providers and upstreams. Exits with 1 if one fails
    #[command(after_help = "Example:\n  scopewell doctor --config config.toml")]
    Doctor,
    /// Print a shell's completions
    #[command(
        after_help = "Example:\n  scopewell completions bash > ~/.local/share/bash-completion/completions/scopewell"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// How a command that ran to its end came out.
pub(crate) enum Verdict {
    Success,
    Finding,
    /// It has printed what it could, and named what it could not do.
    Incomplete,
}

impl Command {
    pub(crate) fn run(self, flags: &GlobalFlags, output: Output) -> Result<Verdict, Problem> {
        match (self, &flags.remote) {
            (Self::Connect(connect), _) => connect.run(flags, output).map(|()| Verdict::Success),
            (Self::Restore(file), None) => file.restore(flags, output),
            (Self::Doctor, None) => doctor::run(flags, output),
            (Self::Completions { shell }, _) => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut crate::command_line(), "scopewell", &mut script);
                let script = String::from_utf8_lossy(&script).replace('\t', "    ");
                output.result(&serde_json::json!({"script": script}), &script).map(|()| Verdict::Success)
            }
            (Self::Review(review), _) => review.run(flags, output),
            (Self::Pin(pin), _) => pin.run(flags, output),
            (Self::Diff(diff), _) => diff.run(flags, output),
            (Self::Wrap(wrap), _) => wrap.run(flags, output),
            (Self::Verify(verify), _) => verify.run(flags, output),
            (Self::SignOff(sign_off), _) => sign_off.run(flags, output),
            (command, Some(url)) if command.is_operation() => {
                command.operate(&Administration::remote(url, flags, output)?)
            }
            (command, _) => command.run_on_data(flags, output),
        }
    }

    fn run_on_data(self, flags: &GlobalFlags, output: Output) -> Result<Verdict, Problem> {
        let purpose = match &self {
            Self::Backup(_) => Purpose::Examine,
            Self::Audit(audit) if audit.only_reads() => Purpose::Examine,
            Self::Audit(_) | Self::Parity(_) | Self::Lockdown(_) | Self::Token(_) | Self::Tenant(_) => Purpose::Use,
            Self::Gaps(_) | Self::Connection(_) | Self::Confirm(_) => Purpose::Use,
            _ => Purpose::UseOrCreate,
        };
        let context = Context::open(flags, output, purpose)?;
        let store = std::sync::Arc::clone(&context.store);
        let verdict = self.run_in(context);
        // A log that was just found to be bad is not signed. Otherwise the next checkpoint covers what this one misses.
        if !matches!(verdict, Ok(Verdict::Finding)) {
            let _ = store.checkpoint();
        }
        verdict
    }

    /// These need the database itself.
    fn run_in(self, context: Context) -> Result<Verdict, Problem> {
        match self {
            Self::Serve(serve) => serve.run(context)?,
            Self::Guard(guard) => guard.run(context)?,
            Self::Embed(embed) => embed.run(&context)?,
            Self::Tenant(tenant) => tenant.run(&context)?,
            Self::Policy(policy) => return policy.run(context),
            Self::Confirm(confirm) => return confirm.run(&context),
            Self::Eval(eval) => return eval.run(context),
            Self::Backup(file) => return file.write(&context),

            Self::Audit(audit) if !audit.is_operation() => return audit.keep(&context),
            other => return other.operate(&Administration::Local(context)),
        }
        Ok(Verdict::Success)
    }

    /// Whether the admin API can do it. Nothing that reaches past one tenant is there, nor anything that erases the log.
    fn is_operation(&self) -> bool {
        match self {
            Self::Lockdown(lockdown) => !lockdown.all,
            Self::Audit(audit) => audit.is_operation(),
            Self::Publish(_) | Self::Search(_) | Self::Deployment(_) | Self::Version(_) | Self::Parity(_) => true,
            Self::Project(project) => project.is_operation(),
            Self::Invite(_) | Self::Connection(_) | Self::Source(_) => true,
            other => matches!(other, Self::Key(_) | Self::User(_) | Self::Token(_) | Self::Gaps(_)),
        }
    }

    fn operate(self, administration: &Administration) -> Result<Verdict, Problem> {
        match self {
            Self::Publish(publish) => return publish.run(administration),
            Self::Search(search) => search.run(administration)?,
            Self::Gaps(gaps) => gaps.run(administration)?,
            Self::Deployment(deployment) => deployment.run(administration)?,
            Self::Version(version) => version.run(administration)?,
            Self::Project(project) => project.run(administration)?,
            Self::Source(source) => return source.run(administration),
            Self::Key(key) => key.run(administration)?,
            Self::Invite(invite) => invite.run(administration)?,
            Self::Connection(connection) => connection.run(administration)?,
            Self::User(user) => user.run(administration)?,
            Self::Token(token) => token.run(administration)?,
            Self::Lockdown(lockdown) => lockdown.run(administration)?,
            Self::Parity(parity) => return parity.run(administration),
            Self::Audit(audit) => return audit.read(administration),
            _ => {}
        }
        Ok(Verdict::Success)
    }

    pub(crate) fn speaks_on_stdout(&self) -> bool {
        matches!(self, Self::Serve(serve) if serve.stdio)
            || matches!(self, Self::Guard(guard) if guard.server.listen.is_none())
    }
}
