//! A publish stages its shards where nobody can read them, then makes them live in one transaction.
//! One that fails or is killed before that has changed nothing; the next one clears what it left.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use rayon::prelude::*;
use scopewell_ingest::{Progress, Site};
use scopewell_scope::{Language, Project, Role, Tenant, Version, Visibility};

use crate::database::{Connection, params, to_json};
use crate::deployments::{self, Draft, Editions, StoredEdition};
use crate::secret::{digest, random_id};
use crate::{Actor, Event, Outcome, Snapshot, Store, StoreError, shards, snapshot};

const WARNINGS_KEPT: usize = 500;
/// For a project that a sender publishes to. Every tenant's replies wait while its rows are written.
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
    pub progress: &'a Progress,
}

/// The role in which someone may publish by a snapshot's keys and users, if they may.
/// Only an admin raises the visibility.
pub type Sender<'a> = &'a (dyn Fn(&Snapshot) -> Option<Role> + Sync);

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
}

impl Source {
    pub fn named(name: &[u8]) -> Self {
        Self(digest(name))
    }
}

impl Store {
    /// Replaces the versions and languages that the site holds, all at once, and leaves the others.
    pub fn publish(&self, actor: &Actor, publication: &Publication<'_>) -> Result<Vec<PublishedVersion>, StoreError> {
        self.publish_as(None, actor, publication)
    }

    /// The same for a sender, who is asked for again in the transaction, since a publish may have waited long.
    pub fn publish_as(
        &self,
        sender: Option<Sender<'_>>,
        actor: &Actor,
        publication: &Publication<'_>,
    ) -> Result<Vec<PublishedVersion>, StoreError> {
        let Publication { project, site, visibility, source, is_draft, progress, .. } = *publication;
        let tenant = &actor.tenant;
        let _turn = self.take_turn(&format!("publish-{tenant}"))?;

        let plans: Vec<_> = site.editions.par_iter().map(shards::plan).collect::<Result<_, _>>()?;
        let mut held = BTreeMap::<Version, Editions>::new();
        for (edition, plan) in site.editions.iter().zip(&plans) {
            let mut placements: Vec<_> = plan.iter().map(|planned| planned.placement.clone()).collect();
            placements.sort();
            let stored = StoredEdition { visibility, source: source.0, withheld: edition.withheld.clone(), placements };
            held.entry(edition.version.clone()).or_default().insert(edition.language.clone(), stored);
        }
        let warnings = to_json(&Vec::from_iter(site.warnings.iter().take(WARNINGS_KEPT)))?;
        let event = Event { project: Some(project.to_string()), ..actor.event("publish", Some(project.as_str())) };
        if sender.is_some() {
            let retired = self.read(tenant, |sql| deployments::retired(sql, tenant, project))?;
            let coming = held.iter().filter(|(version, _)| !retired.contains(version)).map(|(_, editions)| editions);
            if let Err(refusal) = check_size(coming, &warnings) {
                return self.record(Event { outcome: Outcome::Invalid, ..event }).and(Err(refusal));
            }
        }
        let distinct: BTreeMap<_, _> =
            plans.iter().flatten().map(|planned| (planned.placement.shard, planned)).collect();
        progress.begin("Indexing", distinct.len());
        let written = Mutex::default();
        distinct
            .into_par_iter()
            .try_for_each(|(_, planned)| self.stage_shard(tenant, planned, &written).map(|()| progress.step()))?;

        let versions = self.change_access(actor, event, |recording, event| {
            let versions = publication.deploy(recording.sql, tenant, sender, held, &warnings)?;
            let made = versions.iter().filter(|version| version.changed);
            let made = Vec::from_iter(made.filter_map(|version| Some((&version.name, version.deployment.as_ref()?))));
            let listed = String::from_iter(made.iter().map(|(version, id)| format!(", {version} is {id}")));
            let kind = if is_draft { " as a draft" } else { "" };
            event.detail = Some(format!("{} pages{kind}, visibility {visibility}{listed}", site.page_count()));
            if let [(_, only)] = made.as_slice() {
                event.deployment = Some((*only).clone());
            }
            Ok(versions)
        })?;
        // The publish is live, so it must not be reported as failed. The next one tries again.
        let _ = self.delete_unused_shards(tenant);
        Ok(versions)
    }

    /// Whether the project has live pages that did not come from `source`.
    pub fn has_other_source(&self, actor: &Actor, project: &Project, source: Source) -> Result<bool, StoreError> {
        let live = self.read(&actor.tenant, |sql| deployments::live(sql, &actor.tenant, project))?;
        Ok(live.values().flat_map(|(_, editions)| editions.values()).any(|edition| edition.source != source.0))
    }
}

