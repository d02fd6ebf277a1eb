//! Everything that one tenant has live, hidden or not. Only the decision looks inside.

use std::collections::BTreeMap;

use crate::{Audience, Language, Project, Version};

#[derive(Clone, Debug, Default)]
pub struct Library {
    pub shelves: BTreeMap<Project, Shelf>,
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
}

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
