//! Limits as they are shown. All of something never looks like a name, since a project may be called `all`.

use askama::Template;
use askama::filters::HtmlSafe;
use scopewell_scope::{KeyLimits, Limit};

#[derive(Template)]
#[template(path = "access/limit.html")]
pub(super) struct ShownLimit {
    /// Such as `project`.
    kind: &'static str,
    /// `None` is all.
    names: Option<Vec<String>>,
}

impl HtmlSafe for ShownLimit {}

impl ShownLimit {
    pub(super) fn of<T: Ord + Clone + std::fmt::Display>(kind: &'static str, limit: &Limit<T>) -> Self {
        match limit {
            Limit::All => Self { kind, names: None },
            Limit::Only(names) => Self::naming(kind, names),
        }
    }

    pub(super) fn naming<T: ToString>(kind: &'static str, names: impl IntoIterator<Item = T>) -> Self {
        Self { kind, names: Some(names.into_iter().map(|name| name.to_string()).collect()) }
    }

    /// A key's projects, and whatever else it is limited to or given.
    pub(super) fn all_of(limits: &KeyLimits) -> Vec<Self> {
        let narrowing = [
            Self::of("version", &limits.versions),
            Self::of("language", &limits.languages),
            Self::of("tool", &limits.tools),
        ];
        let mut shown = vec![Self::of("project", &limits.projects)];
        shown.extend(narrowing.into_iter().filter(|limit| limit.names.is_some()));
        shown.extend((!limits.groups.is_empty()).then(|| Self::naming("group", &limits.groups)));
        shown.extend(limits.deployment.iter().map(|id| Self::naming("deployment", [id])));
        shown
    }
}
