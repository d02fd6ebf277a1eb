//! What stands around every screen.

use scopewell_admin::{Abilities, Rejection};

use crate::browser::Browser;
use crate::render::{Prose, help_for};

/// The operations that a form may ask for, and what is said once each is done.
const NOTICES: [(&str, &str); 17] = [
    ("deployment/promote", "That deployment is live."),
    ("deployment/rollback", "The earlier deployment is live again."),
    ("source/sync", "The source is about to be synced. Reload this page to see how that went."),
    ("key/create", "The key was created. Its secret cannot be shown again; if you lack it, rotate the key."),
    ("key/rotate", "The key was rotated. The new secret cannot be shown again; if you lack it, rotate the new key."),
    ("key/revoke", "The key was revoked. It fails from the next request on."),
    (
        "invitation/create",
        "The invitation was created. Its link cannot be shown again; if you lack it, revoke it and invite anew.",
    ),
    ("connection/disconnect", "The client was disconnected. It fails from the next request on."),
    ("user/add", "The user was added."),
    ("user/set", "The user's access was changed."),
    ("user/disable", "The user was disabled."),
    ("user/enable", "The user was enabled."),
    ("user/sign-out", "All of that user's keys and tokens so far are refused."),
    ("lockdown", "The lockdown was changed."),
    ("upstream/approve", "The change was approved."),
    ("gaps/set", "The setting was changed."),
    ("gaps/delete", "Those questions were deleted."),
];

#[derive(Clone, Default)]
pub(crate) struct Frame {
    pub(crate) root: String,
    pub(crate) user: Option<String>,
    pub(crate) tenant: String,
    pub(crate) abilities: Abilities,
    /// Whether the built-in sign-in is on.
    pub(crate) has_sign_in: bool,
    pub(crate) form_token: String,
    /// No other showing of a screen has it. By it, a form that is sent twice is told from two forms that are alike.
    pub(crate) form_id: String,
    /// The screen's own address, to come back to.
    pub(crate) here: String,
    pub(crate) notice: Option<&'static str>,
    /// The form that led here had been sent before.
    pub(crate) is_after_repeat: bool,
}

impl Frame {
    pub(crate) fn outside(browser: &Browser) -> Self {
        Self { root: browser.root().to_owned(), has_sign_in: browser.console.sign_in.is_some(), ..Self::default() }
    }

    /// Each with its name, and whether it is this one.
    pub(crate) fn screens(&self) -> Vec<(&'static str, &'static str, bool)> {
        let Abilities { manages, audits, .. } = self.abilities;
        let all = [
            (manages, "/console/projects", "Projects"),
            (manages, "/console/sources", "Sources"),
            (manages, "/console/access", "Access"),
            (manages, "/console/view-as", "View as"),
            (manages, "/console/questions", "Questions"),
            (audits, "/console/audit", "Audit"),
            (manages, "/console/upstreams", "Upstreams"),
            (self.user.is_some(), "/read/", "Docs"),
            (self.user.is_some() && self.has_sign_in, "/console/connections", "Your clients"),
        ];
        let own = all.into_iter().filter(|(is_open, ..)| *is_open);
        own.map(|(_, path, name)| (path, name, self.here.starts_with(path.trim_end_matches('s')))).collect()
    }

    pub(crate) fn help(&self, rejection: &Rejection) -> Prose {
        help_for(rejection, self.abilities.manages)
    }

    pub(crate) fn home(&self) -> &'static str {
        self.screens().first().map_or("/console/sign-in", |(path, ..)| path)
    }
}

pub(crate) fn notice(operation: &str) -> Option<&'static str> {
    NOTICES.iter().find(|(name, _)| *name == operation).map(|(_, notice)| *notice)
}
