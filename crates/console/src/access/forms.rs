//! The forms that set limits. One that is refused comes back with what was entered, and says what to correct.

mod entries;
mod picker;
mod selection;

use askama::Template;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use entries::Entries;
use picker::Picker;
use scopewell_admin::invitations::Invite;
use scopewell_admin::keys::CreateKey;
use scopewell_admin::limits::{ListNames, Unmatched};
use scopewell_admin::users::{AddUser, SetUser, UserQuery};
use scopewell_admin::{Operation, Rejection};
use scopewell_scope::{Role, User};
use scopewell_store::UserState;
use selection::Choice;
use serde_json::{Map, Value};

use super::lockout::{Lockout, Risk};
use super::users::as_shown;
use super::{INVITATIONS, KEYS, USERS};
use crate::browser::Browser;
use crate::frame::Frame;
use crate::render::{Shown, html, is_for_command_line, prose};
use crate::screen::ScreenRequest;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Key,
    Invitation,
    NewUser,
    User,
}

#[derive(Template)]
#[template(path = "access/form.html")]
struct FormScreen<'a> {
    frame: Frame,
    browser: &'a Browser,
    form: Form,
    /// The one who is being edited, as they are now.
    user: Option<User>,
    /// Of giving up the admin role, if they are the one who is signed in.
    risk: Risk,
    role: String,
    pickers: Vec<Picker>,
    /// What must be ticked before names that match nothing are used.
    unmatched: Option<String>,
    fault: Option<Rejection>,
}

impl Form {
    pub(crate) fn of(operation: &str) -> Option<Self> {
        [Self::Key, Self::Invitation, Self::NewUser, Self::User].into_iter().find(|form| form.operation() == operation)
    }

    fn operation(self) -> &'static str {
        match self {
            Self::Key => CreateKey::NAME,
            Self::Invitation => Invite::NAME,
            Self::NewUser => AddUser::NAME,
            Self::User => SetUser::NAME,
        }
    }

    fn list(self) -> &'static str {
        match self {
            Self::Key => KEYS,
            Self::Invitation => INVITATIONS,
            Self::NewUser | Self::User => USERS,
        }
    }

    /// There are none for a limit that it does not have.
    fn choices(self, field: &str) -> &'static [Choice] {
        match (self, field) {
            (Self::User, "groups") => &[Choice::None, Choice::Provider, Choice::Named],
            (_, "groups") => &[Choice::None, Choice::Named],
            (Self::Key | Self::Invitation, _) => &[Choice::All, Choice::Named],
            (Self::NewUser, "projects") => &[Choice::All, Choice::None, Choice::Named],
            (Self::User, "projects") => &[Choice::All, Choice::None, Choice::Provider, Choice::Named],
            (Self::NewUser | Self::User, _) => &[],
        }
    }
}

pub(crate) async fn blank(request: &mut ScreenRequest<'_>, form: Form) -> Shown {
    let back = request.browser.field("back").map(|_| request.browser.destination("back"));
    request.frame.here = back.unwrap_or_else(|| form.list().to_owned());
    show(request, form, None).await
}

/// The operation's, once all that deserves a second look has had one.
pub(crate) async fn arguments(request: &mut ScreenRequest<'_>, form: Form) -> Result<Map<String, Value>, Rejection> {
    let browser = request.browser;
    let shown = Entries::shown(browser);
    let entries = Entries::posted_over(browser, form, shown.clone());
    // The operation refuses anyone else, and the log then has what they tried.
    if !request.frame.abilities.manages {
        return Ok(entries.to_arguments(browser));
    }
    // Without it, nothing says which of its fields were changed.
    if form == Form::User && browser.field("expected").is_none() {
        return Err(Rejection::new(409, "that form was out of date", ""));
    }
    for (field, selection) in entries.limits() {
        if selection.choice == Choice::Named && selection.names().is_empty() {
            return Err(fault_in(field, format!("no {field} are chosen"), "tick or type at least one"));
        }
    }
    let unmatched = entries.newly_unmatched(&shown, &request.ask(ListNames {}).await?);
    if let Some(first) = unmatched.first()
        && browser.text("unmatched") != listed(&unmatched)
    {
        let help = "correct that, or confirm at the foot of the form that you mean it";
        return Err(fault_in(&first.field, format!("a name under {} matches nothing", first.field), help));
    }
    if form == Form::User && is_about_oneself(request) && entries.role != Role::Admin.as_str() {
        if browser.field("gives_up_admin").is_none() {
            return Err(fault_in("role", "this would take away your own admin role", "confirm that, or keep the role"));
        }
        // The list of users is about to be closed to them.
        "/console/".clone_into(&mut request.frame.here);
    }
    Ok(entries.to_arguments(browser))
}

