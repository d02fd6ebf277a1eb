use scopewell_server::Problem;
use scopewell_store::{Actor, Store, TokenId};
use serde_json::json;

use crate::context::Context;

#[derive(clap::Args)]
pub(crate) struct Lockdown {
    state: State,
    /// For every tenant, not just the one that --tenant names
    #[arg(long)]
    all: bool,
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
    pub(crate) fn run(self, Context { store, actor, output, .. }: &Context) -> Result<(), Problem> {
        let (is_on, tenant) = (self.state == State::On, &actor.tenant);
        if !self.all {
            check_tenant(store, actor)?;
        }
        let is_stopped = store.set_lockdown(actor, self.all, is_on)?;
        let text = match (is_on, self.all, is_stopped) {
            (true, true, _) => "Nothing is served to any tenant.".to_owned(),
            (true, false, _) => format!("Nothing is served to the tenant {tenant}. Add --all to stop every tenant."),
            (false, true, true) => format!("The lockdown of all tenants has ended, but {tenant} still has its own."),
            (false, false, true) => format!("The tenant {tenant} stays stopped until `scopewell lockdown off --all`."),
            (false, _, false) => format!("The tenant {tenant} is served."),
        };
        output.result(&json!({"tenant": tenant, "all": self.all, "lockdown": is_stopped}), text)
    }
}

impl TokenCommand {
    pub(crate) fn run(self, Context { store, actor, output, .. }: &Context) -> Result<(), Problem> {
        let Self::Revoke { id } = self;
        let kind = [("key_", "a key's id"), ("swk_", "a key"), ("eyJ", "a whole token")]
            .into_iter()
            .find(|(prefix, _)| id.starts_with(prefix));
        if let Some((_, kind)) = kind {
            return Err(Problem::new(
                format!("that is {kind}, not a token's id"),
                "give a token's `jti`, or use `scopewell key revoke` for a key",
            ));
        }
        check_tenant(store, actor)?;
        let id = TokenId::typed(&id);
        store.revoke_token(actor, &id)?;
        output.result(
            &json!({"id": id}),
            format_args!("Revoked {id}. Its holder can still get another; `scopewell user disable` stops that too."),
        )
    }
}

/// A misspelt tenant would otherwise seem to have been protected.
fn check_tenant(store: &Store, Actor { tenant, .. }: &Actor) -> Result<(), Problem> {
    if store.epoch(tenant)?.is_first() {
        return Err(Problem::new(
            format!("the tenant {tenant} has no pages, users or keys"),
            "check --tenant and --data",
        ));
    }
    Ok(())
}
