use std::path::{Path, PathBuf};

use scopewell_admin::project_name_for;
use scopewell_guard::{Asker, UpstreamConfig, explain};
use scopewell_mcp::{Invocation, Query};
use scopewell_problem::Problem;
use scopewell_scope::{Group, KeyId, Project, UserName};
use scopewell_server::{PolicyFile, read_policy};
use serde_json::{Map, Value};

use super::Verdict;
use crate::context::Context;
use crate::serving::{ServerFlags, Serving};
use crate::target::TargetFlags;

#[derive(clap::Args)]
#[command(mut_arg("target", |target| target.index(1).help("A server's URL. Its token is taken from SCOPEWELL_TARGET_TOKEN")))]
#[command(mut_arg("command", |command| command.index(2)))]
#[command(mut_arg("listen", |listen| listen.help("Serve on HTTP at this address and port, with keys [default: stdio]")))]
pub(crate) struct Guard {
    /// What `scopewell pin` approved
    #[arg(long, value_name = "FILE")]
    lock: PathBuf,
    /// Rules in TOML [default: allow all that is pinned, and confirm what is not marked read-only]
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    #[command(flatten)]
    pub(super) server: ServerFlags,
    #[command(flatten)]
    target: TargetFlags,
}

#[derive(clap::Subcommand)]
pub(crate) enum PolicyCommand {
    /// Say why a request to a guarded server would be allowed or refused. Exits with 1 if it is refused
    #[command(
        after_help = "Examples:\n  scopewell policy explain files --user amal --tool read_file --arguments '{\"path\": \"a.txt\"}'\n  scopewell policy explain --lock files.lock.json --policy files.toml --group staff --uri file:///a.txt"
    )]
    Explain(Explain),
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("request").required(true))]
pub(crate) struct Explain {
    /// An upstream in the configuration
    #[arg(required_unless_present = "lock", conflicts_with_all = ["lock", "policy"])]
    upstream: Option<Project>,
    /// As for `guard`
    #[arg(long, value_name = "FILE")]
    lock: Option<PathBuf>,
    /// As for `guard`
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Ask as this key
    #[arg(long = "as", value_name = "KEY_ID", conflicts_with_all = ["user", "groups", "scopes"])]
    key: Option<String>,
    /// Ask as this user [default: a member in no group]
    #[arg(long)]
    user: Option<UserName>,
    /// A further group of the caller's (repeatable)
    #[arg(long = "group", value_name = "GROUP")]
    groups: Vec<Group>,
    /// A scope of the caller's token (repeatable)
    #[arg(long = "scope", value_name = "SCOPE")]
    scopes: Vec<String>,
    /// The tool to call
    #[arg(long, group = "request")]
    tool: Option<String>,
    /// The prompt to get
    #[arg(long, group = "request")]
    prompt: Option<String>,
    /// The resource to read
    #[arg(long, group = "request")]
    uri: Option<String>,
    /// The tool's or the prompt's arguments, as a JSON object
    #[arg(long, conflicts_with = "uri", default_value = "{}", value_name = "JSON")]
    arguments: Map<String, Value>,
}

impl Guard {
    pub(crate) fn run(self, mut context: Context) -> Result<(), Problem> {
        if self.server.sign_in && self.server.listen.is_none() {
            return Err(Problem::new("nobody can sign in over stdio", "add --listen, or leave out --sign-in"));
        }
        let (name, mut upstream) = standalone(&self.lock, self.policy.as_deref())?;
        let help = "give the server's URL, or its command after `--`";
        upstream.url = self.target.url()?;
        if upstream.url.is_none() && self.target.command.is_empty() {
            return Err(Problem::new("the target is neither a URL nor a command", help));
        }
        let words = self.target.command.iter().map(|word| word.to_str().map(str::to_owned));
        upstream.command =
            words.collect::<Option<_>>().ok_or_else(|| Problem::new("the command is not UTF-8", help))?;
        self.target.sandbox.add_to(&mut upstream);
        self.target.access.add_to(&mut upstream);
        context.own_files.extend(self.policy.clone());
        context.policy_file = self.policy.map(|file| PolicyFile::OfOne(name.clone(), file));
        context.config.upstreams = [(name.clone(), upstream)].into();
        let is_on_stdio = self.server.listen.is_none();
        Serving::new(context, self.server, Some(name))?.run(is_on_stdio, |_| Ok(None))
    }
}

/// An upstream that is named after its lock file, and whose policy is a file of its own.
fn standalone(lock: &Path, policy: Option<&Path>) -> Result<(Project, UpstreamConfig), Problem> {
    let policy = policy.map(read_policy).transpose()?;
    let file_name = lock.file_name().unwrap_or_default().to_string_lossy();
    let name = project_name_for(Path::new(file_name.split('.').next().unwrap_or_default()));
    Ok((name, UpstreamConfig::standalone(lock, policy)?))
}

impl PolicyCommand {
    pub(crate) fn run(self, Context { mut config, store, actor, output, .. }: Context) -> Result<Verdict, Problem> {
        let Self::Explain(asked) = self;
        let (name, upstream) = match &asked.lock {
            Some(lock) => standalone(lock, asked.policy.as_deref())?,
            None => asked.upstream.and_then(|name| config.upstreams.remove_entry(&name)).ok_or_else(|| {
                Problem::new("the configuration has no such upstream", "name an [upstream.NAME] table, or give --lock")
            })?,
        };
        let arguments = Some(asked.arguments.into());
        let query = match (asked.tool, asked.prompt) {
            (Some(name), _) => Query::CallTool(Invocation { name, arguments }),
            (None, Some(name)) => Query::GetPrompt(Invocation { name, arguments }),
            (None, None) => Query::Read(asked.uri.unwrap_or_default()),
        };
        let asker = Asker {
            key: asked.key.map(KeyId),
            user: asked.user,
            groups: asked.groups.into_iter().collect(),
            scopes: asked.scopes.into_iter().collect(),
            environment: config.environment(),
            issuers: config.issuers,
        };
        let explanation = explain(&store, &actor, (&name, &upstream), &asker, &query)?;
        output.result(&explanation, &explanation)?;
        Ok(if explanation.allowed { Verdict::Success } else { Verdict::Finding })
    }
}
