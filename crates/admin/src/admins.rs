//! Who can manage a tenant, so that its last admin can be warned before they give that up.

use jiff::Timestamp;
use scopewell_scope::{Credential, Holder, KeyId, Permission, Purpose, UserName};
use scopewell_store::StoreError;
use serde::{Deserialize, Serialize};

use crate::operation::{Operation, Operator};

/// Lists the ways in which admins can sign in: up to 100 keys and invitations, and 100 users of identity providers.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ListAdmins {}

#[derive(Serialize, Deserialize)]
pub struct Admins {
    pub admins: Vec<Admin>,
}

/// One way in which one admin can sign in.
#[derive(Serialize, Deserialize)]
pub struct Admin {
    pub user: UserName,
    /// There is none if it is their identity provider.
    pub key: Option<KeyId>,
}

impl Operation for ListAdmins {
    const NAME: &str = "admin/list";
    type Output = Admins;

    #[expect(clippy::disallowed_methods, reason = "nothing is served on these grants")]
    fn run(self, operator: &Operator<'_>) -> Result<Admins, StoreError> {
        let holders = operator.store.list_admins(operator.actor)?;
        let state = operator.store.snapshot_for(&operator.actor.tenant, &holders)?.state;
        let mut admins = Vec::new();
        for holder in holders {
            match holder {
                Holder::Key(id) => {
                    let grant = state.grant(
                        Credential::NamedKey(&id),
                        Purpose::Manage,
                        &operator.environment,
                        Timestamp::now(),
                    );
                    if let Some(key) = state.key(&id)
                        && grant.is_ok_and(|grant| grant.may(Permission::Manage))
                    {
                        admins.push(Admin { user: key.user.clone(), key: Some(id) });
                    }
                }
                Holder::User(user) => admins.push(Admin { user, key: None }),
                _ => {}
            }
        }
        Ok(Admins { admins })
    }
}
