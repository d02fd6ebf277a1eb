//! A publish stages its shards where nobody can read them, then makes them live in one transaction.
//! One that fails or is killed before that has changed nothing; the next one clears what it left.

use std::collections::BTreeMap;

use rayon::prelude::*;
use scopewell_ingest::{Progress, Site};
use scopewell_scope::{Language, Project, Role, Version, Visibility};

use crate::database::{params, to_json};
use crate::deployments::{self, Editions, StoredEdition};
use crate::secret::digest;
use crate::{Actor, Event, Snapshot, Store, StoreError, shards, snapshot};

const WARNINGS_KEPT: usize = 500;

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

/// The role in which someone may publish by a snapshot, if they may. Only an admin raises the visibility.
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
        let Publication { project, site, visibility, source, mirror, is_draft, progress } = *publication;
        let tenant = &actor.tenant;
        let _turn = self.take_turn(&format!("publish-{tenant}"))?;

        let plans: Vec<_> = site.editions.par_iter().map(shards::plan).collect::<Result<_, _>>()?;
        let distinct: BTreeMap<_, _> =
            plans.iter().flatten().map(|planned| (planned.placement.shard, planned)).collect();
        progress.begin("Indexing", distinct.len());
        distinct
            .into_par_iter()
            .try_for_each(|(_, planned)| self.stage_shard(tenant, planned).map(|()| progress.step()))?;
        let mut held = BTreeMap::<Version, Editions>::new();
        for (edition, plan) in site.editions.iter().zip(plans) {
            let mut placements: Vec<_> = plan.into_iter().map(|planned| planned.placement).collect();
            placements.sort();
            let stored = StoredEdition { visibility, source: source.0, withheld: edition.withheld.clone(), placements };
            held.entry(edition.version.clone()).or_default().insert(edition.language.clone(), stored);
        }

        let warnings = to_json(&Vec::from_iter(site.warnings.iter().take(WARNINGS_KEPT)))?;
        let event = Event { project: Some(project.to_string()), ..actor.event("publish", Some(project.as_str())) };
        let versions = self.change_access(actor, event, |recording, event| {
let role = match sender {
    Some(sender) => sender(&snapshot::snapshot(recording.sql, tenant)?).ok_or(StoreError::Withdrawn)?,
    None => Role::Admin,
};
recording.sql.run("INSERT INTO projects VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (tenant, name) DO UPDATE SET warnings = ?5,
                 default_version = COALESCE(?3, projects.default_version), main_language = COALESCE(?4, projects.main_language)",
                params![
                    tenant.as_str(),
                    project.as_str(),
                    site.default_version.as_ref().filter(|_| !is_draft).map(Version::as_str),
site.main_language.as_ref().filter(|_| !is_draft).map(Language::as_str),
warnings],
            )?;
            let mut live = deployments::live(recording.sql, tenant, project)?;
            if role != Role::Admin {
    let allowed = site.editions.iter().map(|edition| deployments::visibility_at(&live, &edition.version, &edition.language));
    if let Some(allowed) = allowed.min().filter(|allowed| *allowed < visibility) {
        return Err(StoreError::WouldRaise(allowed));
    }
}
let retired = deployments::in_state(recording.sql, tenant, project, "retired")?;
for version in live.keys().filter(|_| !is_draft) {
                held.entry(version.clone()).or_default();
            }

            let mut versions = Vec::new();
            for (name, fresh) in held {
                if retired.iter().any(|(version, _)| *version == name) {
versions.push(PublishedVersion { name, deployment: None, changed: false, left_wider: Vec::new(), left_behind: Vec::new() });
continue;
}
let before = live.remove(&name);
                let mut editions = before.as_ref().map(|(_, editions)| editions.clone()).unwrap_or_default();
                editions.retain(|_, edition| !(mirror && edition.source == source.0));
                let behind = editions.iter().filter(|(language, edition)| edition.source == source.0 && !fresh.contains_key(language));
let left_behind = behind.map(|(language, _)| language.clone()).collect();
editions.extend(fresh);
                // An empty edition keeps its visibility, or an author could shed that by emptying it.
editions.retain(|_, edition| role != Role::Admin || !(edition.placements.is_empty() && edition.withheld.is_empty()));
                let wider = editions.iter().filter(|(_, edition)| edition.visibility > visibility);
                let left_wider = wider.map(|(language, edition)| (language.clone(), edition.visibility)).collect();
                let (id, changed) = match before {
Some((id, unchanged)) if unchanged == editions && !is_draft => (id, false),
_ => (deployments::add_draft(recording.sql, tenant, project, &name, &editions, site)?, true),
};
if changed && !is_draft {
deployments::make_live(recording.sql, &id.0, true)?;
}
versions.push(PublishedVersion { name, deployment: Some(id.0.to_string()), changed, left_wider, left_behind });
}
let changed: Vec<_> = versions.iter().filter(|version| version.changed).collect();
            let made = changed.iter().map(|version| format!(", {} is {}", version.name, version.deployment.as_deref().unwrap_or_default()));
            event.detail = Some(format!("{} pages{}, visibility {visibility}{}", site.page_count(), if is_draft { " as a draft" } else { "" }, made.collect::<String>()));
            if let [only] = changed.as_slice() {
                event.deployment = only.deployment.clone();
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
