//! Operations on users, and on all of a tenant's at once.

use std::collections::BTreeSet;
use std::num::NonZeroU32;

use scopewell_scope::{Group, Limit, Project, Role, Tenant, User, UserName};
use scopewell_store::{ListPage, PageRequest, StoreError, UserAction, UserChange};
use serde::{Deserialize, Deserializer, Serialize};

use crate::operation::{Operation, Operator};

/// Changes a user. What is left out stays as it is.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SetUser {
    pub user: UserName,
    pub role: Option<Role>,
    /// `null` is every project.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub projects: Option<Limit<Project>>,
    pub groups: Option<BTreeSet<Group>>,
    #[serde(default)]
    pub follow_issuer: bool,
}

fn present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

impl Operation for SetUser {
    const NAME: &str = "user/set";
    type Output = User;

    fn run(self, operator: &Operator<'_>) -> Result<User, StoreError> {
        let Self { user, role, projects, groups, follow_issuer } = self;
        operator.store.set_user(operator.actor, &user, UserChange { role, projects, groups, follow_issuer })
    }
}

/// Adds a reader of every project, in no group, except as these settings say.
#[derive(Serialize, Deserialize)]
pub struct AddUser(pub SetUser);

impl Operation for AddUser {
    const NAME: &str = "user/add";
    type Output = User;

    fn run(self, operator: &Operator<'_>) -> Result<User, StoreError> {
        let SetUser { user, role, projects, groups, follow_issuer } = self.0;
        operator.store.add_user(operator.actor, &user, UserChange { role, projects, groups, follow_issuer })
    }
}

macro_rules! user_action {
    ($operation:ident, $name:literal, $action:expr) => {
        #[doc = concat!("The operation `", $name, "`.")]
        #[derive(Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct $operation {
            pub user: UserName,
        }

        impl Operation for $operation {
            const NAME: &str = $name;
            type Output = User;

            fn run(self, operator: &Operator<'_>) -> Result<User, StoreError> {
                operator.store.act_on_user(operator.actor, &self.user, $action)
            }
        }
    };
}

user_action!(DisableUser, "user/disable", UserAction::Disable);
user_action!(EnableUser, "user/enable", UserAction::Enable);
user_action!(SignOutUser, "user/sign-out", UserAction::SignOut);

/// Lists the users, by name.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UserQuery {
    /// The most in one page. Without it, there is one page.
    pub limit: Option<NonZeroU32>,
    /// The `next` of the page before.
    pub after: Option<String>,
    /// Part of a name.
    pub filter: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Users {
    pub users: Vec<User>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
}

impl Operation for UserQuery {
    const NAME: &str = "user/list";
    type Output = Users;

    fn run(self, operator: &Operator<'_>) -> Result<Users, StoreError> {
        let page = PageRequest::new(self.limit, self.after.as_deref(), self.filter.as_deref());
        let ListPage { items, next } = operator.store.list_users(operator.actor, page)?;
        Ok(Users { users: items, next })
    }
}

/// Stops or resumes serving the tenant.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lockdown {
    pub on: bool,
}

#[derive(Serialize, Deserialize)]
pub struct LockdownState {
    pub tenant: Tenant,
    /// The change was for every tenant, which only the holder of the database can ask for.
    pub all: bool,
    /// The tenant is stopped now.
    pub lockdown: bool,
}

impl Operation for Lockdown {
    const NAME: &str = "lockdown";
    type Output = LockdownState;

    fn run(self, operator: &Operator<'_>) -> Result<LockdownState, StoreError> {
        let Operator { store, actor, .. } = operator;
        operator.check_tenant()?;
        let lockdown = match actor.authority {
            Some(_) => store.set_own_lockdown(actor, self.on)?,
            None => store.set_lockdown(actor, false, self.on)?,
        };
        Ok(LockdownState { tenant: actor.tenant.clone(), all: false, lockdown })
    }
}
