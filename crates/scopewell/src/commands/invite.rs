use jiff::SignedDuration;
use scopewell_admin::invitations::{self, Invited};
use scopewell_admin::keys::CreateKey;
use scopewell_admin::limits::Warned;
use scopewell_problem::Problem;
use scopewell_scope::{Key, Limit, UserName};
use scopewell_sign_in::PasskeySite;

use crate::administration::Administration;
use crate::key_limits::LimitFlags;
use crate::output::{joined, minute, printable};
use crate::time::parse_duration;

#[derive(clap::Args)]
pub(crate) struct Invite {
    /// The person's name here, such as their email address. No mail is sent
    user: UserName,
    #[command(flatten)]
    limits: LimitFlags,
    /// How long their access lasts
    #[arg(long, default_value = "365d", value_parser = parse_duration, value_name = "DURATION")]
    expires: SignedDuration,
    /// How long the link works, up to 30d
    #[arg(long, default_value = "7d", value_parser = parse_duration, value_name = "DURATION")]
    accept_within: SignedDuration,
}

impl Invite {
    pub(crate) fn run(self, administration: &Administration) -> Result<(), Problem> {
        let key = CreateKey { expires: Some(self.expires), ..self.limits.key_for(self.user) };
        let Warned { result: mut invited, warnings } =
            administration.run(invitations::Invite { key, accept_within: Some(self.accept_within) })?;
        let mut notes = String::new();
        let settings = &administration.settings().0.server;
        if invited.url.is_none() {
            let port = settings.listen.rsplit(':').next().unwrap_or_default();
            let site = PasskeySite::of(&format!("{}://localhost:{port}", settings.scheme()));
            invited.url = site.map(|site| site.invitation_link(&invited.invitation.code));
            notes += "\nNo `public_url` is configured, so this link is a guess. For another host or port, give --audience URL.";
        }
        if matches!(administration, Administration::Local(_)) && !settings.sign_in {
            notes += "\nIt works at a server that runs with --sign-in.";
        }
        // An older server gives only the one.
        for warning in if warnings.is_empty() { invited.warning.as_slice() } else { &warnings } {
            tracing::warn!("{}", printable(warning));
        }
        administration.output().result(&invited, describe(&invited) + &notes)
    }
}

fn describe(Invited { invitation, url, reads, upstreams, .. }: &Invited) -> String {
    let Key { id, user, limits, expires, .. } = &invitation.key;
    let of_all = if limits.projects == Limit::All { ", of all projects" } else { "" };
    let reads = if reads.is_empty() { "no page".to_owned() } else { joined(reads) };
    let guarded = String::from_iter(
        upstreams.iter().map(|name| format!("It may use what the rules of the guarded server at /mcp/{name} allow.\n")),
    );
    format!(
        "Invited {user}: {limits}{of_all}. It now reads {reads}.\n\
         {guarded}\
         Their access ends {}, or with `scopewell key revoke {id}`.\n\
         Send them this link privately. It works once, until {}:\n\n  {}\n",
        minute(*expires),
        minute(invitation.accept_by),
        url.as_ref().unwrap_or(&invitation.code),
    )
}
