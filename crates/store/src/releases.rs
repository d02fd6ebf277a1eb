//! Which deployment is live: promoting, rolling back and retiring.

mod difference;
mod preview;
mod target;

use jiff::Timestamp;
use scopewell_scope::{DeploymentState, Language, Project, SourceName, Tenant, Version};
use serde::{Deserialize, Serialize};

pub use self::difference::{PageChange, PageChanges};
pub use self::preview::ReleasePreview;
pub use self::target::{NONE_LIVE, ReleaseTarget};
use crate::database::{Connection, Row, params};
use crate::deployments::Editions;
use crate::widening::{Baseline, Coming, Comparison, LivePages, until_not_overtaken};
use crate::{Actor, Event, Store, StoreError, Terms, Widening, WideningKind, ceilings, deployments};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeploymentRecord {
    pub id: String,
    pub project: Project,
    pub version: Version,
    pub state: DeploymentState,
    pub created: Timestamp,
    pub languages: Vec<Language>,
    #[serde(default)]
    pub sources: Vec<DeployedSource>,
    /// The one that it replaced when it first went live, if that is still kept.
    #[serde(default)]
    pub rolls_back_to: Option<String>,
}

/// A source that a deployment has pages from.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeployedSource {
    pub name: SourceName,
    /// The last git commit that gave these pages, where it is known.
    pub commit: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Release {
    #[serde(flatten)]
    pub deployment: DeploymentRecord,
    pub replaced: Option<String>,
    /// Pages that more readers can now open, as `language/path`.
    pub widened: Vec<String>,
    /// Pages that the replaced deployment did not have.
    pub added: Vec<String>,
    /// Pages that only the replaced deployment had.
    pub removed: Vec<String>,
}

/// What making one deployment live would open, as found before the transaction.
struct Compared {
    id: String,
    baseline: Baseline,
    widenings: Vec<Widening>,
}

impl Compared {
    fn check_still_holds(
        &self,
        sql: &Connection,
        tenant: &Tenant,
        target: &DeploymentRecord,
    ) -> Result<(), StoreError> {
        if self.id == target.id && self.baseline == Baseline::read(sql, tenant, &target.project)? {
            Ok(())
        } else {
            Err(StoreError::Overtaken)
        }
    }
}

impl DeploymentRecord {
    /// Each shortened, and after its source's name unless that is the main one.
    pub fn commits(&self) -> impl Iterator<Item = String> {
        self.sources.iter().filter_map(|DeployedSource { name, commit }| {
            let commit = commit.as_ref()?;
            Some(if name.is_main() { format!("{commit:.12}") } else { format!("{name}@{commit:.12}") })
        })
    }
}

impl Store {
    /// Oldest first.
    pub fn list_deployments(
        &self,
        actor: &Actor,
        project: Option<&Project>,
    ) -> Result<Vec<DeploymentRecord>, StoreError> {
        self.record(Event { project: project.map(Project::to_string), ..actor.event("deployment/list", None) })?;
        let statement = "SELECT * FROM deployments
            WHERE tenant = ?1 AND (project = ?2 OR ?2 IS NULL) ORDER BY project, version, number";
        self.read(&actor.tenant, |sql| {
            sql.all(statement, params![actor.tenant.as_str(), project.map(Project::as_str)], |row| read(sql, row))
        })
    }

    /// Makes a deployment live. With `expected_live`, only in place of that one, or of none if it is [`NONE_LIVE`].
    pub fn release(
        &self,
        actor: &Actor,
        target: ReleaseTarget<'_>,
        expected_live: Option<&str>,
        may_widen: bool,
    ) -> Result<Release, StoreError> {
        let tenant = &actor.tenant;
        let event = target.event(actor);
        until_not_overtaken(|| {
            let compared = match self.read(tenant, |sql| target.choose(sql, tenant, expected_live)) {
                Ok(chosen) => Some(self.compare_release(tenant, chosen)?),
                // The transaction meets the same refusal, and records it.
                Err(refusal) if refusal.outcome().is_some() => None,
                Err(failure) => return Err(failure),
            };
            self.change_access(actor, event.clone(), |recording, event| {
                let chosen = target.choose(recording.sql, tenant, expected_live)?;
                let compared = compared.ok_or(StoreError::Overtaken)?;
                compared.check_still_holds(recording.sql, tenant, &chosen)?;
                release(recording.sql, tenant, chosen, &compared, may_widen, event)
            })
        })
        // The change is made, so it must not be reported as failed. Stale copies are never used.
        .inspect(|release| drop(self.forget_stale_copies(tenant, &release.deployment.project)))
    }

    fn compare_release(&self, tenant: &Tenant, target: DeploymentRecord) -> Result<Compared, StoreError> {
        let DeploymentRecord { id, project, version, state, .. } = target;
        let (baseline, stored) = self.scan(tenant, |sql| {
            Ok((Baseline::read(sql, tenant, &project)?, deployments::sources_of(sql, tenant, &project, &id, state)?))
        })?;
        let mut widenings = Vec::new();
        for (name, editions) in &stored {
            if baseline.live.get(&version).and_then(|(_, sources)| sources.get(name)) != Some(editions) {
                widenings.extend(self.widenings_by(tenant, &project, &version, editions)?);
            }
        }
        // A past deployment may simply be older than a rule's pages.
        widenings.retain(|widening| widening.kind != WideningKind::Rule || state == DeploymentState::Draft);
        Ok(Compared { id, baseline, widenings })
    }

