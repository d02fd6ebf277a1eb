//! The names that a limit can have, and those that match nothing.

mod review;
mod spelling;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

pub use review::KeyReview;
pub(crate) use review::{review_key, review_keys};
use scopewell_scope::{Audience, Group, KeyLimits, Language, Limit, Project, Shelf, UserAccess, Version};
use scopewell_store::StoreError;
use serde::{Deserialize, Serialize};

use crate::operation::{Operation, Operator};

pub(crate) const NOT_COMPARED: &str = "its limits could not be compared with what is published";
/// Of one limit. Each takes a pass over all the names that there are.
const UNMATCHED_NAMED: usize = 10;

/// Lists what keys and users can be limited to.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ListNames {}

/// All that a limit can match now.
#[derive(Serialize, Deserialize)]
pub struct Names {
    pub projects: BTreeMap<Project, ProjectNames>,
    /// The guarded servers. In a limit, each counts as a project.
    pub upstreams: BTreeSet<Project>,
}

/// What one project has.
#[derive(Default, Serialize, Deserialize)]
pub struct ProjectNames {
    /// The live ones, each with its languages.
    pub versions: BTreeMap<Version, BTreeSet<Language>>,
    /// Those that its live pages are restricted to.
    pub groups: BTreeSet<Group>,
    /// The ids of those that a key can be bound to.
    pub deployments: BTreeSet<String>,
}

/// A name in a limit that nothing has.
#[derive(Serialize, Deserialize)]
pub struct Unmatched {
    /// The argument that has it, such as `versions`.
    pub field: String,
    pub name: String,
    /// It says so, and what may have been meant.
    pub warning: String,
}

/// An operation's result, and why it may not be what was meant.
#[derive(Serialize, Deserialize)]
pub struct Warned<T> {
    #[serde(flatten)]
    pub result: T,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

impl Operation for ListNames {
    const NAME: &str = "limit/list";
    type Output = Names;

    fn run(self, operator: &Operator<'_>) -> Result<Names, StoreError> {
        operator.store.record(operator.actor.event(Self::NAME, None))?;
        Names::read(operator)
    }
}

impl Names {
    pub(crate) fn read(operator: &Operator<'_>) -> Result<Self, StoreError> {
        let shelves = operator.store.shelves(&operator.actor.tenant)?;
        Ok(Self {
            projects: shelves.into_iter().map(|(project, shelf)| (project, ProjectNames::of(shelf))).collect(),
            upstreams: operator.upstreams.iter().copied().cloned().collect(),
        })
    }

    /// Guarded servers too.
    pub fn project_names(&self) -> BTreeSet<&Project> {
        self.projects.keys().chain(&self.upstreams).collect()
    }

    /// Those of these projects.
    pub fn versions(&self, projects: &Limit<Project>) -> BTreeSet<&Version> {
        self.within(projects).flat_map(|project| project.versions.keys()).collect()
    }

    /// Those of these projects.
    pub fn languages(&self, projects: &Limit<Project>) -> BTreeSet<&Language> {
        self.within(projects).flat_map(|project| project.versions.values().flatten()).collect()
    }

    /// Those of these projects' pages.
    pub fn groups(&self, projects: &Limit<Project>) -> BTreeSet<&Group> {
        self.within(projects).flat_map(|project| &project.groups).collect()
    }

    /// The names in a key's limits that match nothing.
    pub fn unmatched(&self, limits: &KeyLimits) -> Vec<Unmatched> {
        let mut found = unmatched("project", limits.projects.named(), &self.project_names(), "");
        // A draft has versions, languages and groups of its own.
        if limits.deployment.is_some() {
            return found;
        }
        // A misspelt project is one mistake, and should not make a mistake of each of its versions.
        let projects = if found.is_empty() { &limits.projects } else { &Limit::All };
        let place = if *projects == Limit::All { "" } else { " in its projects" };
        found.extend(unmatched("version", limits.versions.named(), &self.versions(projects), place));
        found.extend(unmatched("language", limits.languages.named(), &self.languages(projects), place));
        // A guarded server's rules may name any group.
        if !self.upstreams.iter().any(|upstream| projects.allows(upstream)) {
            found.extend(unmatched("group", limits.groups.iter(), &self.groups(projects), place));
        }
        found
    }

    /// The same for a user.
    pub fn unmatched_for(&self, access: &UserAccess) -> Vec<Unmatched> {
        // One who has no project here may get any from their provider.
        let projects = if access.projects == Limit::nothing() { Limit::All } else { access.projects.clone() };
        self.unmatched(&KeyLimits { projects, groups: access.groups.clone(), ..KeyLimits::default() })
    }

    fn within<'a>(&'a self, projects: &Limit<Project>) -> impl Iterator<Item = &'a ProjectNames> {
        self.projects.iter().filter(|(name, _)| projects.allows(name)).map(|(_, project)| project)
    }
}

impl ProjectNames {
    fn of(shelf: Shelf) -> Self {
        let mut names = Self::default();
        names.deployments.extend(shelf.drafts.iter().map(|(_, draft)| draft.id.0.to_string()));
        for (version, deployment) in shelf.deployments {
            names.deployments.insert(deployment.id.0.to_string());
            for placement in deployment.languages.values().flatten() {
                if let Audience::Members(sets) = &placement.audience {
                    names.groups.extend(sets.iter().flatten().cloned());
                }
            }
            names.versions.insert(version, deployment.languages.into_keys().collect());
        }
        names
    }
}

fn unmatched<'a, T: Ord + fmt::Display + 'a>(
    kind: &str,
    named: impl Iterator<Item = &'a T>,
    known: &BTreeSet<&T>,
    place: &str,
) -> Vec<Unmatched> {
    let mut found = Vec::new();
    for name in named.filter(|name| !known.contains(name)).take(UNMATCHED_NAMED) {
        let name = name.to_string();
        let mut warning = format!("no published page{place} has the {kind} `{name}`");
        if kind != "group" && spelling::stands_for_all(&name) {
            warning += &format!("; it is taken as a name, and does not mean all {kind}s");
        } else if let Some(meant) = spelling::nearest(&name, known.iter().map(ToString::to_string)) {
            warning += &format!("; did you mean `{meant}`?");
        }
        found.push(Unmatched { field: format!("{kind}s"), name, warning });
    }
    found
}
