//! A publish stages its shards where nobody can read them, then makes them live in one transaction.
//! One that fails or is killed before that has changed nothing; the next one clears what it left.

mod clashes;
mod deploying;
mod review;
mod shrinking;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::mpsc::sync_channel;

use scopewell_page::{Progress, Site};
use scopewell_scope::{Language, Project, Role, SourceName, Tenant, Version, Visibility};

use crate::database::{Connection, to_json};
use crate::deployments::{self, Editions, Live, StoredEdition};
use crate::secret::digest;
use crate::shards::PlannedShard;
use crate::widening::until_not_overtaken;
use crate::{Actor, Event, Step, Store, StoreError, SyncKey, Terms, ceilings, shards, syncs};

use rayon::prelude::*;

pub use self::review::Review;
pub use self::shrinking::{Shrinkage, Withdrawal};

const WARNINGS_KEPT: usize = 500;
const SHARDS_AWAITING_THE_DISK: usize = 2;
/// For a project that is published to through a server. Every tenant's replies wait while its rows are written.
const MAX_VERSIONS: usize = 500;
const MAX_SHARDS: usize = 10_000;
const MAX_LISTED_BYTES: usize = 8 << 20;

/// Where a site was read from. Only a digest is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source([u8; 32]);

pub struct Publication<'a> {
    pub project: &'a Project,
    pub site: &'a Site,
    pub visibility: Visibility,
    pub source: Source,
    /// Also withdraw what came from this source earlier and is no longer in it.
    pub mirror: bool,
    /// Only a key that is bound to it reads it, until it is promoted.
    pub is_draft: bool,
    pub terms: Terms,
    pub progress: &'a Progress,
}

#[derive(Debug, Default)]
pub struct Published {
    pub versions: Vec<PublishedVersion>,
    pub review: Review,
}

/// A site as it would be stored.
struct Plan<'a> {
    shards: Vec<PlannedShard<'a>>,
    held: BTreeMap<Version, Editions>,
    /// As JSON.
    warnings: String,
}

/// A live version of the project after a publish.
#[derive(Clone, Debug)]
pub struct PublishedVersion {
    pub name: Version,
    /// `None` if the version is retired, and so was skipped.
    pub deployment: Option<String>,
    pub changed: bool,
    /// Languages that this publish did not hold, and that stay open more widely than its own ceiling.
    pub left_wider: Vec<(Language, Visibility)>,
    /// Languages that came from this source before, and are not in it now.
    pub left_behind: Vec<Language>,
    /// Other sources that follow the versions, and have yet to follow this change.
    pub awaits: BTreeMap<SourceName, Step>,
}

impl PublishedVersion {
    fn skipped(name: Version) -> Self {
        let (left_wider, left_behind, awaits) = Default::default();
        Self { name, deployment: None, changed: false, left_wider, left_behind, awaits }
    }
}

impl Source {
    pub fn named(name: &[u8]) -> Self {
        Self(digest(name))
    }
}

impl Store {
    /// Replaces its source's pages in the versions and languages that the site holds, all at once, and leaves the others.
    pub fn publish(&self, actor: &Actor, publication: &Publication<'_>) -> Result<Published, StoreError> {
        let Publication { site, is_draft, terms, .. } = *publication;
        let tenant = &actor.tenant;
        let _turn = self.take_turn(&format!("publish-{tenant}"))?;
        if terms.is_sync {
            let key = SyncKey {
                tenant: tenant.clone(),
                project: publication.project.clone(),
                source: site.source.name.clone(),
            };
            self.read(tenant, |sql| syncs::check_not_held(sql, &key))?;
        }
        if self.read(tenant, |sql| publication.keeps_everything(sql, tenant))? {
            return Ok(Published::default());
        }
        let plan = publication.plan()?;
        let event = publication.event(actor);

        let published = until_not_overtaken(|| {
            let checked = self.review(actor, publication, &plan).and_then(|(baseline, review)| {
                let warnings =
                    review.closing.iter().chain(&site.warnings).chain(&site.guesses).chain(&site.passed_over);
                terms.check(is_draft, &review.widenings, warnings)?;
                Ok((baseline, review))
            });
            let (baseline, review) = checked.or_else(|refusal| self.record_refusal(event.clone(), refusal))?;
            let wanted = plan.shards.iter().filter(|planned| !baseline.retired.contains(&planned.edition.version));
            self.stage_all(tenant, wanted, publication.progress)?;
            let versions = self.change_access(actor, event.clone(), |recording, event| {
                let versions = publication.deploy(recording.sql, actor, &plan, &baseline)?;
                publication.describe(&versions, &review, event);
                Ok(versions)
            })?;
            Ok(Published { versions, review })
        })?;
        // The publish is live, so it must not be reported as failed. The next one tries again.
        let _ = self.delete_unused_shards(tenant);
        let _ = self.forget_stale_copies(tenant, publication.project);
        Ok(published)
    }