    /// What one source's stored editions would open if they were live.
    fn widenings_by(
        &self,
        tenant: &Tenant,
        project: &Project,
        version: &Version,
        stored: &Editions,
    ) -> Result<Vec<Widening>, StoreError> {
        let Some(first) = stored.values().next() else { return Ok(Vec::new()) };
        let live = self.scan(tenant, |sql| LivePages::read(sql, tenant, project, &first.source))?;
        let mut editions = Vec::new();
        for (language, edition) in stored {
            editions.push((self.edition_to_compare(tenant, version, language, edition)?, edition.visibility));
        }
        let coming =
            Vec::from_iter(editions.iter().map(|(edition, visibility)| Coming { edition, visibility: *visibility }));
        Comparison { store: self, tenant, live: &live, coming: &coming, may_name_others: true }.widenings()
    }

    /// Withdraws a version and keeps later publishes from bringing it back, or lets them again.
    pub fn set_retired(
        &self,
        actor: &Actor,
        project: &Project,
        version: &Version,
        is_retired: bool,
    ) -> Result<(), StoreError> {
        let method = if is_retired { "version/retire" } else { "version/reinstate" };
        let event = Event { project: Some(project.to_string()), ..actor.event(method, Some(version.as_str())) };
        self.change_access(actor, event, |recording, _| {
            let names = params![actor.tenant.as_str(), project.as_str(), version.as_str()];
            let changed = if is_retired {
                recording.sql.run(
                    "UPDATE deployments SET state = 'retired' WHERE tenant = ?1 AND project = ?2 AND version = ?3",
                    names,
                )?
            } else {
                recording.sql.run(
                    "UPDATE deployments SET state = 'past'
                    WHERE tenant = ?1 AND project = ?2 AND version = ?3 AND state = 'retired'",
                    names,
                )?
            };
            if changed == 0 { Err(StoreError::NoSuchVersion) } else { Ok(()) }
        })
        .inspect(|()| drop(self.forget_stale_copies(&actor.tenant, project)))
    }
}

fn release(
    sql: &Connection,
    tenant: &Tenant,
    target: DeploymentRecord,
    compared: &Compared,
    may_widen: bool,
    event: &mut Event,
) -> Result<Release, StoreError> {
    let DeploymentRecord { id, project, version, state, .. } = &target;
    (event.project, event.target, event.deployment) = (Some(project.to_string()), Some(id.clone()), Some(id.clone()));
    target::check_not_retired(&target)?;
    let live = &compared.baseline.live;
    let replaced = live.get(version).map(|(id, _)| id.0.to_string());
    let live_edition = |source: &SourceName, language: &Language| live.get(version)?.1.get(source)?.get(language);
    let PageChanges { added, removed, widened, .. } = PageChanges::of(sql, &target, compared)?;
    event.detail = Some(format!("{} pages widened, {} added, {} removed", widened.len(), added.len(), removed.len()));
    Terms { may_widen, ..Terms::default() }.check(false, &compared.widenings, std::iter::empty())?;
    if !(may_widen || widened.is_empty()) {
        return Err(StoreError::WouldWiden(widened));
    }
    deployments::make_live(sql, &[id], *state == DeploymentState::Draft)?;
    ceilings::reset(sql, id)?;
    for (source, chosen) in &deployments::sources_of(sql, tenant, project, id, DeploymentState::Live)? {
        let lowered = chosen.iter().filter(|(language, now)| {
            live_edition(source, language).is_some_and(|before| before.ceiling > now.visibility)
        });
        if let Some(lowest) = lowered.map(|(_, now)| now.visibility).min() {
            ceilings::lower_unused(sql, tenant, project, source, lowest)?;
        }
    }

    let names = |pages: Vec<PageChange>| pages.into_iter().map(|change| change.page).collect();
    let deployment = find(sql, tenant, id)?.ok_or(StoreError::NoSuchDeployment)?;
    Ok(Release { deployment, replaced, widened, added: names(added), removed: names(removed) })
}

pub(crate) fn find(sql: &Connection, tenant: &Tenant, id: &str) -> Result<Option<DeploymentRecord>, StoreError> {
    sql.first("SELECT * FROM deployments WHERE tenant = ?1 AND id = ?2", params![tenant.as_str(), id], |row| {
        read(sql, row)
    })
}

fn read(sql: &Connection, row: &Row<'_>) -> Result<DeploymentRecord, StoreError> {
    Ok(DeploymentRecord {
        id: row.get("id")?,
        project: row.parsed("project")?,
        version: row.parsed("version")?,
        state: row.parsed("state")?,
        created: row.time("created_at")?,
        languages: sql.all(
            "SELECT DISTINCT language FROM editions WHERE deployment = ?1 ORDER BY language",
            params![row.text("id")?],
            |row| row.parsed("language"),
        )?,
        sources: sql.all(
            "SELECT DISTINCT source, git_commit FROM editions WHERE deployment = ?1 ORDER BY source, git_commit",
            params![row.text("id")?],
            |row| Ok(DeployedSource { name: row.parsed("source")?, commit: row.get("git_commit")? }),
        )?,
        rolls_back_to: sql.first(
            "SELECT id FROM deployments WHERE id = ?1",
            params![row.get::<Option<String>>("replaces")?.unwrap_or_default()],
            |row| row.get(0),
        )?,
    })
}
