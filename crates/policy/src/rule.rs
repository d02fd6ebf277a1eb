//! One `[[allow]]` table. Nothing is allowed without one.

use std::collections::{BTreeMap, BTreeSet};
use std::num::{NonZeroU16, NonZeroU32};

use scopewell_catalogue::{NamePattern, Template};
use scopewell_egress::Destination;
use scopewell_mcp::Section;
use scopewell_scope::{Group, UserName};
use serde::Deserialize;
use serde_json::Value;

use crate::Principal;
use crate::credentials::Treatment;
use crate::exposure::Exposure;
use crate::paths::Folder;
use crate::schema::Schema;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rule {
    /// The caller is one of these, is in one of `groups`, and has a token with all of `scopes`.
    pub(crate) users: Option<BTreeSet<UserName>>,
    pub(crate) groups: Option<BTreeSet<Group>>,
    pub scopes: BTreeSet<String>,
    /// Whether they must be a member of the server's project. By default they must, unless it has `groups` or `scopes`.
    members: Option<bool>,
    pub(crate) tools: Vec<NamePattern>,
    /// Of `tools`, it allows only those that are marked read-only.
    pub(crate) read_only: bool,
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
    pub(crate) paths: Option<Vec<Folder>>,
    /// Besides those whose names show them to take a path.
    pub(crate) path_arguments: Vec<String>,
    pub(crate) credentials_in_arguments: Treatment,
    pub(crate) credentials_in_results: Treatment,
    pub(crate) log_arguments: Vec<String>,
    /// Each of these three corrects what a tool says of itself.
    reads_untrusted: Option<bool>,
    reads_private: Option<bool>,
    sends_data: Option<bool>,
    pub(crate) confirm: Option<Confirmation>,
    pub calls_per_minute: Option<NonZeroU32>,
    pub(crate) timeout_seconds: Option<NonZeroU16>,
}

/// Where a person must agree to a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Value")]
pub enum Confirmation {
    None,
    /// In their client if that can ask, and otherwise in the console.
    Anywhere,
    /// The client's word is not taken.
    InConsole,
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
        self.users.as_ref().is_none_or(|users| principal.is_one_of(users))
            && self.groups.as_ref().is_none_or(|groups| !groups.is_disjoint(principal.groups))
            && self.scopes.is_subset(principal.scopes)
            && (principal.is_member || !self.is_for_members())
    }

    fn is_for_members(&self) -> bool {
        self.members.unwrap_or(self.groups.is_none() && self.scopes.is_empty())
    }

    /// Whether it limits paths.
    pub fn has_paths(&self) -> bool {
        self.paths.is_some()
    }

    pub(crate) fn exposure(&self, declared: Exposure) -> Exposure {
        Exposure {
            untrusted: self.reads_untrusted.unwrap_or(declared.untrusted),
            private: self.reads_private.unwrap_or(declared.private),
            sends: self.sends_data.unwrap_or(declared.sends),
        }
    }

    /// Whom it is for, in words.
    pub fn audience(&self) -> String {
        let groups = self.groups.as_ref().map(|groups| Vec::from_iter(groups.iter().map(Group::as_str)).join(" or "));
        let scopes = Vec::from_iter(self.scopes.iter().map(String::as_str)).join(" and ");
        let mut conditions = Vec::new();
        if let Some(users) = &self.users {
            conditions.push(format!("the user {}", Vec::from_iter(users.iter().map(UserName::as_str)).join(" or ")));
        }
        conditions.extend(groups.map(|groups| format!("the group {groups}")));
        if !scopes.is_empty() {
            let tokens = if conditions.is_empty() { "tokens " } else { "" };
            conditions.push(format!("{tokens}with the scope {scopes}"));
        }
        match (conditions.is_empty(), self.is_for_members()) {
            (true, true) => "members".to_owned(),
            (true, false) => "everyone in the tenant".to_owned(),
            (false, true) => format!("{}, if a member", conditions.join(", ")),
            (false, false) => conditions.join(", "),
        }
    }

    pub(crate) fn patterns(&self, section: Section) -> &[NamePattern] {
        if section == Section::Tools { &self.tools } else { &self.prompts }
    }

    pub(crate) fn named_arguments(&self) -> impl Iterator<Item = &str> {
        let places = self.url_arguments.iter().chain(&self.path_arguments);
        let outermost = places.filter_map(|place| place.split(['.', '[']).next());
        self.limited_values().chain(&self.resource_arguments).map(String::as_str).chain(outermost)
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

impl From<bool> for Confirmation {
    fn from(is_needed: bool) -> Self {
        if is_needed { Self::Anywhere } else { Self::None }
    }
}

impl TryFrom<Value> for Confirmation {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        match value {
            Value::Bool(is_needed) => Ok(is_needed.into()),
            Value::String(place) if place.eq_ignore_ascii_case("console") => Ok(Self::InConsole),
            _ => Err("`confirm` is true, false or \"console\""),
        }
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
