use askama::Template;
use scopewell_scope::{Limit, Role};
use scopewell_store::User;

use super::{Frame, Shown, Visit, html, listed, minute};
use crate::admin::{Empty, ListedKey, Operation};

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

pub(super) async fn screen(visit: &mut Visit<'_>) -> Shown {
    let mut keys: Vec<ListedKey> = visit.ask(Operation::Keys(Empty {}), "/keys").await?;
    let mut users: Vec<User> = visit.ask(Operation::Users(Empty {}), "/users").await?;
    let filter = visit.browser.text("filter");
    let is_wanted = |name: &str| name.to_lowercase().contains(&filter.to_lowercase());
    keys.retain(|listed| is_wanted(listed.key.user.as_str()) || is_wanted(&listed.key.id.0));
    keys.sort_by_key(|listed| (listed.status != "active", std::cmp::Reverse(listed.key.created)));
    users.retain(|user| is_wanted(user.name.as_str()));
    let is_cut = keys.len().max(users.len()) > ROWS_SHOWN;
    keys.truncate(ROWS_SHOWN);
    users.truncate(ROWS_SHOWN);
    html(&Access { frame: visit.frame.clone(), filter, keys, users, is_cut })
}

/// As the form takes them.
fn typed_projects(user: &User) -> String {
    match &user.access.projects {
        _ if user.projects_from_issuer => String::new(),
        Limit::All => "*".to_owned(),
        Limit::Only(named) => listed(named),
    }
}
