//! Whether an action would take the console from the admin who asks for it.

use scopewell_admin::Rejection;
use scopewell_admin::admins::{Admin, ListAdmins};
use scopewell_scope::{KeyId, UserName};

use crate::screen::ScreenRequest;

/// Who is signed in, and who else could be.
#[derive(Default)]
pub(super) struct Lockout {
    user: Option<String>,
    credential: Option<String>,
    admins: Vec<Admin>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Risk {
    None,
    /// The admin who is signed in loses that.
    Own,
    /// No admin could sign in afterwards.
    Last,
}

impl Lockout {
    pub(super) async fn ask(request: &mut ScreenRequest<'_>) -> Result<Self, Rejection> {
        let admins = request.ask(ListAdmins {}).await?.admins;
        let event = &request.admin.admitted.event;
        Ok(Self { user: event.user.clone(), credential: event.credential.clone(), admins })
    }

    pub(super) fn is_own_key(&self, id: &KeyId) -> bool {
        self.credential.as_ref() == Some(&id.0)
    }

    pub(super) fn is_own_user(&self, name: &UserName) -> bool {
        self.user.as_deref() == Some(name.as_str())
    }

    pub(super) fn of_key(&self, id: &KeyId) -> Risk {
        self.risk(self.is_own_key(id), |admin| admin.key.as_ref() == Some(id))
    }

    pub(super) fn of_user(&self, name: &UserName) -> Risk {
        self.risk(self.is_own_user(name), |admin| admin.user == *name)
    }

    /// A key that is in its overlap is about to end, so it is not among the admins' although one may be signed in with it.
    fn risk(&self, is_own: bool, is_ended: impl Fn(&Admin) -> bool) -> Risk {
        let leaves_none = self.admins.iter().all(is_ended);
        if leaves_none && (is_own || !self.admins.is_empty()) {
            Risk::Last
        } else if is_own {
            Risk::Own
        } else {
            Risk::None
        }
    }
}
