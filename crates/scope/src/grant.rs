//! What a credential allows now: its own limits, intersected with its user's current access.

use std::collections::BTreeSet;
use std::marker::PhantomData;
use std::sync::Arc;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::library::Library;
use crate::names::named_variants;
use crate::{Group, Language, Project, Tenant, Version};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Reader,
    Author,
    Admin,
    /// Reads the log, and no page that the public cannot read.
    Auditor,
}
named_variants!(Role, "a role", "reader, author, admin or auditor", {
    Reader => "reader", Author => "author", Admin => "admin", Auditor => "auditor"
});

impl Role {
    pub(crate) fn includes(self, other: Self) -> bool {
        self == other || self == Self::Admin || (self, other) == (Self::Author, Self::Reader)
    }

    pub(crate) fn reads_as_member(self) -> bool {
        self.includes(Self::Reader)
    }
}

/// A way of reading. Resources need the tool that gives the same content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Tool {
    SearchPages,
    GetPage,
    ListPages,
    ListProjects,
}
named_variants!(Tool, "a tool", "search_pages, get_page, list_pages or list_projects", {
    SearchPages => "search_pages", GetPage => "get_page", ListPages => "list_pages", ListProjects => "list_projects"
});

/// Everything, or only the values named. In JSON, `null` or a list.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Limit<T: Ord> {
    #[default]
    All,
    Only(BTreeSet<T>),
}

impl<T: Ord + Clone> Limit<T> {
    /// The reading of a repeated flag: no limit unless it names something.
    pub fn all_unless_named(named: impl IntoIterator<Item = T>) -> Self {
        let named: BTreeSet<T> = named.into_iter().collect();
        if named.is_empty() { Self::All } else { Self::Only(named) }
    }

    pub fn nothing() -> Self {
        Self::Only(BTreeSet::new())
    }

    pub fn allows(&self, value: &T) -> bool {
        match self {
            Self::All => true,
            Self::Only(named) => named.contains(value),
        }
    }

    pub fn named(&self) -> impl Iterator<Item = &T> {
        match self {
            Self::All => None,
            Self::Only(named) => Some(named),
        }
        .into_iter()
        .flatten()
    }
}

/// A derived one would hide which name is wrong, and one through `Option` would take a missing field for no limit.
impl<'de, T: Ord + Deserialize<'de>> Deserialize<'de> for Limit<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(LimitVisitor(PhantomData))
    }
}

struct LimitVisitor<T>(PhantomData<T>);

impl<'de, T: Ord + Deserialize<'de>> Visitor<'de> for LimitVisitor<T> {
    type Value = Limit<T>;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("a list of names, or null for all")
    }

    fn visit_unit<E>(self) -> Result<Limit<T>, E> {
        Ok(Limit::All)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, names: A) -> Result<Limit<T>, A::Error> {
        BTreeSet::deserialize(SeqAccessDeserializer::new(names)).map(Limit::Only)
    }
}

/// What a user has, whichever credential they present.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UserAccess {
    pub role: Role,
    /// The projects that they are a member of.
    pub projects: Limit<Project>,
    pub groups: BTreeSet<Group>,
}

/// A key's own limits. They bind public pages too.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct KeyLimits {
    pub role: Role,
    pub projects: Limit<Project>,
    pub versions: Limit<Version>,
    pub languages: Limit<Language>,
    pub groups: BTreeSet<Group>,
    pub tools: Limit<Tool>,
    /// The id of the only deployment that it reads, while that is a draft or live.
    pub deployment: Option<String>,
}

impl KeyLimits {
    /// The access of a user who has just what this key needs.
    pub fn as_user_access(&self) -> UserAccess {
        UserAccess { role: self.role, projects: self.projects.clone(), groups: self.groups.clone() }
    }

    /// What this key names that `user` does not have, in words.
    pub fn excess_over(&self, user: &UserAccess) -> Vec<String> {
        let role = (!user.role.includes(self.role)).then(|| format!("the role {}", self.role));
        let projects = self.projects.named().filter(|project| !user.projects.allows(project));
        role.into_iter()
            .chain(projects.map(|project| format!("the project {project}")))
            .chain(self.groups.difference(&user.groups).map(|group| format!("the group {group}")))
            .collect()
    }
}

impl std::fmt::Display for KeyLimits {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        fn joined<T: ToString>(names: impl IntoIterator<Item = T>) -> String {
            names.into_iter().map(|name| name.to_string()).collect::<Vec<_>>().join(",")
        }
        fn limited<T: Ord + Clone + std::fmt::Display>(limit: &Limit<T>) -> String {
            if *limit == Limit::nothing() { "(none)".to_owned() } else { joined(limit.named()) }
        }
        let limits = [
            ("project", limited(&self.projects)),
            ("version", limited(&self.versions)),
            ("language", limited(&self.languages)),
            ("group", joined(&self.groups)),
            ("tool", limited(&self.tools)),
            ("deployment", joined(&self.deployment)),
        ];
        write!(formatter, "{}", self.role)?;
        limits
            .iter()
            .filter(|(_, names)| !names.is_empty())
            .try_for_each(|(kind, names)| write!(formatter, ", {kind} {names}"))
    }
}

/// What one credential may do with one tenant's library. Only `AccessState::grant` makes one.
#[derive(Clone, Debug)]
pub struct Grant {
    pub(crate) tenant: Tenant,
    pub(crate) library: Arc<Library>,
    pub(crate) member_of: Limit<Project>,
    /// The key's limits, with only the groups that its user still has.
    pub(crate) limits: KeyLimits,
    pub(crate) user_role: Role,
    pub(crate) users_groups: BTreeSet<Group>,
    /// Neither anonymous nor an auditor.
    pub(crate) may_act: bool,
}

impl Grant {
    /// Whose pages it reads.
    pub fn tenant(&self) -> &Tenant {
        &self.tenant
    }

    /// All of its user's groups, whether or not the credential has them. They must never allow anything.
    pub fn users_groups(&self) -> &BTreeSet<Group> {
        &self.users_groups
    }

    /// Whether it is a member at a guarded server, whose name counts as a project's, and its groups. A key that is
    /// limited in a way that only documentation understands has no place there.
    pub fn membership_at(&self, server: &Project) -> Option<(bool, &BTreeSet<Group>)> {
        let KeyLimits { projects, versions, languages, tools, deployment, groups, .. } = &self.limits;
        let is_for_pages =
            *versions != Limit::All || *languages != Limit::All || *tools != Limit::All || deployment.is_some();
        (self.may_act && !is_for_pages && projects.allows(server)).then(|| (self.member_of.allows(server), groups))
    }
}