/// The form again, after it was refused.
pub(crate) async fn correct(request: &mut ScreenRequest<'_>, form: Form, mut fault: Rejection) -> Shown {
    let help = match (form, fault.status) {
        (Form::User, 409) => "nothing was saved. The form now shows the user as they are, with only your own changes",
        (_, 403) => "leave that out, or first give it to the user under Users",
        _ if fault.field.is_some() && is_for_command_line(&fault.problem.help) => {
            "choose another name, or edit that user"
        }
        _ => &fault.problem.help.clone(),
    };
    help.clone_into(&mut fault.problem.help);
    request.frame.here = request.browser.destination("back");
    let status = StatusCode::from_u16(fault.status).unwrap_or_default();
    Ok((status, show(request, form, Some(fault)).await?).into_response())
}

async fn show(request: &mut ScreenRequest<'_>, form: Form, fault: Option<Rejection>) -> Shown {
    let browser = request.browser;
    let names = request.ask(ListNames {}).await?;
    let user = if form == Form::User { Some(edited_user(request).await?) } else { None };
    let risk = match &user {
        Some(user) if is_about_oneself(request) => Lockout::ask(request).await?.of_user(&user.name),
        _ => Risk::None,
    };
    let now = user.as_ref().map_or_else(Entries::usual, |user| Entries::of_user(&UserState::of(user)));
    // A link must not fill in a role or a limit, and nor may a form that does not say what it had shown.
    let has_entries = browser.is_posting && (user.is_none() || browser.field("expected").is_some());
    let entries = if has_entries { Entries::posted_over(browser, form, now.clone()) } else { now.clone() };
    let unmatched = entries.newly_unmatched(&now, &names);
    let has_provider =
        user.as_ref().is_some_and(|user| user.issuer.is_some() || user.projects_from_issuer || user.groups_from_issuer);
    let mut pickers = Vec::new();
    for (field, selection) in entries.limits() {
        let mut choices = form.choices(field).to_vec();
        choices.retain(|choice| has_provider || *choice != Choice::Provider);
        if !choices.is_empty() {
            pickers.push(Picker::new(field, choices, selection, &names, &unmatched));
        }
    }
    let unmatched = (!unmatched.is_empty()).then(|| listed(&unmatched));
    let frame = request.frame.clone();
    html(&FormScreen { frame, browser, form, user, risk, role: entries.role, pickers, unmatched, fault })
}

fn is_about_oneself(request: &ScreenRequest<'_>) -> bool {
    request.frame.user.as_deref() == request.browser.field("user")
}

async fn edited_user(request: &mut ScreenRequest<'_>) -> Result<User, Rejection> {
    let missing = || Rejection::new(404, "this tenant has no such user", "choose one under Access");
    let name = request.browser.text("user").parse().map_err(|_| missing())?;
    request.ask(UserQuery { user: Some(name), ..UserQuery::default() }).await?.users.pop().ok_or_else(missing)
}

/// A confirmation has this as its value, so that it does not pass for other names.
fn listed(unmatched: &[Unmatched]) -> String {
    crate::render::listed(unmatched.iter().map(|name| &name.name))
}

fn fault_in(field: &str, message: impl ToString, help: &str) -> Rejection {
    Rejection { field: Some(field.into()), ..Rejection::new(400, message, help) }
}

impl FormScreen<'_> {
    fn is_wrong(&self, field: &str) -> bool {
        self.fault.as_ref().is_some_and(|fault| fault.field.as_deref() == Some(field))
    }

    /// What was posted for a plain field, or else its usual value.
    fn entered<'a>(&'a self, field: &str, usual: &'a str) -> &'a str {
        self.browser.field(field).filter(|_| self.browser.is_posting).unwrap_or(usual)
    }
}
