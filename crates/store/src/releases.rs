//! Which deployment is live: promoting, rolling back and retiring.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use scopewell_scope::{Audience, DeploymentState, Language, Project, SourceName, Tenant, Version, Visibility};
use serde::{Deserialize, Serialize};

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

    /// Makes a draft or a past deployment live.
    pub fn promote(
        &self,
        actor: &Actor,
        id: &str,
        project: Option<&Project>,
        may_widen: bool,
    ) -> Result<Release, StoreError> {
        self.release_chosen(actor, &actor.event("deployment/promote", None), may_widen, |sql| {
            find(sql, &actor.tenant, id)?
                .filter(|target| project.is_none_or(|project| *project == target.project))
                .ok_or(StoreError::NoSuchDeployment)
        })
    }

    /// Goes back to the deployment that the live one replaced. A project with one version needs none named.
    pub fn roll_back(
        &self,
        actor: &Actor,
        project: &Project,
        version: Option<&Version>,
        may_widen: bool,
    ) -> Result<Release, StoreError> {
        let event = Event { project: Some(project.to_string()), ..actor.event("deployment/rollback", None) };
        self.release_chosen(actor, &event, may_widen, |sql| {
            let statement = "SELECT replaces FROM deployments
                WHERE tenant = ?1 AND project = ?2 AND (version = ?3 OR ?3 IS NULL) AND state = 'live'";
            let earlier: Vec<Option<String>> = sql.all(
                statement,
                params![actor.tenant.as_str(), project.as_str(), version.map(Version::as_str)],
                |row| row.get(0),
            )?;
            let target = match earlier.as_slice() {
                [] => return Err(StoreError::NoSuchVersion),
                [earlier] => find(sql, &actor.tenant, earlier.as_deref().unwrap_or_default())?,
                _ => {
                    return Err(StoreError::Refused {
                        cause: format!("{project} has several versions"),
                        help: "name one with --version",
                    });
                }
            };
            let none_left = || StoreError::Refused {
                cause: "no earlier deployment is kept".to_owned(),
                help: "`scopewell deployment list` shows those that can be promoted",
            };
            target.ok_or_else(none_left)
        })
    }

    fn release_chosen(
        &self,
        actor: &Actor,
        event: &Event,
        may_widen: bool,
        choose: impl Fn(&Connection) -> Result<DeploymentRecord, StoreError>,
    ) -> Result<Release, StoreError> {
        let tenant = &actor.tenant;
        until_not_overtaken(|| {
            let compared = match self.read(tenant, &choose) {
                Ok(target) => Some(self.compare_release(tenant, target)?),
                // The transaction meets the same refusal, and records it.
                Err(refusal) if refusal.outcome().is_some() => None,
                Err(failure) => return Err(failure),
            };
            self.change_access(actor, event.clone(), |recording, event| {
                let target = choose(recording.sql)?;
                let baseline = Baseline::read(recording.sql, tenant, &target.project)?;
                let compared = compared.filter(|compared| compared.id == target.id && compared.baseline == baseline);
                release(recording.sql, tenant, target, compared.ok_or(StoreError::Overtaken)?, may_widen, event)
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
    Compared { baseline, widenings, .. }: Compared,
    may_widen: bool,
    event: &mut Event,
) -> Result<Release, StoreError> {
    let DeploymentRecord { id, project, version, state, .. } = &target;
    (event.project, event.target, event.deployment) = (Some(project.to_string()), Some(id.clone()), Some(id.clone()));
    if *state == DeploymentState::Retired {
        return Err(StoreError::Refused {
            cause: format!("the version {version} is retired"),
            help: "`scopewell version reinstate` lets it be live again",
        });
    }
    let live = &baseline.live;
    let replaced = live.get(version).map(|(id, _)| id.0.to_string());
    let live_edition = |source: &SourceName, language: &Language| live.get(version)?.1.get(source)?.get(language);
    let current = audiences(sql, replaced.as_deref().unwrap_or_default())?;
    let (mut widened, mut added) = (Vec::new(), Vec::new());
    let coming = audiences(sql, id)?;
    let removed = current
        .keys()
        .filter(|place| !coming.contains_key(place))
        .map(|(language, path)| format!("{language}/{path}"))
        .collect();
    let moved = widenings.iter().filter(|widening| widening.kind == WideningKind::Text);
    let moved: BTreeSet<_> = moved.filter_map(|text| Some((text.language.clone(), text.path.clone()?))).collect();
    for (place, (audience, source)) in coming {
        let edition = live_edition(&source, &place.0);
        let is_wider = match current.get(&place) {
            Some((now, _)) => !now.covers(&audience),
            None if edition.is_some_and(|edition| edition.withheld.contains(&place.1)) => true,
            None => {
                audience == Audience::Public
                    && ceilings::visibility_at(live, &source, version, &place.0) == Visibility::Members
            }
        };
        let name = || format!("{}/{}", place.0, place.1);
        widened.extend((is_wider || moved.contains(&place)).then(name));
        added.extend((!current.contains_key(&place)).then(name));
    }
    event.detail = Some(format!("{} pages widened, {} added", widened.len(), added.len()));
    Terms { may_widen, ..Terms::default() }.check(false, &widenings, std::iter::empty())?;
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

    Ok(Release {
        deployment: DeploymentRecord { state: DeploymentState::Live, ..target },
        replaced,
        widened,
        added,
        removed,
    })
}

/// Each page's audience and source, by its language and path.
type Audiences = BTreeMap<(Language, String), (Audience, SourceName)>;

fn audiences(sql: &Connection, deployment: &str) -> Result<Audiences, StoreError> {
    let statement = "SELECT language, path, audience, source
        FROM placements p JOIN shard_pages s ON s.tenant = p.tenant AND s.shard = p.shard WHERE deployment = ?1";
    Ok(sql
        .all(statement, params![deployment], |row| {
            Ok(((row.parsed("language")?, row.get("path")?), (row.json("audience")?, row.parsed("source")?)))
        })?
        .into_iter()
        .collect())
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
    })
}
