use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Group;
use crate::names::named_variants;

/// Who may read a page.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Audience {
    Public,
    /// The project's members who are in at least one group of every set. An empty set admits nobody.
    Members(BTreeSet<BTreeSet<Group>>),
}

impl Audience {
    pub fn members() -> Self {
        Self::Members(BTreeSet::new())
    }

    pub fn any_of(groups: BTreeSet<Group>) -> Self {
        Self::Members(BTreeSet::from([groups]))
    }

    /// The readers whom both audiences admit.
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Public, audience) | (audience, Self::Public) => audience,
            (Self::Members(mut sets), Self::Members(more)) => {
                sets.extend(more);
                Self::Members(sets)
            }
        }
    }

    /// Whether every reader whom `other` admits is surely admitted by this one too.
    pub fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Public, _) => true,
            (Self::Members(_), Self::Public) => false,
            (Self::Members(sets), Self::Members(others)) => {
                sets.iter().all(|set| others.iter().any(|other| other.is_subset(set)))
            }
        }
    }

    pub fn admits_nobody(&self) -> bool {
        matches!(self, Self::Members(sets) if sets.iter().any(BTreeSet::is_empty))
    }

    pub(crate) fn admits(&self, is_member: bool, groups: &BTreeSet<Group>) -> bool {
        match self {
            Self::Public => true,
            Self::Members(sets) => is_member && sets.iter().all(|set| !set.is_disjoint(groups)),
        }
    }
}

impl fmt::Display for Audience {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Public => formatter.write_str("public"),
            Self::Members(_) if self.admits_nobody() => formatter.write_str("nobody"),
            Self::Members(sets) if sets.is_empty() => formatter.write_str("members"),
            Self::Members(sets) => {
                let either = |set: &BTreeSet<Group>| set.iter().map(Group::as_str).collect::<Vec<_>>().join(" or ");
                write!(formatter, "members in {}", sets.iter().map(either).collect::<Vec<_>>().join(", and in "))
            }
        }
    }
}

/// The publisher's ceiling on the audiences of the pages in one publish.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Visibility {
    #[default]
    Members,
    Mixed,
    Public,
}
named_variants!(Visibility, "a visibility", "members, mixed or public", {
    Members => "members", Mixed => "mixed", Public => "public"
});

impl Visibility {
    /// The widest audience that a page can have, before its own restrictions.
    pub fn ceiling(self, asks_to_be_public: bool) -> Audience {
        match self {
            Self::Public => Audience::Public,
            Self::Mixed if asks_to_be_public => Audience::Public,
            Self::Mixed | Self::Members => Audience::members(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn groups(names: &[&str]) -> BTreeSet<Group> {
        names.iter().map(|name| name.parse().unwrap()).collect()
    }

    #[test]
    fn restrictions_from_several_places_all_apply() {
        let audience = Audience::any_of(groups(&["staff", "partners"])).and(Audience::any_of(groups(&["eu"])));
        assert!(audience.admits(true, &groups(&["partners", "eu"])));
        assert!(!audience.admits(true, &groups(&["staff", "partners"])));
        assert!(!audience.admits(false, &groups(&["partners", "eu"])));
        assert_eq!(audience.clone().and(Audience::Public), audience);
    }

    #[test]
    fn an_empty_set_admits_nobody() {
        assert!(Audience::members().admits(true, &groups(&["staff"])));
        assert!(!Audience::any_of(groups(&[])).admits(true, &groups(&["staff"])));
    }

    #[test]
    fn a_page_opens_itself_only_under_mixed() {
        assert_eq!(Visibility::Mixed.ceiling(true), Audience::Public);
        assert_eq!(Visibility::Mixed.ceiling(false), Audience::members());
        assert_eq!(Visibility::Members.ceiling(true), Audience::members());
    }
}
