//! The reader's other versions and languages of a page.

use std::cmp::Ordering;

use scopewell_docs::Reading;
use scopewell_gate::Failure;
use scopewell_scope::{HeldVersion, PagePath, Scope, Tool};

use super::addresses::Addresses;

/// The page is looked for in this many of the newest versions, and in the default one. The others lead to their homes.
const MOST_VERSIONS_OPENED: usize = 30;

#[derive(Clone, Default)]
pub(super) struct Switches {
    /// The newest first.
    pub(super) versions: Vec<(Choice, Age)>,
    pub(super) languages: Vec<Choice>,
}

#[derive(Clone)]
pub(super) struct Choice {
    pub(super) scope: Scope,
    pub(super) href: String,
    pub(super) is_current: bool,
    /// The reader has no such page there, so it leads to that edition's home.
    pub(super) lacks_page: bool,
}

/// Beside the reader's default version.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Age {
    Newer,
    Default,
    Older,
}

impl Switches {
    pub(super) fn of(
        reading: &Reading<'_>,
        addresses: &Addresses,
        own: &Scope,
        path: Option<&PagePath>,
    ) -> Result<Self, Failure> {
        let mut switches = Self::default();
        let Some(project) = reading.page_access()?.projects().find(|project| project.name == own.project()) else {
            return Ok(switches);
        };
        let Some(default) = project.default_version() else { return Ok(switches) };
        let choice = |scope: &Scope, is_opened: bool| {
            let is_current = (scope.version(), scope.language()) == (own.version(), own.language());
            let page = path.filter(|_| is_opened || is_current).map(|path| scope.uri(path));
            let (href, lacks_page) = match page {
                Some(uri) if reading.opens(&uri)? => (addresses.page(&uri), false),
                _ if reading.access(Tool::ListPages).is_none() => return Ok(None),
                page => (addresses.contents(scope), page.is_some()),
            };
            Ok::<_, Failure>(Some(Choice { scope: scope.clone(), href, is_current, lacks_page }))
        };
        for (position, version) in project.versions.iter().rev().enumerate() {
            let age = Age::of(version, default);
            if let Some(scope) = nearest(version, &[own.language().as_str()]) {
                let choice = choice(scope, position < MOST_VERSIONS_OPENED || age == Age::Default)?;
                switches.versions.extend(choice.map(|choice| (choice, age)));
            }
            for scope in version.scopes.iter().filter(|_| version.name == own.version()) {
                switches.languages.extend(choice(scope, true)?);
            }
        }
        Ok(switches)
    }

    /// If the open version is not the default one: whether it is older, and the way to that.
    pub(super) fn departure(&self) -> Option<(bool, &Choice)> {
        let (_, own) = self.versions.iter().find(|(choice, age)| choice.is_current && *age != Age::Default)?;
        let (default, _) = self.versions.iter().find(|(_, age)| *age == Age::Default)?;
        Some((*own == Age::Older, default))
    }
}

impl Age {
    pub(super) fn of(version: &HeldVersion<'_>, default: &HeldVersion<'_>) -> Self {
        match version.name.cmp(default.name) {
            Ordering::Less => Self::Older,
            Ordering::Equal => Self::Default,
            Ordering::Greater => Self::Newer,
        }
    }
}

/// In the first of these languages that the version has, else in English, else in any.
pub(super) fn nearest<'v>(version: &'v HeldVersion<'_>, wanted: &[&str]) -> Option<&'v Scope> {
    let named = |tag: &&str| {
        let exact = version.scopes.iter().find(|scope| scope.language().as_str() == *tag);
        exact.or_else(|| version.scopes.iter().find(|scope| scope.language().primary() == *tag))
    };
    wanted.iter().chain(&["en"]).find_map(named).or(version.scopes.first())
}
