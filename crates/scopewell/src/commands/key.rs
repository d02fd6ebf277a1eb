use jiff::SignedDuration;
use scopewell_admin::keys::{CreateKey, KeyQuery, ListedKey, RevokeKey, RotateKey};
use scopewell_problem::Problem;
use scopewell_scope::{ClientName, Key, KeyId, KeyStatus, UserName};
use scopewell_store::{IssuedKey, PageRequest};

use crate::administration::Administration;
use crate::key_limits::LimitFlags;
use crate::listing::print_pages;
use crate::output::{minute, table};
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
    #[command(flatten)]
    limits: LimitFlags,
    /// How long it lasts
    #[arg(long, default_value = "30d", value_parser = parse_duration, value_name = "DURATION")]
    expires: SignedDuration,
    /// When `key list` should call its rotation overdue
    #[arg(long, default_value = "90d", value_parser = parse_duration, value_name = "DURATION")]
    rotate_after: SignedDuration,
    /// The integration that it is for, as the log will name it [default: the key's id]
    #[arg(long, value_name = "NAME")]
    client: Option<ClientName>,
}

impl KeyCommand {
    pub(crate) fn run(self, administration: &Administration) -> Result<(), Problem> {
        match self {
            Self::Create(create) => administration.show_and_warn(create.into_operation(), describe_issued),
            Self::Rotate { id, overlap } => {
                administration.show_and_warn(RotateKey { id: KeyId(id), overlap: Some(overlap) }, describe_issued)
            }
            Self::List => {
                let read = |after| {
                    let page = administration.run(KeyQuery {
                        limit: PageRequest::USUAL_LIMIT,
                        after,
                        ..KeyQuery::default()
                    })?;
                    Ok((page.keys, page.next))
                };
                print_pages(administration.output(), "keys", read, list)
            }
            Self::Revoke { id } => administration
                .show(RevokeKey { id: KeyId(id), expected: None }, |ListedKey { key, .. }| {
                    format!("Revoked {} of {}.", key.id, key.user)
                }),
        }
    }
}

fn describe_issued(IssuedKey { key: Key { id, user, expires, limits, .. }, secret }: &IssuedKey) -> String {
    let copy = format!("Its secret is not stored, so copy it now:\n\n  {secret}\n");
    format!("Created {id} for {user}: {limits}. It expires {}.\n{copy}", minute(*expires))
}

impl Create {
    fn into_operation(self) -> CreateKey {
        CreateKey {
            client: self.client,
            expires: Some(self.expires),
            rotate_after: Some(self.rotate_after),
            ..self.limits.key_for(self.user)
        }
    }
}

fn list(keys: &[ListedKey]) -> String {
    let rows = keys.iter().map(|ListedKey { key, status, rotation_overdue, invitation, .. }| {
        let status = match invitation {
            Some(invitation) if *status == KeyStatus::Active => format!("invitation {}", invitation.as_str()),
            _ if *rotation_overdue => format!("{status}, rotation overdue"),
            _ => status.to_string(),
        };
        [
            key.id.to_string(),
            key.user.to_string(),
            status,
            minute(key.expires),
            key.last_used.map_or("never".to_owned(), minute),
            key.limits.to_string(),
        ]
    });
    table(["ID", "USER", "STATUS", "EXPIRES", "LAST USED", "ACCESS"], rows, "There are no keys.")
}
