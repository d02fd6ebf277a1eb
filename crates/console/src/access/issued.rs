//! The pages that show a new key's secret, and a new invitation's link.

use askama::Template;
use scopewell_admin::invitations::Invited;
use scopewell_admin::limits::Warned;
use scopewell_scope::Key;
use scopewell_store::IssuedKey;

use super::limits::ShownLimit;
use crate::frame::Frame;
use crate::render::{Shown, html, listed, minute, prose};
use crate::screen::ScreenRequest;

#[derive(Template)]
#[template(path = "access/issued.html")]
struct KeyPage {
    frame: Frame,
    issued: IssuedKey,
    warnings: Vec<String>,
    is_shown_again: bool,
    endpoint: String,
}

#[derive(Template)]
#[template(path = "access/invited.html")]
struct InvitationPage {
    frame: Frame,
    invited: Invited,
    warnings: Vec<String>,
    is_shown_again: bool,
}

pub(crate) fn key(request: &ScreenRequest<'_>, Warned { result: issued, warnings }: Warned<IssuedKey>) -> Shown {
    let is_shown_again = is_older_than(request, &issued.key);
    let endpoint = format!("{}/mcp", request.browser.base());
    html(&KeyPage { frame: request.frame.clone(), issued, warnings, is_shown_again, endpoint })
}

pub(crate) fn invitation(request: &ScreenRequest<'_>, Warned { result: invited, warnings }: Warned<Invited>) -> Shown {
    let is_shown_again = is_older_than(request, &invited.invitation.key);
    html(&InvitationPage { frame: request.frame.clone(), invited, warnings, is_shown_again })
}

fn is_older_than(request: &ScreenRequest<'_>, key: &Key) -> bool {
    key.created < request.admin.admitted.event.time
}