    fn stage_all<'a>(
        &self,
        tenant: &Tenant,
        shards: impl Iterator<Item = &'a PlannedShard<'a>>,
        progress: &Progress,
    ) -> Result<(), StoreError> {
        let distinct: BTreeMap<_, _> = shards.map(|planned| (planned.placement.shard, planned)).collect();
        progress.begin("Indexing", distinct.len());
        // One thread writes, so that the others go on indexing while it waits for the disk.
        let (sender, indexed) = sync_channel(SHARDS_AWAITING_THE_DISK);
        std::thread::scope(|scope| {
            scope.spawn(move || {
                // Sending fails once the writer has given up.
                distinct
                    .into_par_iter()
                    .try_for_each(|(_, planned)| sender.send(self.index_shard(tenant, planned)).ok())
            });
            let mut written = HashSet::new();
            for shard in indexed {
                if let Some(shard) = shard? {
                    self.stage_shard(tenant, shard, &mut written)?;
                }
                progress.step();
            }
            Ok(())
        })
    }

    /// Whether the project has live pages that did not come from `source`.
    pub fn has_other_source(&self, actor: &Actor, project: &Project, source: Source) -> Result<bool, StoreError> {
        let live = self.read(&actor.tenant, |sql| deployments::live(sql, &actor.tenant, project))?;
        let mut editions = live.values().flat_map(|(_, sources)| deployments::each_edition(sources));
        Ok(editions.any(|(_, edition)| edition.location != source.0))
    }
}

impl<'a> Publication<'a> {
    fn event(&self, actor: &Actor) -> Event {
        Event { project: Some(self.project.to_string()), ..actor.event("publish", Some(self.project.as_str())) }
    }

    /// Whether it takes away what its source has live in `version` from `location`, unless it has that again.
    fn withdraws(&self, version: &Version, location: [u8; 32]) -> bool {
        // Several folders may each publish some versions of the main source.
        let is_own = location == self.source.0 || !self.site.source.name.is_main();
        // A language whose pages could not be fetched has not been dropped.
        self.mirror && is_own && !self.site.kept_versions.contains(version) && self.site.unfetched.is_empty()
    }

    /// Whether it only keeps versions, and its source has no others. Nothing is then changed or logged.
    fn keeps_everything(&self, sql: &Connection, tenant: &Tenant) -> Result<bool, StoreError> {
        let Site { editions, hidden_editions, kept_versions, source, .. } = self.site;
        if kept_versions.is_empty() || !editions.is_empty() || !hidden_editions.is_empty() {
            return Ok(false);
        }
        let live = deployments::live(sql, tenant, self.project)?;
        Ok(live.iter().all(|(version, (_, sources))| {
            let own = sources.get(&source.name);
            own.is_none_or(|own| own.values().all(|edition| !self.withdraws(version, edition.location)))
        }))
    }

