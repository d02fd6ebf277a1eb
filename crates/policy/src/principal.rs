use std::collections::BTreeSet;

use scopewell_scope::{Grant, Group, Project, UserName};

/// A caller at one guarded server. All of it comes from their credential, and nothing from a message.
#[derive(Clone, Copy)]
pub struct Principal<'a> {
    pub(crate) tenant: &'a str,
    pub(crate) user: &'a str,
    pub(crate) is_member: bool,
    pub(crate) groups: &'a BTreeSet<Group>,
    /// Also those that their key leaves out, so that a narrower key escapes no denial.
    pub(crate) users_groups: &'a BTreeSet<Group>,
    pub(crate) scopes: &'a BTreeSet<String>,
}

impl<'a> Principal<'a> {
    /// Nothing, if the grant has no place at `server`. `scopes` are those of the caller's token.
    pub fn new(grant: &'a Grant, server: &Project, user: &'a str, scopes: &'a BTreeSet<String>) -> Option<Self> {
        let (is_member, groups) = grant.membership_at(server)?;
        Some(Self {
            tenant: grant.tenant().as_str(),
            user,
            is_member,
            groups,
            users_groups: grant.users_groups(),
            scopes,
        })
    }

    pub(crate) fn is_one_of(&self, users: &BTreeSet<UserName>) -> bool {
        users.iter().any(|user| user.as_str() == self.user)
    }

    /// The same caller, with a credential that has no scopes.
    #[must_use]
    pub fn without_scopes(self) -> Self {
        static NONE: BTreeSet<String> = BTreeSet::new();
        Self { scopes: &NONE, ..self }
    }
}
