//! The versions that a source with none of its own is published in.

use std::collections::{BTreeMap, BTreeSet};

use scopewell_page::NamedSource;
use scopewell_scope::{Audience, SourceName, Version, Visibility};

use crate::deployments::{Sources, StoredEdition, each_edition};

/// What such a source does in one version at its next publish.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Joins,
    Leaves,
}

/// The other sources' own versions that all of this one's readers know of already, so that it shows nobody a version
/// which is closed to them. Where a public source would then have none, it takes those that all members know of.
pub(crate) fn joined_by(
    source: &NamedSource,
    visibility: Visibility,
    versions: &BTreeMap<&Version, &Sources>,
) -> BTreeSet<Version> {
    // The main source stays where it is, or adding another would move its URIs.
    if source.name.is_main() {
        return BTreeSet::new();
    }
    let known_to = |readers: Audience| {
        let opens_it = |edition: &StoredEdition| {
            edition.source.name != source.name
                && !edition.follows_versions
                && edition.placements.iter().any(|placement| placement.audience.covers(&readers))
        };
        let known = versions.iter().filter(|(_, sources)| each_edition(sources).any(|(_, edition)| opens_it(edition)));
        BTreeSet::from_iter(known.map(|(version, _)| (*version).clone()))
    };
    let widest = source.ceiling().and(visibility.ceiling(true));
    let known = known_to(widest.clone());
    if known.is_empty() { known_to(widest.and(Audience::members())) } else { known }
}

/// For each version, the sources that will join it or leave it when they are next published.
pub(crate) fn out_of_step(versions: &BTreeMap<&Version, &Sources>) -> BTreeMap<Version, BTreeMap<SourceName, Step>> {
    let editions = versions.values().flat_map(|sources| each_edition(sources)).map(|(_, edition)| edition);
    let followers: BTreeMap<_, _> =
        editions.filter(|edition| edition.follows_versions).map(|edition| (&edition.source.name, edition)).collect();
    let mut steps = BTreeMap::<_, BTreeMap<_, _>>::new();
    for (name, edition) in followers {
        let joined = joined_by(&edition.source, edition.visibility, versions);
        for (&version, sources) in versions {
            let step = match (joined.contains(version), sources.contains_key(name)) {
                (true, false) => Step::Joins,
                (false, true) if !joined.is_empty() => Step::Leaves,
                _ => continue,
            };
            steps.entry(version.clone()).or_default().insert(name.clone(), step);
        }
    }
    steps
}
