//! The list of users.

use askama::Template;
use scopewell_admin::limits::{ListNames, Names};
use scopewell_admin::users::{UserQuery, Users};
use scopewell_scope::{Role, User};
use scopewell_store::UserState;
use serde_json::json;

use super::USERS;
use super::limits::ShownLimit;
use super::lockout::{Lockout, Risk};
use super::paging::{Paging, ROWS_SHOWN};
use crate::frame::Frame;
use crate::render::{Shown, html, minute, prose};
use crate::screen::ScreenRequest;

#[derive(Template)]
#[template(path = "access/users.html")]
struct UserList {
    frame: Frame,
    users: Vec<User>,
    names: Names,
    paging: Paging,
    lockout: Lockout,
}

pub(crate) async fn list(request: &mut ScreenRequest<'_>) -> Shown {
    let paging = Paging::of(request.browser, USERS);
    let query = UserQuery { limit: ROWS_SHOWN, after: paging.after.clone(), filter: paging.filter.clone(), user: None };
    let Users { users, next } = request.ask(query).await?;
    let names = request.ask(ListNames {}).await?;
    let has_admins = users.iter().any(|user| user.access.role == Role::Admin);
    let lockout = if has_admins { Lockout::ask(request).await? } else { Lockout::default() };
    html(&UserList { frame: request.frame.clone(), users, names, paging: Paging { next, ..paging }, lockout })
}

/// For the field `expected`.
pub(super) fn as_shown(user: &User) -> String {
    json!(UserState::of(user)).to_string()
}
