//! Operations on a project's sources.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use scopewell_page::NamedSource;
use scopewell_scope::{
    Audience, Grant, Group, PagePath, Permission, Project, Purpose, SourceName, Version, Visibility,
};
use scopewell_store::{Event, LiveSource, StoreError};
use serde::{Deserialize, Serialize};

use crate::operation::{Allowed, Operation, Operator, run_as};
use crate::rejection::Rejection;
use crate::request::AdminRequest;
use crate::sync::SyncRecord;

/// Lists the sources that have live pages or are synced.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ListSources {
    pub project: Option<Project>,
}

#[derive(Serialize, Deserialize)]
pub struct Sources {
    pub sources: Vec<SourceRecord>,
}

#[derive(Serialize, Deserialize)]
pub struct SourceRecord {
    pub project: Project,
    pub name: SourceName,
    pub path: Option<PagePath>,
    /// The widest that it has live.
    pub visibility: Visibility,
    pub groups: BTreeSet<Group>,
    pub versions: BTreeSet<Version>,
    /// Counting a page once for each version and language.
    pub pages: u32,
    /// Of its highest version.
    pub commit: Option<String>,
    /// `None` unless a server syncs it.
    pub sync: Option<SyncRecord>,
}

impl SourceRecord {
    /// Whether it is synced, and its live pages are not known to be its own.
    pub fn needs_attention(&self) -> bool {
        self.sync.as_ref().is_some_and(|sync| sync.problem.is_some())
    }

    pub fn shown_path(&self) -> String {
        format!("/{}", self.path.as_ref().map_or("", PagePath::as_str))
    }

    /// The widest audience that any of its pages may have.
    pub fn shown_ceiling(&self) -> String {
        if self.groups.is_empty() {
            self.visibility.to_string()
        } else {
            Audience::any_of(self.groups.clone()).to_string()
        }
    }
}

impl Operation for ListSources {
    const NAME: &str = "source/list";
    type Output = Sources;

    fn allowed(&self) -> Allowed {
        self.project.clone().map_or(Allowed::Admins, Allowed::AdminsOf)
    }

    fn run(self, &Operator { store, actor, .. }: &Operator<'_>) -> Result<Sources, StoreError> {
        let project = self.project.as_ref();
        store.record(Event { project: project.map(Project::to_string), ..actor.event(Self::NAME, None) })?;
        let mut live = store.live_sources(&actor.tenant, project)?;
        let mut synced = BTreeMap::new();
        for (key, row) in store.syncs(Some(&actor.tenant))? {
            let name = (key.project, key.source);
            let none = LiveSource::default();
            if let Some(record) = SyncRecord::of(&row, Some(live.get(&name).unwrap_or(&none)), Timestamp::now())
                && project.is_none_or(|project| *project == name.0)
            {
                live.entry(name.clone()).or_default();
                synced.insert(name, record);
            }
        }
        let sources = live.into_iter().map(|(key, LiveSource { named, commit, visibility, versions, pages, .. })| {
            let sync = synced.remove(&key);
            let (project, name) = key;
            SourceRecord {
                project,
                name,
                path: named.path,
                visibility,
                groups: named.groups,
                versions: versions.into_keys().collect(),
                pages,
                commit,
                sync,
            }
        });
        Ok(Sources { sources: sources.collect() })
    }
}

/// Gives the versions that a source with none of its own is published in.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ListSharedVersions {
    pub project: Project,
    pub source: NamedSource,
    #[serde(default)]
    pub visibility: Visibility,
}

#[derive(Serialize, Deserialize)]
pub struct SharedVersions {
    pub versions: BTreeSet<Version>,
}

impl Operation for ListSharedVersions {
    const NAME: &str = "source/versions";
    type Output = SharedVersions;

    /// It is for whoever may publish there.
    async fn perform(self, request: &mut AdminRequest) -> Result<SharedVersions, Rejection> {
        let project = self.project.clone();
        let is_allowed = move |grant: &Grant| grant.may(Permission::Publish(&project, &[]));
        let actor = request.authorize(Self::NAME, Purpose::Serve, is_allowed).await?;
        run_as(self, &actor, request)
    }

    fn run(self, &Operator { store, actor, .. }: &Operator<'_>) -> Result<SharedVersions, StoreError> {
        let Self { project, source, visibility } = self;
        store.record(Event {
            project: Some(project.to_string()),
            ..actor.event(Self::NAME, Some(source.name.as_str()))
        })?;
        if !actor.has_whole_projects() {
            return Err(StoreError::Refused {
                cause: "a key that is limited to some versions or languages must name a named source's version"
                    .to_owned(),
                help: "add --version",
            });
        }
        Ok(SharedVersions { versions: store.other_versions(&actor.tenant, &project, &source, visibility)?.shared })
    }
}

/// Has a serving node sync a source now, whether or not it has changed.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RequestSync {
    pub project: Project,
    #[serde(default)]
    pub source: SourceName,
}

impl Operation for RequestSync {
    const NAME: &str = "source/sync";
    type Output = Self;

    fn allowed(&self) -> Allowed {
        Allowed::AdminsOf(self.project.clone())
    }

    fn run(self, operator: &Operator<'_>) -> Result<Self, StoreError> {
        operator.store.demand_sync(operator.actor, &self.project, &self.source)?;
        Ok(self)
    }
}

/// Withdraws a source's pages from every version.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DeleteSource {
    pub project: Project,
    pub source: SourceName,
}

/// What a deletion of a source or a project did.
#[derive(Serialize, Deserialize)]
pub struct Deleted {
    pub project: Project,
    pub deleted: bool,
    /// A server was syncing it, and now waits for an admin.
    pub was_synced: bool,
}

impl Operation for DeleteSource {
    const NAME: &str = "source/delete";
    type Output = Deleted;

    fn allowed(&self) -> Allowed {
        Allowed::AdminsOf(self.project.clone())
    }

    fn run(self, operator: &Operator<'_>) -> Result<Deleted, StoreError> {
        let was_synced = operator.store.delete_source(operator.actor, &self.project, &self.source)?;
        Ok(Deleted { project: self.project, deleted: true, was_synced })
    }
}
