//! One `[[allow]]` table. Nothing is allowed without one.

use std::collections::{BTreeMap, BTreeSet};
use std::num::{NonZeroU16, NonZeroU32};

use scopewell_catalogue::{NamePattern, Template};
use scopewell_egress::Destination;
use scopewell_mcp::Section;
use scopewell_scope::Group;
use serde::Deserialize;

use crate::Principal;
use crate::schema::Schema;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rule {
    /// The caller is in one of these, and their token has all of `scopes`. With neither, they are a member.
    pub(crate) groups: Option<BTreeSet<Group>>,
    pub scopes: BTreeSet<String>,
    pub(crate) tools: Vec<NamePattern>,
    pub(crate) prompts: Vec<NamePattern>,
    pub(crate) resources: Vec<UriPattern>,
    /// For the arguments, or for a URI's parameters.
    pub(crate) schema: Option<Schema>,
    pub(crate) bind: BTreeMap<String, Bound>,
    /// Each must be a URI that the caller may read.
    pub(crate) resource_arguments: Vec<String>,
    pub(crate) hosts: Option<Vec<Destination>>,
    /// Besides those that the tool's schema shows to take a URL.
    pub(crate) url_arguments: Vec<String>,
    pub(crate) confirm: Option<bool>,
    pub calls_per_minute: Option<NonZeroU32>,
    pub timeout_seconds: Option<NonZeroU16>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Bound {
    Tenant,
    User,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) enum UriPattern {
    Any,
    Like(Template),
}

impl Rule {
    /// What stands in for a policy: all that is pinned, with confirmation of what may write.
    pub fn for_all_pinned() -> Self {
        let any = Vec::from_iter(NamePattern::try_from("*".to_owned()));
        Self { tools: any.clone(), prompts: any, resources: vec![UriPattern::Any], ..Self::default() }
    }

    pub fn is_for(&self, principal: &Principal<'_>) -> bool {
        let is_in_group = self.groups.as_ref().map(|groups| !groups.is_disjoint(principal.groups));
        self.scopes.is_subset(principal.scopes) && is_in_group.unwrap_or(principal.is_member || !self.scopes.is_empty())
    }

    /// Whom it is for, in words.
    pub fn audience(&self) -> String {
        let groups = self.groups.as_ref().map(|groups| Vec::from_iter(groups.iter().map(Group::as_str)).join(" or "));
        let scopes = Vec::from_iter(self.scopes.iter().map(String::as_str)).join(" and ");
        match (groups, scopes.is_empty()) {
            (None, true) => "members".to_owned(),
            (None, false) => format!("tokens with the scope {scopes}"),
            (Some(groups), true) => format!("the group {groups}"),
            (Some(groups), false) => format!("the group {groups}, with the scope {scopes}"),
        }
    }

    pub(crate) fn patterns(&self, section: Section) -> &[NamePattern] {
        if section == Section::Tools { &self.tools } else { &self.prompts }
    }

    pub(crate) fn named_arguments(&self) -> impl Iterator<Item = &str> {
        let urls = self.url_arguments.iter().filter_map(|path| path.split(['.', '[']).next());
        self.limited_values().chain(&self.resource_arguments).map(String::as_str).chain(urls)
    }

    /// The names that `bind` and `schema` limit.
    pub(crate) fn limited_values(&self) -> impl Iterator<Item = &String> {
        self.bind.keys().chain(self.schema.iter().flat_map(|schema| &schema.names))
    }

    /// Whether one of its templates fits, whatever the values.
    pub fn has_template_for(&self, uri: &str) -> bool {
        self.resources.iter().any(|pattern| matches!(pattern, UriPattern::Like(own) if own.values_in(uri).is_some()))
    }

    /// Whether it covers a pinned template as a whole, and can enforce its bindings there.
    pub(crate) fn covers(&self, template: &Template) -> bool {
        self.resources.iter().any(|pattern| match pattern {
            UriPattern::Any => self.limited_values().next().is_none(),
            UriPattern::Like(own) => own.as_str() == template.as_str() && self.can_limit(own),
        })
    }

    pub(crate) fn can_limit(&self, template: &Template) -> bool {
        self.limited_values().all(|name| template.names().contains(name))
    }
}

impl Bound {
    pub(crate) fn value<'a>(self, principal: &Principal<'a>) -> &'a str {
        match self {
            Self::Tenant => principal.tenant,
            Self::User => principal.user,
        }
    }
}

impl TryFrom<String> for UriPattern {
    type Error = regex::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text == "*" { Ok(Self::Any) } else { text.parse().map(Self::Like) }
    }
}
