use scopewell_admin::keys::{RevokeToken, RevokedToken};
use scopewell_admin::users::{self, LockdownState};
use scopewell_problem::Problem;

use crate::administration::Administration;
use crate::context::Context;

#[derive(clap::Args)]
pub(crate) struct Lockdown {
    state: State,
    /// For every tenant, not just the one that --tenant names
    #[arg(long)]
    pub(super) all: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum State {
    On,
    Off,
}

#[derive(clap::Subcommand)]
pub(crate) enum TokenCommand {
    /// Revoke one token from an identity provider. It fails from the next request on
    #[command(after_help = "Example:\n  scopewell token revoke tok_3f9a1c0b7e52d8463f9a1c0b")]
    Revoke {
        /// The `credential` that the log shows, or the token's `jti`
        #[arg(allow_hyphen_values = true)]
        id: String,
    },
}

impl Lockdown {
    pub(crate) fn run(self, administration: &Administration) -> Result<(), Problem> {
        let on = self.state == State::On;
        let result = match administration {
            Administration::Local(Context { store, actor, .. }) if self.all => LockdownState {
                tenant: actor.tenant.clone(),
                all: true,
                lockdown: store.set_lockdown(actor, true, on)?,
            },
            _ => administration.run(users::Lockdown { on, expected_epoch: None })?,
        };
        let tenant = &result.tenant;
        let text = match (on, self.all, result.lockdown) {
            (true, true, _) => "Nothing is served to any tenant.".to_owned(),
            (true, false, _) => format!("Nothing is served to the tenant {tenant}. Add --all to stop every tenant."),
            (false, true, true) => format!("The lockdown of all tenants has ended, but {tenant} still has its own."),
            (false, false, true) => format!("The tenant {tenant} stays stopped until `scopewell lockdown off --all`."),
            (false, _, false) => format!("The tenant {tenant} is served."),
        };
        administration.output().result(&result, text)
    }
}

impl TokenCommand {
    pub(crate) fn run(self, administration: &Administration) -> Result<(), Problem> {
        let Self::Revoke { id } = self;
        administration.show(RevokeToken { id }, |RevokedToken { id }| {
            format!("Revoked {}. Its holder can still get another; `scopewell user disable` stops that too.", id.0)
        })
    }
}
