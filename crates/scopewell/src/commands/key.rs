use jiff::{SignedDuration, Timestamp};
use scopewell_scope::{ClientName, Group, KeyLimits, Language, Limit, Project, Role, Tool, UserName, Version};
use scopewell_server::{Problem, parse_web_url};
use scopewell_store::{IssuedKey, Key, KeyId, KeyRequest, Venue};
use serde::Serialize;
use serde_json::json;

use crate::context::Context;
use crate::output::{joined, minute, table};
use crate::time::{parse_duration, parse_overlap};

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
    /// Replace a key with one like it. The old one works on for the overlap
    #[command(after_help = "Example:\n  scopewell key rotate key_3f9a1c0b7e52d846 --overlap 10m")]
    Rotate {
        /// The id that `key list` shows
        id: String,
        /// How long the old key still works, from 0s to 7d
        #[arg(long, default_value = "10m", value_parser = parse_overlap, value_name = "DURATION")]
        overlap: SignedDuration,
    },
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
    /// Bind it to this draft or live deployment. It stops reading when that is replaced
    #[arg(long, value_name = "ID")]
    deployment: Option<String>,
    /// reader, author, admin or auditor
    #[arg(long, default_value = "reader")]
    role: Role,
    /// How long it lasts
    #[arg(long, default_value = "30d", value_parser = parse_duration, value_name = "DURATION")]
    expires: SignedDuration,
    /// When `key list` should call its rotation overdue
    #[arg(long, default_value = "90d", value_parser = parse_duration, value_name = "DURATION")]
    rotate_after: SignedDuration,
    /// The environment that it works in [default: the configuration's]
    #[arg(long, value_name = "NAME")]
    environment: Option<String>,
    /// The public URL of the server that it works at [default: the configuration's, else any]
    #[arg(long, value_parser = parse_web_url, value_name = "URL")]
    audience: Option<url::Url>,
    /// The integration that it is for, as the log will name it [default: the key's id]
    #[arg(long, value_name = "NAME")]
    client: Option<ClientName>,
}

#[derive(Serialize)]
struct Listed<'a> {
    #[serde(flatten)]
    key: &'a Key,
    status: &'static str,
    rotation_overdue: bool,
}

impl KeyCommand {
    pub(crate) fn run(self, Context { store, actor, output, config }: &Context) -> Result<(), Problem> {
        let issued = match self {
            Self::Create(create) => store.create_key(actor, &create.into_request(config.venue()))?,
            Self::Rotate { id, overlap } => store.rotate_key(actor, &KeyId(id), overlap)?,
            Self::List => {
                let keys = store.list_keys(actor)?;
                let listed: Vec<_> = keys.iter().map(|(key, lapse)| Listed::of(key, *lapse)).collect();
                let rows = listed.iter().map(|Listed { key, status, rotation_overdue }| {
                    let status = format!("{status}{}", if *rotation_overdue { ", rotation overdue" } else { "" });
                    [
                        key.id.to_string(),
                        key.user.to_string(),
                        status,
                        minute(key.expires),
                        key.last_used.map_or("never".to_owned(), minute),
                        describe(&key.limits),
                    ]
                });
                let text =
                    table(["ID", "USER", "STATUS", "EXPIRES", "LAST USED", "ACCESS"], rows, "There are no keys.");
                return output.result(&json!({"keys": listed}), text);
            }
            Self::Revoke { id } => {
                let key = store.revoke_key(actor, &KeyId(id))?;
                return output
                    .result(&Listed::of(&key, Some("revoked")), format_args!("Revoked {} of {}.", key.id, key.user));
            }
        };
        let IssuedKey { key: Key { id, user, expires, limits, .. }, secret } = &issued;
        let (access, expires) = (describe(limits), minute(*expires));
        output.result(&issued, format_args!("Created {id} for {user}: {access}. It expires {expires}.\nIts secret is not stored, so copy it now:\n\n  {secret}\n"))
    }
}

impl Create {
    fn into_request(self, here: Venue) -> KeyRequest {
        let limits = KeyLimits {
            role: self.role,
            projects: Limit::all_unless_named(self.project),
            versions: Limit::all_unless_named(self.version),
            languages: Limit::all_unless_named(self.language),
            groups: self.group.into_iter().collect(),
            tools: Limit::all_unless_named(self.tool),
            deployment: self.deployment,
        };
        let audience = self.audience.map(|url| url.as_str().trim_end_matches('/').trim_end_matches("/mcp").to_owned());
        let venue =
            Venue { environment: self.environment.unwrap_or(here.environment), audience: audience.or(here.audience) };
        KeyRequest {
            user: self.user,
            client: self.client,
            limits,
            venue,
            lifetime: self.expires,
            rotation_interval: self.rotate_after,
        }
    }
}

impl<'a> Listed<'a> {
    fn of(key: &'a Key, lapse: Option<&'static str>) -> Self {
        let rotation_overdue = lapse.is_none() && key.replaced_by.is_none() && key.rotation_due <= Timestamp::now();
        Self { key, status: lapse.unwrap_or("active"), rotation_overdue }
    }
}

fn describe(KeyLimits { role, projects, versions, languages, groups, tools, deployment }: &KeyLimits) -> String {
    let limits = [
        ("project", joined(projects.named())),
        ("version", joined(versions.named())),
        ("language", joined(languages.named())),
        ("group", joined(groups)),
        ("tool", joined(tools.named())),
        ("deployment", joined(deployment)),
    ];
    let named = limits.iter().filter(|(_, names)| !names.is_empty()).map(|(kind, names)| format!(", {kind} {names}"));
    format!("{role}{}", named.collect::<String>())
}
