//! The lists of keys and of invitations. An invitation is a key whose secret nobody has.

use askama::Template;
use scopewell_admin::Operation;
use scopewell_admin::keys::{KeyQuery, Keys, ListedKey, RevokeKey};
use scopewell_scope::{Key, KeyStatus, Role};
use scopewell_store::{InvitationStatus, KeyState};
use serde_json::json;

use super::limits::ShownLimit;
use super::lockout::{Lockout, Risk};
use super::paging::{Paging, ROWS_SHOWN};
use super::{CLIENTS, INVITATIONS, KEYS, USERS};
use crate::frame::Frame;
use crate::render::{Shown, html, minute, prose};
use crate::screen::ScreenRequest;

#[derive(Template)]
#[template(path = "access/keys.html")]
struct KeyList {
    frame: Frame,
    are_invitations: bool,
    /// Newest first.
    keys: Vec<ListedKey>,
    paging: Paging,
    lockout: Lockout,
}

pub(crate) async fn list(request: &mut ScreenRequest<'_>) -> Shown {
    let browser = request.browser;
    // These addresses are from when all the lists were on this screen.
    for (field, path) in [("users_after", USERS), ("clients_after", CLIENTS)] {
        if let Some(after) = browser.field(field) {
            return Ok(browser.redirect(&Paging::of(browser, path).address(Some(after))));
        }
    }
    show(request, false).await
}

pub(crate) async fn list_invitations(request: &mut ScreenRequest<'_>) -> Shown {
    show(request, true).await
}

async fn show(request: &mut ScreenRequest<'_>, are_invitations: bool) -> Shown {
    let paging = Paging::of(request.browser, if are_invitations { INVITATIONS } else { KEYS });
    let query = KeyQuery {
        limit: ROWS_SHOWN,
        after: paging.after.clone(),
        filter: paging.filter.clone(),
        newest_first: true,
        invitations: Some(are_invitations),
        review: true,
    };
    let Keys { keys, next } = request.ask(query).await?;
    let has_admins = keys.iter().any(|listed| listed.key.limits.role == Role::Admin);
    let lockout = if has_admins { Lockout::ask(request).await? } else { Lockout::default() };
    if are_invitations && request.browser.field("done") == Some(RevokeKey::NAME) {
        request.frame.notice = Some("The invitation was revoked. Its link and its passkey no longer work.");
    }
    html(&KeyList { frame: request.frame.clone(), are_invitations, keys, paging: Paging { next, ..paging }, lockout })
}

/// Each thing that is true of it, with the class of its tag. `active` is said only of a key that simply works.
fn states(listed: &ListedKey) -> Vec<(&'static str, &'static str)> {
    match listed.status {
        KeyStatus::Active => {}
        KeyStatus::Revoked => return vec![("revoked", "revoked")],
        KeyStatus::Rotated => return vec![("ended", "rotated")],
        KeyStatus::Expired => return vec![("ended", "expired")],
        KeyStatus::SignedOut => return vec![("revoked", "user signed out")],
        KeyStatus::Disabled => return vec![("disabled", "user disabled")],
    }
    let mut states = match listed.invitation {
        Some(InvitationStatus::Lapsed) => return vec![("ended", "not accepted in time")],
        Some(InvitationStatus::Waiting) => vec![("waiting", "waiting")],
        Some(InvitationStatus::Accepted) => vec![("active", "accepted")],
        None => Vec::new(),
    };
    if listed.key.replaced_by.is_some() {
        states.push(("warn", "in overlap"));
    }
    if listed.review.as_ref().is_some_and(|review| review.reads_nothing) {
        states.push(("error", "reads nothing"));
    }
    if states.is_empty() {
        states.push(("active", "active"));
    }
    if listed.rotation_overdue {
        states.push(("warn", "rotation overdue"));
    }
    states
}

/// For the field `expected`.
fn as_shown(key: &Key) -> String {
    json!(KeyState { replaced_by: key.replaced_by.clone() }).to_string()
}
