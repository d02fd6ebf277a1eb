use scopewell_admin::users::{AddUser, DisableUser, EnableUser, SetUser, SignOutUser, UserQuery};
use scopewell_problem::Problem;
use scopewell_scope::{Group, Limit, Project, Role, User, UserName};
use scopewell_store::PageRequest;

use crate::administration::Administration;
use crate::listing::print_pages;
use crate::output::{joined, minute, table};

#[derive(clap::Subcommand)]
pub(crate) enum UserCommand {
    /// Add a user: a reader of every project, in no group, unless you say otherwise
    #[command(after_help = "Example:\n  scopewell user add support-agent --project handbook --group support")]
    Add(Access),
    /// Replace a user's role, projects or groups. Their keys follow from the next request on
    #[command(after_help = "Example:\n  scopewell user set support-agent --no-groups")]
    Set(Access),
    /// Refuse all of a user's keys and tokens, whatever their identity provider says
    #[command(after_help = "Example:\n  scopewell user disable support-agent")]
    Disable { user: UserName },
    /// Undo `disable`
    #[command(after_help = "Example:\n  scopewell user enable support-agent")]
    Enable { user: UserName },
    /// Refuse, for good, every token and key that the user has been given so far
    #[command(after_help = "Example:\n  scopewell user sign-out support-agent")]
    SignOut { user: UserName },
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
    /// Take projects and groups from their tokens' claims, as at a first sign-in
    #[arg(long)]
    follow_issuer: bool,
}

impl UserCommand {
    pub(crate) fn run(self, administration: &Administration) -> Result<(), Problem> {
        let one = |user: &User| describe(std::slice::from_ref(user));
        match self {
            Self::Add(access) => administration.show_and_warn(AddUser(access.settings()), one),
            Self::Set(access) => administration.show_and_warn(access.settings(), one),
            Self::Disable { user } => administration.show(DisableUser { user, expected: None }, one),
            Self::Enable { user } => administration.show(EnableUser { user, expected: None }, one),
            Self::SignOut { user } => administration.show(SignOutUser { user, expected: None }, one),
            Self::List => {
                let read = |after| {
                    let page = administration.run(UserQuery {
                        limit: PageRequest::USUAL_LIMIT,
                        after,
                        ..UserQuery::default()
                    })?;
                    Ok((page.users, page.next))
                };
                print_pages(administration.output(), "users", read, describe)
            }
        }
    }
}

impl Access {
    fn settings(self) -> SetUser {
        let projects = match (self.all_projects, self.no_projects || !self.project.is_empty()) {
            (true, _) => Some(Limit::All),
            (false, true) => Some(Limit::Only(self.project.iter().cloned().collect())),
            (false, false) => None,
        };
        let groups = (self.no_groups || !self.group.is_empty()).then(|| self.group.iter().cloned().collect());
        SetUser {
            user: self.user,
            role: self.role,
            projects,
            groups,
            follow_issuer: self.follow_issuer,
            expected: None,
        }
    }
}

fn describe(users: &[User]) -> String {
    let shown = |names: String, is_from_issuer| match (is_from_issuer, names.is_empty()) {
        (true, _) => "(from issuer)".to_owned(),
        (_, true) => "(none)".to_owned(),
        _ => names,
    };
    let rows = users.iter().map(|user @ User { name, access, .. }| {
        let projects = if access.projects == Limit::All { "(all)".to_owned() } else { joined(access.projects.named()) };
        let signed_out = user.signed_out.map(|time| format!(", signed out {}", minute(time))).unwrap_or_default();
        let status = format!("{}{signed_out}", if user.disabled { "disabled" } else { "enabled" });
        [
            name.to_string(),
            access.role.to_string(),
            shown(projects, user.projects_from_issuer),
            shown(joined(&access.groups), user.groups_from_issuer),
            status,
        ]
    });
    table(["USER", "ROLE", "PROJECTS", "GROUPS", "STATUS"], rows, "There are no users.")
}
