use scopewell_problem::Problem;
use scopewell_scope::Tenant;
use scopewell_store::{Actor, TenantRecord};
use serde_json::json;

use crate::context::Context;
use crate::output::table;

#[derive(clap::Subcommand)]
pub(crate) enum TenantCommand {
    /// List the tenants
    #[command(after_help = "Example:\n  scopewell tenant list")]
    List,
    /// Delete a tenant's pages, users and keys for good. Its log stays
    #[command(after_help = "Example:\n  scopewell tenant delete acme --yes")]
    Delete {
        /// The tenant
        name: Tenant,
        /// Confirm that you mean it
        #[arg(long)]
        yes: bool,
    },
}

impl TenantCommand {
    pub(crate) fn run(self, Context { store, actor, output, .. }: &Context) -> Result<(), Problem> {
        match self {
            Self::List => {
                let tenants = store.list_tenants(actor)?;
                let rows = tenants.iter().map(|TenantRecord { name, projects, users }| {
                    [name.to_string(), projects.to_string(), users.to_string()]
                });
                output.result(
                    &json!({"tenants": tenants}),
                    table(["TENANT", "PROJECTS", "USERS"], rows, "There are no tenants."),
                )
            }
            Self::Delete { name, yes: false } => Err(Problem::new(
                format!("that would delete every page, user and key of {name} for good"),
                "add --yes if that is what you want",
            )),
            Self::Delete { name, yes: true } => {
                store.delete_tenant(&Actor { tenant: name.clone(), ..actor.clone() })?;
                output.result(
                    &json!({"tenant": name, "deleted": true}),
                    format_args!("Deleted {name}, which stays in lockdown. `scopewell audit prune --tenant {name} --before now` erases its log."),
                )
            }
        }
    }
}
