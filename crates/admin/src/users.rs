//! Operations on users, and on all of a tenant's at once.

use std::collections::BTreeSet;
use std::num::NonZeroU32;

use scopewell_scope::{Group, Limit, Project, Role, Tenant, User, UserName};
use scopewell_store::{Expectation, ListPage, PageRequest, StoreError, UserAction, UserChange, UserState};
use serde::{Deserialize, Deserializer, Serialize};

use crate::limits::{NOT_COMPARED, Names, Warned};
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
    /// The user as they were listed. If they have been changed since, nothing is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<UserState>,
}

fn present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

impl Operation for SetUser {
    const NAME: &str = "user/set";
    type Output = Warned<User>;

    fn run(self, operator: &Operator<'_>) -> Result<Self::Output, StoreError> {
        let Self { user, role, projects, groups, follow_issuer, expected } = self;
        let actor = operator.actor.expecting(expected.map(|shown| Expectation::User(user.clone(), shown)));
        let user = operator.store.set_user(&actor, &user, UserChange { role, projects, groups, follow_issuer })?;
        Ok(just_saved(user, operator))
    }
}

/// The change is made, so it must not be reported as failed.
fn just_saved(user: User, operator: &Operator<'_>) -> Warned<User> {
    let warnings = match Names::read(operator) {
        Ok(names) => names.unmatched_for(&user.access).into_iter().map(|unmatched| unmatched.warning).collect(),
        Err(_) => vec![NOT_COMPARED.to_owned()],
    };
    Warned { result: user, warnings }
}

/// Adds a reader of every project, in no group, except as these settings say.
#[derive(Serialize, Deserialize)]
pub struct AddUser(pub SetUser);

impl Operation for AddUser {
    const NAME: &str = "user/add";
    type Output = Warned<User>;

    fn run(self, operator: &Operator<'_>) -> Result<Self::Output, StoreError> {
        let SetUser { user, role, projects, groups, follow_issuer, .. } = self.0;
        let change = UserChange { role, projects, groups, follow_issuer };
        Ok(just_saved(operator.store.add_user(operator.actor, &user, change)?, operator))
    }
}

macro_rules! user_action {
    ($operation:ident, $name:literal, $action:expr) => {
        #[doc = concat!("The operation `", $name, "`.")]
        #[derive(Serialize, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct $operation {
            pub user: UserName,
            /// As in [`SetUser`].
            #[serde(skip_serializing_if = "Option::is_none")]
            pub expected: Option<UserState>,
        }

        impl Operation for $operation {
            const NAME: &str = $name;
            type Output = User;

            fn run(self, operator: &Operator<'_>) -> Result<User, StoreError> {
                let expectation = self.expected.map(|shown| Expectation::User(self.user.clone(), shown));
                operator.store.act_on_user(&operator.actor.expecting(expectation), &self.user, $action)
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
    /// Only the user of exactly this name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<UserName>,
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
        let ListPage { items, next } = match &self.user {
            Some(name) => {
                ListPage { items: Vec::from_iter(operator.store.list_user(operator.actor, name)?), next: None }
            }
            None => operator.store.list_users(operator.actor, page)?,
        };
        Ok(Users { users: items, next })
    }
}

/// Stops or resumes serving the tenant.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lockdown {
    pub on: bool,
    /// From [`ShowLockdown`]. If anything about the tenant's access has changed since, nothing is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_epoch: Option<String>,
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
        let store = operator.store;
        let actor = &operator.actor.expecting(self.expected_epoch.map(Expectation::Epoch));
        operator.check_tenant()?;
        let lockdown = match actor.authority {
            Some(_) => store.set_own_lockdown(actor, self.on)?,
            None => store.set_lockdown(actor, false, self.on)?,
        };
        Ok(LockdownState { tenant: actor.tenant.clone(), all: false, lockdown })
    }
}

/// Says whether the tenant is stopped.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ShowLockdown {}

#[derive(Serialize, Deserialize)]
pub struct ShownLockdown {
    pub lockdown: bool,
    /// It moves with each change to the tenant's access, so it tells one lockdown from the next.
    pub epoch: String,
}

impl Operation for ShowLockdown {
    const NAME: &str = "lockdown/show";
    type Output = ShownLockdown;

    fn run(self, operator: &Operator<'_>) -> Result<ShownLockdown, StoreError> {
        operator.store.record(operator.actor.event(Self::NAME, None))?;
        let snapshot = operator.store.snapshot_for(&operator.actor.tenant, &[])?;
        Ok(ShownLockdown { lockdown: snapshot.state.is_locked_down(), epoch: snapshot.epoch().to_string() })
    }
}
