//! One `[[deny]]` table. It outweighs every rule that allows.

use std::collections::BTreeSet;

use scopewell_catalogue::{NamePattern, Template};
use scopewell_mcp::{Reference, Section};
use scopewell_scope::{Group, UserName};
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use crate::paths::Folder;
use crate::principal::Principal;
use crate::rule::UriPattern;

/// What some callers may not do, whatever else allows it.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Denial {
    #[serde(deserialize_with = "without_wildcards")]
    users: BTreeSet<UserName>,
    groups: BTreeSet<Group>,
    tools: Option<Vec<NamePattern>>,
    prompts: Option<Vec<NamePattern>>,
    resources: Option<Vec<UriPattern>>,
    /// It is about the tools alone that are marked so, or that are not.
    read_only: Option<bool>,
    /// It is about the requests alone that lead here.
    pub(crate) paths: Vec<Folder>,
    pub(crate) path_arguments: Vec<String>,
}

impl Denial {
    /// It is for each caller that it names in either way, or else for all.
    pub(crate) fn is_for(&self, principal: &Principal<'_>) -> bool {
        (self.users.is_empty() && self.groups.is_empty())
            || principal.is_one_of(&self.users)
            || !self.groups.is_disjoint(principal.users_groups)
    }

    pub(crate) fn patterns(&self, section: Section) -> Option<&[NamePattern]> {
        if section == Section::Tools { self.tools.as_deref() } else { self.prompts.as_deref() }
    }

    pub(crate) fn names(&self, section: Section, name: &str, is_read_only: bool) -> bool {
        let is_of_kind = self.read_only.is_none_or(|wanted| wanted == is_read_only);
        match self.patterns(section) {
            Some(patterns) => {
                patterns.iter().any(|pattern| pattern.matches(name)) && (is_of_kind || section != Section::Tools)
            }
            None => self.names_nothing() && is_of_kind,
        }
    }

    pub(crate) fn names_resource(&self, uri: &str) -> bool {
        // A query is no way round it.
        let spellings = [uri, uri.split_once('?').map_or(uri, |(plain, _)| plain), uri.trim_end_matches('/')];
        self.has_resources(|own| spellings.iter().any(|spelling| own.values_in(spelling).is_some()))
    }

    pub(crate) fn names_template(&self, template: &str) -> bool {
        self.has_resources(|own| own.as_str() == template)
    }

    /// Whether a completion could name something that it denies.
    pub(crate) fn hides_values(&self, reference: &Reference) -> bool {
        !self.paths.is_empty() || (matches!(reference, Reference::Template { .. }) && self.templates().next().is_some())
    }

    pub(crate) fn templates(&self) -> impl Iterator<Item = &Template> {
        self.resources.iter().flatten().filter_map(|pattern| match pattern {
            UriPattern::Like(own) => Some(own),
            UriPattern::Any => None,
        })
    }

    fn has_resources(&self, fits: impl Fn(&Template) -> bool) -> bool {
        match &self.resources {
            Some(patterns) => {
                patterns.iter().any(|pattern| matches!(pattern, UriPattern::Any)) || self.templates().any(fits)
            }
            None => self.names_nothing() && self.read_only != Some(false),
        }
    }

    /// Whether it leaves its callers nothing.
    pub(crate) fn is_total(&self) -> bool {
        self.names_nothing() && self.read_only.is_none()
    }

    /// Then it is about everything.
    fn names_nothing(&self) -> bool {
        self.tools.is_none() && self.prompts.is_none() && self.resources.is_none()
    }
}

/// `users = ["*"]` would deny nobody.
fn without_wildcards<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BTreeSet<UserName>, D::Error> {
    let users = BTreeSet::<UserName>::deserialize(deserializer)?;
    if users.iter().any(|user| user.as_str().contains('*')) {
        return Err(D::Error::custom("`users` takes no wildcard; leave it out to deny everyone"));
    }
    Ok(users)
}