impl Publication<'_> {
    /// Gives each version that `held` changes a new deployment.
    fn deploy(
        &self,
        sql: &Connection,
        tenant: &Tenant,
        sender: Option<Sender<'_>>,
        mut held: BTreeMap<Version, Editions>,
        warnings: &str,
    ) -> Result<Vec<PublishedVersion>, StoreError> {
        let Self { project, site, visibility, source, mirror, is_draft, .. } = *self;
        let role = match sender {
            Some(sender) => sender(&snapshot::without_library(sql, tenant)?).ok_or(StoreError::Withdrawn)?,
            None => Role::Admin,
        };
        let (live, retired) = (deployments::live(sql, tenant, project)?, deployments::retired(sql, tenant, project)?);
        if role != Role::Admin {
            let allowed = site
                .editions
                .iter()
                .map(|edition| deployments::visibility_at(&live, &edition.version, &edition.language));
            if let Some(allowed) = allowed.min().filter(|allowed| *allowed < visibility) {
                return Err(StoreError::WouldRaise(allowed));
            }
        }
        for version in live.keys().filter(|_| !is_draft) {
            held.entry(version.clone()).or_default();
        }

        let (mut versions, mut drafts) = (Vec::new(), Vec::new());
        for (name, fresh) in held {
            let mut version = PublishedVersion {
                name,
                deployment: None,
                changed: false,
                left_wider: Vec::new(),
                left_behind: Vec::new(),
            };
            if retired.contains(&version.name) {
                versions.push(version);
                continue;
            }
            let before = live.get(&version.name);
            let mut editions = before.map(|(_, editions)| editions.clone()).unwrap_or_default();
            editions.retain(|_, edition| !(mirror && edition.source == source.0));
            let behind = editions
                .iter()
                .filter(|(language, edition)| edition.source == source.0 && !fresh.contains_key(language));
            version.left_behind = behind.map(|(language, _)| language.clone()).collect();
            editions.extend(fresh);
            // An empty edition keeps its visibility, or an author could shed that by emptying it.
            editions.retain(|_, edition| {
                role != Role::Admin || !(edition.placements.is_empty() && edition.withheld.is_empty())
            });
            let wider = editions.iter().filter(|(_, edition)| edition.visibility > visibility);
            version.left_wider = wider.map(|(language, edition)| (language.clone(), edition.visibility)).collect();
            match before {
                Some((id, unchanged)) if *unchanged == editions && !is_draft => {
                    version.deployment = Some(id.0.to_string())
                }
                _ => {
                    let id = random_id("dep")?;
                    (version.deployment, version.changed) = (Some(id.clone()), true);
                    drafts.push(Draft { id, version: version.name.clone(), editions });
                }
            }
            versions.push(version);
        }
        if sender.is_some() {
            let mut whole: BTreeMap<_, _> = live.iter().map(|(version, (_, editions))| (version, editions)).collect();
            whole.extend(drafts.iter().map(|draft| (&draft.version, &draft.editions)));
            check_size(whole.into_values(), warnings)?;
        }

        sql.run(
            "INSERT INTO projects VALUES (?1, ?2, NULL, NULL, ?3)
             ON CONFLICT (tenant, name) DO UPDATE SET warnings = ?3",
            params![tenant.as_str(), project.as_str(), warnings],
        )?;
        deployments::add_drafts(sql, tenant, project, &drafts, site)?;
        if !is_draft {
            let (version, language) = (site.default_version.as_ref(), site.main_language.as_ref());
            sql.run(
                "UPDATE projects SET default_version = COALESCE(?3, default_version),
                 main_language = COALESCE(?4, main_language) WHERE tenant = ?1 AND name = ?2",
                params![
                    tenant.as_str(),
                    project.as_str(),
                    version.map(Version::as_str),
                    language.map(Language::as_str)
                ],
            )?;
            deployments::make_live(sql, &Vec::from_iter(drafts.iter().map(|draft| draft.id.as_str())), true)?;
        }
        Ok(versions)
    }
}

fn check_size<'a>(versions: impl Iterator<Item = &'a Editions>, warnings: &str) -> Result<(), StoreError> {
    let (versions, mut shards, mut bytes) = (Vec::from_iter(versions), 0, warnings.len());
    for StoredEdition { withheld, placements, .. } in versions.iter().flat_map(|editions| editions.values()) {
        shards += placements.len().max(1);
        let audiences = Vec::from_iter(placements.iter().map(|placement| &placement.audience));
        bytes += to_json(&(withheld, audiences))?.len();
    }
    let excess = if versions.len() > MAX_VERSIONS {
        format!("{MAX_VERSIONS} versions")
    } else if shards > MAX_SHARDS {
        format!("{MAX_SHARDS} audiences, counting each version and language apart")
    } else if bytes > MAX_LISTED_BYTES {
        format!("{} MiB of group names, warnings and withheld paths", MAX_LISTED_BYTES >> 20)
    } else {
        return Ok(());
    };
    Err(StoreError::Refused {
        cause: format!("the project would have more than {excess}"),
        help: "retire versions, divide it into projects, or publish it where the database is",
    })
}
