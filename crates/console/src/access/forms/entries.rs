//! All that has been entered in a form that sets limits.

use scopewell_admin::limits::{Names, Unmatched};
use scopewell_scope::{KeyLimits, Limit, Role};
use scopewell_store::UserState;
use serde_json::{Map, Value};

use super::Form;
use super::selection::{Choice, Selection};
use crate::browser::Browser;

/// The fields that an operation takes as they are, if they are filled in.
const PLAIN_FIELDS: [&str; 3] = ["client", "expires", "accept_within"];

#[derive(Clone)]
pub(super) struct Entries {
    pub(super) role: String,
    pub(super) projects: Selection,
    pub(super) versions: Selection,
    pub(super) languages: Selection,
    pub(super) groups: Selection,
}

impl Entries {
    /// What the operations give where nothing is said.
    pub(super) fn usual() -> Self {
        Self {
            role: Role::Reader.to_string(),
            projects: Selection::just(Choice::All),
            versions: Selection::just(Choice::All),
            languages: Selection::just(Choice::All),
            groups: Selection::just(Choice::None),
        }
    }

    pub(super) fn of_user(user: &UserState) -> Self {
        Self {
            role: user.access.role.to_string(),
            projects: Selection::of(&user.access.projects, user.projects_from_issuer),
            groups: Selection::of(&Limit::Only(user.access.groups.clone()), user.groups_from_issuer),
            ..Self::usual()
        }
    }

    /// What the posted form had when it was shown.
    pub(super) fn shown(browser: &Browser) -> Self {
        serde_json::from_str(browser.text("expected")).map_or_else(|_| Self::usual(), |user| Self::of_user(&user))
    }

    /// What was posted, where that differs from what was shown, and otherwise what `base` has.
    pub(super) fn posted_over(browser: &Browser, form: Form, base: Self) -> Self {
        let shown = Self::shown(browser);
        let merged = |field, shown: &Selection, base| {
            let posted = Selection::posted(browser, field, form.choices(field));
            posted.filter(|posted| !posted.is_same_as(shown)).unwrap_or(base)
        };
        Self {
            role: browser.field("role").filter(|role| *role != shown.role).map_or(base.role, str::to_owned),
            projects: merged("projects", &shown.projects, base.projects),
            versions: merged("versions", &shown.versions, base.versions),
            languages: merged("languages", &shown.languages, base.languages),
            groups: merged("groups", &shown.groups, base.groups),
        }
    }

    pub(super) fn limits(&self) -> [(&'static str, &Selection); 4] {
        [
            ("projects", &self.projects),
            ("versions", &self.versions),
            ("languages", &self.languages),
            ("groups", &self.groups),
        ]
    }

    /// The names that match nothing, but for those that `base` has too.
    pub(super) fn newly_unmatched(&self, base: &Self, names: &Names) -> Vec<Unmatched> {
        let mut unmatched = names.unmatched(&KeyLimits {
            projects: self.projects.to_limit(),
            versions: self.versions.to_limit(),
            languages: self.languages.to_limit(),
            groups: self.groups.to_limit().named().cloned().collect(),
            ..KeyLimits::default()
        });
        for (field, selection) in base.limits() {
            unmatched.retain(|name| name.field != field || !selection.ticked.contains(&name.name));
        }
        unmatched
    }

    /// Only what was changed is sent. A limit that is sent counts as chosen, and a provider's claims then leave it alone.
    pub(super) fn to_arguments(&self, browser: &Browser) -> Map<String, Value> {
        let shown = Self::shown(browser);
        let mut arguments = Map::from_iter([("user".to_owned(), browser.text("user").into())]);
        for field in PLAIN_FIELDS {
            arguments.extend(browser.field(field).map(|text| (field.to_owned(), text.into())));
        }
        if let Some(expected) = browser.field("expected") {
            arguments.insert("expected".to_owned(), serde_json::from_str(expected).unwrap_or_else(|_| expected.into()));
        }
        if self.role != shown.role {
            arguments.insert("role".to_owned(), self.role.as_str().into());
        }
        let mut changed = Vec::from_iter(
            self.limits()
                .into_iter()
                .zip(shown.limits())
                .filter_map(|(own, (_, shown))| (!own.1.is_same_as(shown)).then_some(own)),
        );
        // That hands back both projects and groups, so the one that is kept must be said again.
        if changed.iter().any(|(_, selection)| selection.choice == Choice::Provider) {
            arguments.insert("follow_issuer".to_owned(), true.into());
            changed = vec![("projects", &self.projects), ("groups", &self.groups)];
        }
        for (field, selection) in changed {
            if selection.choice != Choice::Provider {
                arguments.insert(field.to_owned(), selection.to_json());
            }
        }
        arguments
    }
}
