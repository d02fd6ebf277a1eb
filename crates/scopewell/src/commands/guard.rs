use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use scopewell_policy::Rule;
use scopewell_scope::{Grant, Group, Limit, Project, Role, UserAccess, UserName};
use scopewell_server::{
    CredentialConfig, Problem, SecretSource, UpstreamConfig, Upstreams, Variable, project_name_for, read_toml, runtime,
};

use serde_json::{Map, Value};

use super::Verdict;
use crate::context::Context;
use crate::output::{printable, warn};
use crate::serving::{ServerFlags, Serving};
use crate::target::{TOKEN_VARIABLE, TargetFlags};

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
    /// A variable of this process to give the command, besides PATH, HOME and the like (repeatable)
    #[arg(long = "env", value_name = "NAME")]
    variables: Vec<String>,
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
        let (name, mut upstream) = standalone(&self.lock, self.policy.as_deref())?;
        let help = "give the server's URL, or its command after `--`";
        upstream.url = self.target.url()?;
        if upstream.url.is_none() && self.target.command.is_empty() {
            return Err(Problem::new("the target is neither a URL nor a command", help));
        }
        let words = self.target.command.iter().map(|word| word.to_str().map(str::to_owned));
        upstream.command =
            words.collect::<Option<_>>().ok_or_else(|| Problem::new("the command is not UTF-8", help))?;
        let passed_on = |name: &String| (name.clone(), Variable::Secret(SecretSource::Env(name.clone())));
        upstream.environment.extend(self.variables.iter().map(passed_on));
        if upstream.url.is_some() && std::env::var(TOKEN_VARIABLE).is_ok_and(|token| !token.is_empty()) {
            upstream.credential.get_or_insert(CredentialConfig::bearer(SecretSource::Env(TOKEN_VARIABLE.to_owned())));
        }
        context.config.upstreams = [(name.clone(), upstream)].into();
        let is_on_stdio = self.server.listen.is_none();
        Serving::new(context, self.server, Some(name))?.run(is_on_stdio, |_| Ok(None))
    }
}

/// An upstream that is named after its lock file, and whose policy is a file of its own.
fn standalone(lock: &Path, policy: Option<&Path>) -> Result<(Project, UpstreamConfig), Problem> {
    let upstream = match policy {
        Some(file) => read_toml(file, "policy", "docs/guard.md")?,
        None => UpstreamConfig { allow: vec![Rule::for_all_pinned()], ..UpstreamConfig::default() },
    };
    if !upstream.command.is_empty() || upstream.url.is_some() || !upstream.lock.as_os_str().is_empty() {
        return Err(Problem::new(
            "a policy file names no `lock`, `command` or `url`",
            "give those on the command line",
        ));
    }
    let file_name = lock.file_name().unwrap_or_default().to_string_lossy();
    let name = project_name_for(Path::new(file_name.split('.').next().unwrap_or_default()));
    Ok((name, UpstreamConfig { lock: lock.to_owned(), ..upstream }))
}

impl PolicyCommand {
    pub(crate) fn run(self, mut context: Context) -> Result<Verdict, Problem> {
        let Self::Explain(explain) = self;
        let mut name = explain.upstream.clone();
        if let Some(lock) = &explain.lock {
            let (own, upstream) = standalone(lock, explain.policy.as_deref())?;
            context.config.upstreams = [(own.clone(), upstream)].into();
            name = Some(own);
        }
        // No server is contacted, so none of its secrets is needed.
        context.config.upstreams.retain(|own, upstream| {
            (upstream.command, upstream.url, upstream.credential) = (vec![String::new()], None, None);
            upstream.environment.clear();
            Some(own) == name.as_ref()
        });
        let (grant, user) = explain.caller(&context)?;
        let (method, field) = match (explain.tool, explain.prompt, explain.uri) {
            (Some(tool), ..) => ("tools/call", ("name", tool)),
            (_, Some(prompt), _) => ("prompts/get", ("name", prompt)),
            (.., uri) => ("resources/read", ("uri", uri.unwrap_or_default())),
        };
        let params =
            Map::from_iter([(field.0.to_owned(), field.1.into()), ("arguments".to_owned(), explain.arguments.into())]);
        let (_runtime, scopes) = (runtime()?, BTreeSet::from_iter(explain.scopes));
        let upstreams = Upstreams::open(&context.config, &context.actor.tenant, None)?;
        upstreams.take_up_approvals(&context.store);
        upstreams.warnings.iter().for_each(warn);
        let explanation = name.and_then(|name| upstreams.explain(&name, (&grant, &user, &scopes), (method, &params)));
        let explanation = explanation.ok_or_else(|| {
            Problem::new("the configuration has no such upstream", "name an [upstream.NAME] table, or give --lock")
        })?;
        let lines: Vec<_> = explanation.to_string().lines().map(printable).collect();
        context.output.result(&explanation, lines.join("\n"))?;
        Ok(if explanation.allowed { Verdict::Success } else { Verdict::Finding })
    }
}

impl Explain {
    fn caller(&self, Context { store, actor, .. }: &Context) -> Result<(Grant, String), Problem> {
        let snapshot = store.snapshot(&actor.tenant)?;
        if let Some(id) = &self.key {
            let known = snapshot
                .keys
                .get(&scopewell_store::KeyId(id.clone()))
                .filter(|(key, _)| snapshot.users.get(&key.user).is_some_and(|user| key.lapse(user).is_none()));
            return known.map(|(key, grant)| (grant.clone(), key.user.to_string())).ok_or_else(|| {
                Problem::new("that key is unknown or has lapsed", "give an active id from `scopewell key list`")
            });
        }
        let (mut access, groups) =
            (UserAccess { role: Role::Reader, projects: Limit::All, groups: BTreeSet::new() }, self.groups.iter());
        if let Some(name) = &self.user {
            let unknown = || Problem::new(format!("there is no user {name}"), "`scopewell user list` names them");
            access = snapshot.users.get(name).ok_or_else(unknown)?.access_with(&Limit::nothing(), &BTreeSet::new());
        }
        access.groups.extend(groups.cloned());
        Ok((
            Grant::for_user(actor.tenant.clone(), &access),
            self.user.as_ref().map_or(actor.user.clone(), ToString::to_string),
        ))
    }
}
