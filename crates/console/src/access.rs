use askama::Template;
use scopewell_admin::keys::{ListKeys, ListedKey};
use scopewell_admin::users::ListUsers;
use scopewell_scope::{KeyStatus, Limit, Role, User};

use crate::frame::Frame;
use crate::render::{Shown, html, listed, minute};
use crate::screen::ScreenRequest;

const ROWS_SHOWN: usize = 100;

#[derive(Template)]
#[template(path = "access.html")]
struct Access<'a> {
    frame: Frame,
    filter: &'a str,
    /// Those that work come first, and then the newest.
    keys: Vec<ListedKey>,
    users: Vec<User>,
    is_cut: bool,
}

pub(crate) async fn screen(request: &mut ScreenRequest<'_>) -> Shown {
    let mut keys = request.ask(ListKeys {}).await?.keys;
    let mut users = request.ask(ListUsers {}).await?.users;
    let filter = request.browser.text("filter");
    let is_wanted = |name: &str| name.to_lowercase().contains(&filter.to_lowercase());
    keys.retain(|listed| is_wanted(listed.key.user.as_str()) || is_wanted(&listed.key.id.0));
    keys.sort_by_key(|listed| (listed.status != KeyStatus::Active, std::cmp::Reverse(listed.key.created)));
    users.retain(|user| is_wanted(user.name.as_str()));
    let is_cut = keys.len().max(users.len()) > ROWS_SHOWN;
    keys.truncate(ROWS_SHOWN);
    users.truncate(ROWS_SHOWN);
    html(&Access { frame: request.frame.clone(), filter, keys, users, is_cut })
}

/// As the form takes them.
fn typed_projects(user: &User) -> String {
    match &user.access.projects {
        _ if user.projects_from_issuer => String::new(),
        Limit::All => "*".to_owned(),
        Limit::Only(named) => listed(named),
    }
}
