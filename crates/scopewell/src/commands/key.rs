use jiff::{SignedDuration, Timestamp};
use scopewell_scope::{ClientName, Group, KeyLimits, Language, Limit, Project, Role, Tool, UserName, Version};
use scopewell_server::Problem;
use scopewell_store::{Key, KeyId, KeyRequest};
use serde::Serialize;
use serde_json::json;

use crate::context::Context;
use crate::output::{joined, table};
use crate::time::parse_duration;

#[derive(clap::Subcommand)]
pub(crate) enum KeyCommand {
    /// Create a key, and its user if there is none. The secret is shown once
    #[command(
        after_help = "Example:\n  scopewell key create --user partner-bot --project handbook --version v2 --language ar"
    )]
    Create(Box<Create>),
    /// List the keys, without their secrets
    #[command(after_help = "Example:\n  scopewell key list")]
    List,
    /// Revoke a key. It fails from the next request on
    #[command(after_help = "Example:\n  scopewell key revoke key_3f9a1c0b7e52d846")]
    Revoke {
        /// The id that `key list` shows
        id: String,
    },
}

#[derive(clap::Args)]
pub(crate) struct Create {
    /// Whose key it is
    #[arg(long)]
    user: UserName,
    /// Limit it to this project (repeatable)
    #[arg(long, value_delimiter = ',')]
    project: Vec<Project>,
    /// Limit it to this version (repeatable)
    #[arg(long, value_delimiter = ',')]
    version: Vec<Version>,
    /// Limit it to this language (repeatable)
    #[arg(long, value_delimiter = ',')]
    language: Vec<Language>,
    /// Let it read this group's pages (repeatable)
    #[arg(long, value_delimiter = ',')]
    group: Vec<Group>,
    /// Limit it to this tool (repeatable)
    #[arg(long, value_delimiter = ',')]
    tool: Vec<Tool>,
    /// reader, author, admin or auditor
    #[arg(long, default_value = "reader")]
    role: Role,
    /// How long it lasts
    #[arg(long, default_value = "30d", value_parser = parse_duration, value_name = "DURATION")]
    expires: SignedDuration,
    /// The integration that it is for, as the log will name it [default: the key's id]
    #[arg(long, value_name = "NAME")]
    client: Option<ClientName>,
}

#[derive(Serialize)]
struct Listed<'a> {
    #[serde(flatten)]
    key: &'a Key,
    status: &'static str,
}

impl KeyCommand {
    pub(crate) fn run(self, Context { store, actor, output, .. }: &Context) -> Result<(), Problem> {
        match self {
            Self::Create(create) => {
                let issued = store.create_key(actor, &create.into_request())?;
                let Key { id, user, expires, limits, .. } = &issued.key;
                let text = format!(
                    "Created {id} for {user}: {}. It expires {}.\nIts secret is not stored, so copy it now:\n\n  {}\n",
                    describe(limits),
                    minute(*expires),
                    issued.secret
                );
                output.result(&issued, text)
            }
            Self::List => {
                let keys = store.list_keys(actor)?;
                let listed: Vec<_> = keys.iter().map(Listed::from).collect();
                let rows = listed.iter().map(|Listed { key, status }| {
                    [
                        key.id.to_string(),
                        key.user.to_string(),
                        (*status).to_owned(),
                        minute(key.expires),
                        describe(&key.limits),
                    ]
                });
                let text = table(["ID", "USER", "STATUS", "EXPIRES", "ACCESS"], rows, "There are no keys.");
                output.result(&json!({"keys": listed}), text)
            }
            Self::Revoke { id } => {
                let key = store.revoke_key(actor, &KeyId(id))?;
                output.result(&Listed::from(&key), format_args!("Revoked {} of {}.", key.id, key.user))
            }
        }
    }
}

impl Create {
    fn into_request(self) -> KeyRequest {
        let limits = KeyLimits {
            role: self.role,
            projects: Limit::all_unless_named(self.project),
            versions: Limit::all_unless_named(self.version),
            languages: Limit::all_unless_named(self.language),
            groups: self.group.into_iter().collect(),
            tools: Limit::all_unless_named(self.tool),
        };
        KeyRequest { user: self.user, client: self.client, limits, lifetime: self.expires }
    }
}

impl<'a> From<&'a Key> for Listed<'a> {
    fn from(key: &'a Key) -> Self {
        Self { key, status: key.status(Timestamp::now()).as_str() }
    }
}

fn describe(KeyLimits { role, projects, versions, languages, groups, tools }: &KeyLimits) -> String {
    let limits = [
        ("project", joined(projects.named())),
        ("version", joined(versions.named())),
        ("language", joined(languages.named())),
        ("group", joined(groups)),
        ("tool", joined(tools.named())),
    ];
    let named = limits.iter().filter(|(_, names)| !names.is_empty()).map(|(kind, names)| format!(", {kind} {names}"));
    format!("{role}{}", named.collect::<String>())
}

fn minute(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M UTC").to_string()
}