    fn plan(&self) -> Result<Plan<'a>, StoreError> {
        let Self { site, visibility, source, .. } = *self;
        let plans: Vec<_> = site.editions.par_iter().map(shards::plan).collect();
        let mut held = BTreeMap::<Version, Editions>::new();
        for (edition, plan) in site.editions.iter().zip(&plans) {
            let mut placements: Vec<_> = plan.iter().map(|planned| planned.placement.clone()).collect();
            placements.sort();
            let stored = StoredEdition {
                visibility,
                ceiling: visibility,
                source: site.source.clone(),
                location: source.0,
                commit: site.commits.get(&edition.version).cloned(),
                follows_versions: site.follows_versions,
                rules: to_json(&edition.rules)?,
                withheld: edition.withheld.clone(),
                placements,
            };
            held.entry(edition.version.clone()).or_default().insert(edition.language.clone(), stored);
        }
        let mut warnings = Vec::from_iter(&site.warnings);
        warnings.sort_by_cached_key(|warning| warning.urgency());
        warnings.truncate(WARNINGS_KEPT);
        Ok(Plan { shards: plans.into_iter().flatten().collect(), held, warnings: to_json(&warnings)? })
    }

    /// The publisher's role. Only an admin passes the visibility that an admin last chose.
    fn authorize(&self, sql: &Connection, actor: &Actor, live: &Live) -> Result<Role, StoreError> {
        let Some(authority) = &actor.authority else { return Ok(Role::Admin) };
        let role = authority.role_now(sql)?;
        let Site { editions, source, .. } = self.site;
        let ceilings = editions
            .iter()
            .map(|edition| ceilings::ceiling_at(live, &source.name, &edition.version, &edition.language));
        match ceilings.min() {
            Some(ceiling) if role != Role::Admin && ceiling < self.visibility => Err(StoreError::WouldRaise(ceiling)),
            _ => Ok(role),
        }
    }

    fn describe(&self, versions: &[PublishedVersion], review: &Review, event: &mut Event) {
        let made = versions.iter().filter(|version| version.changed);
        let made = Vec::from_iter(made.filter_map(|version| Some((&version.name, version.deployment.as_ref()?))));
        let listed = String::from_iter(made.iter().map(|(version, id)| format!(", {version} is {id}")));
        let kind = if self.is_draft { " as a draft" } else { "" };
        let widened = match review.widenings.len() {
            0 => String::new(),
            count if self.terms.may_widen => format!(", widenings with --widen: {count}"),
            count => format!(", widenings: {count}"),
        };
        let (pages, visibility) = (self.site.page_count(), self.visibility);
        let source = &self.site.source.name;
        let mut origin = if source.is_main() { String::new() } else { format!(", source {source}") };
        if let [commit] = Vec::from_iter(BTreeSet::from_iter(self.site.commits.values())).as_slice() {
            origin += &format!(", commit {commit}");
        }
        event.detail = Some(format!("{pages} pages{kind}, visibility {visibility}{listed}{widened}{origin}"));
        if let [(_, only)] = made.as_slice() {
            event.deployment = Some((*only).clone());
        }
    }
}

fn check_size<'a>(
    versions: usize,
    editions: impl Iterator<Item = &'a Editions>,
    warnings: &str,
) -> Result<(), StoreError> {
    let (mut shards, mut bytes) = (0, warnings.len());
    for StoredEdition { source, withheld, rules, placements, .. } in editions.flat_map(Editions::values) {
        shards += placements.len().max(1);
        let audiences = Vec::from_iter(placements.iter().map(|placement| &placement.audience));
        bytes += to_json(&(source, withheld, audiences))?.len() + rules.len();
    }
    let excess = if versions > MAX_VERSIONS {
        format!("{MAX_VERSIONS} versions")
    } else if shards > MAX_SHARDS {
        format!("{MAX_SHARDS} audiences, counting each version, language and source apart")
    } else if bytes > MAX_LISTED_BYTES {
        format!("{} MiB of group names, rules, warnings and withheld paths", MAX_LISTED_BYTES >> 20)
    } else {
        return Ok(());
    };
    Err(StoreError::Refused {
        cause: format!("the project would have more than {excess}"),
        help: "retire versions, divide it into projects, or publish it where the database is",
    })
}
