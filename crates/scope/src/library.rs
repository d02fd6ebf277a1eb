//! Everything that one tenant has live, hidden or not. Only the decision looks inside.

use std::collections::{BTreeMap, HashSet};

use crate::names::named_variants;
use crate::{Audience, Language, Project, Version};

/// Its contents cannot be read or changed from outside this crate.
#[derive(Clone, Debug, Default)]
pub struct Library {
    pub(crate) shelves: BTreeMap<Project, Shelf>,
}

impl Library {
    /// It opens nothing until it is part of an `AccessState`.
    pub fn new(shelves: BTreeMap<Project, Shelf>) -> Self {
        Self { shelves }
    }

    /// How many projects it has.
    pub fn project_count(&self) -> usize {
        self.shelves.len()
    }

    /// Every shard that it uses. An id alone opens nothing.
    pub fn shards(&self) -> HashSet<ShardId> {
        let mut shards = HashSet::new();
        for shelf in self.shelves.values() {
            for deployment in shelf.deployments.values().chain(shelf.drafts.iter().map(|(_, draft)| draft)) {
                shards.extend(deployment.languages.values().flatten().map(|placement| placement.shard));
            }
        }
        shards
    }
}

/// One project's live deployments, and the defaults that its site declares.
#[derive(Clone, Debug, Default)]
pub struct Shelf {
    pub default_version: Option<Version>,
    pub main_language: Option<Language>,
    pub deployments: BTreeMap<Version, Deployment>,
    /// Only a key that is bound to one reads it.
    pub drafts: Vec<(Version, Deployment)>,
}

#[derive(Clone, Debug)]
pub struct Deployment {
    pub id: DeploymentId,
    pub languages: BTreeMap<Language, Vec<Placement>>,
    /// Of the shards that are not the main source's.
    pub ranks: BTreeMap<ShardId, SourceRank>,
}

/// How much say a source has in which version is a reader's default.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SourceRank {
    /// It has no versions of its own.
    Follower,
    Named,
    Main,
}

/// Where a deployment stands. A retired version has only retired deployments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeploymentState {
    Draft,
    Live,
    Past,
    Retired,
}
named_variants!(DeploymentState, "a deployment's state", "draft, live, past or retired", {
    Draft => "draft", Live => "live", Past => "past", Retired => "retired"
});

/// A shard, which is never empty, and who may open it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Placement {
    pub audience: Audience,
    pub shard: ShardId,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeploymentId(pub std::sync::Arc<str>);

/// The digest of a shard's language and pages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ShardId(pub [u8; 32]);
