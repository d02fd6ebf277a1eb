//! One of a project's sources, and the bounds that all its pages keep.

use std::collections::BTreeSet;

use icu_normalizer::ComposingNormalizerBorrowed;
use scopewell_scope::{Audience, Group, NameError, PagePath, SourceName};
use serde::{Deserialize, Serialize};

/// The default is a project's main source, at its top.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NamedSource {
    pub name: SourceName,
    /// What its pages' paths begin with.
    pub path: Option<PagePath>,
    /// If there are any, only members of one of them read its pages.
    pub groups: BTreeSet<Group>,
}

impl NamedSource {
    /// With no `path`, the main source is at the top and any other under its own name. `/` is the top.
    pub fn new(name: SourceName, path: Option<&str>, groups: BTreeSet<Group>) -> Result<Self, NameError> {
        let usual = if name.is_main() { "" } else { name.as_str() };
        let path = ComposingNormalizerBorrowed::new_nfc().normalize(path.unwrap_or(usual).trim().trim_matches('/'));
        let path = if path.is_empty() { None } else { Some(path.parse()?) };
        Ok(Self { name, path, groups })
    }

    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }

    /// Its path with a final slash, or nothing at the top.
    pub fn folder(&self) -> String {
        self.path.as_ref().map(|path| format!("{path}/")).unwrap_or_default()
    }

    /// The widest audience that its groups leave a page.
    pub fn ceiling(&self) -> Audience {
        if self.groups.is_empty() { Audience::Public } else { Audience::any_of(self.groups.clone()) }
    }
}

/// Whether it can be a git commit's id, whole or shortened.
pub fn is_commit(text: &str) -> bool {
    (7..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
