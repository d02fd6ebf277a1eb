use scopewell_scope::{Group, Limit, Project, Role, UserName};
use scopewell_server::Problem;
use scopewell_store::{User, UserChange};
use serde_json::json;

use crate::context::Context;
use crate::output::{joined, table};

#[derive(clap::Subcommand)]
pub(crate) enum UserCommand {
    /// Add a user: a reader of every project, in no group, unless you say otherwise
    #[command(after_help = "Example:\n  scopewell user add support-agent --project handbook --group support")]
    Add(Access),
    /// Replace a user's role, projects or groups. Their keys follow from the next request on
    #[command(after_help = "Example:\n  scopewell user set support-agent --no-groups")]
    Set(Access),
    /// List the users
    #[command(after_help = "Example:\n  scopewell user list")]
    List,
}

#[derive(clap::Args)]
pub(crate) struct Access {
    user: UserName,
    /// reader, author, admin or auditor
    #[arg(long)]
    role: Option<Role>,
    /// A project that they are a member of (repeatable)
    #[arg(long, value_delimiter = ',', group = "projects")]
    project: Vec<Project>,
    /// A member of every project
    #[arg(long, group = "projects")]
    all_projects: bool,
    /// A member of no project
    #[arg(long, group = "projects")]
    no_projects: bool,
    /// A group that they are in (repeatable)
    #[arg(long, value_delimiter = ',')]
    group: Vec<Group>,
    /// In no group
    #[arg(long, conflicts_with = "group")]
    no_groups: bool,
}

impl UserCommand {
    pub(crate) fn run(self, Context { store, actor, output, .. }: &Context) -> Result<(), Problem> {
        let user = match self {
            Self::Add(access) => store.add_user(actor, &access.user, access.change())?,
            Self::Set(access) => store.set_user(actor, &access.user, access.change())?,
            Self::List => {
                let users = store.list_users(actor)?;
                return output.result(&json!({"users": users}), describe(&users));
            }
        };
        output.result(&user, describe(std::slice::from_ref(&user)))
    }
}

impl Access {
    fn change(&self) -> UserChange {
        let projects = match (self.all_projects, self.no_projects || !self.project.is_empty()) {
            (true, _) => Some(Limit::All),
            (false, true) => Some(Limit::Only(self.project.iter().cloned().collect())),
            (false, false) => None,
        };
        let groups = (self.no_groups || !self.group.is_empty()).then(|| self.group.iter().cloned().collect());
        UserChange { role: self.role, projects, groups }
    }
}

fn describe(users: &[User]) -> String {
    let or_none = |names: String| if names.is_empty() { "(none)".to_owned() } else { names };
    let rows = users.iter().map(|User { name, access, .. }| {
        let projects = if access.projects == Limit::All { "(all)".to_owned() } else { joined(access.projects.named()) };
        [name.to_string(), access.role.to_string(), or_none(projects), or_none(joined(&access.groups))]
    });
    table(["USER", "ROLE", "PROJECTS", "GROUPS"], rows, "There are no users.")
}
