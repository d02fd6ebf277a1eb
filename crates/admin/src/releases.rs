//! Operations on what is published.

use scopewell_page::Parity;
use scopewell_scope::{Project, Version};
use scopewell_store::{DeploymentRecord, ProjectRecord, Release, ReleasePreview, ReleaseTarget, StoreError};
use serde::{Deserialize, Serialize};

use crate::operation::{Allowed, Operation, Operator, refused};
use crate::sources::Deleted;

/// Lists the projects, with what each has live.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ListProjects {}

#[derive(Serialize, Deserialize)]
pub struct Projects {
    pub projects: Vec<ProjectRecord>,
}

impl Operation for ListProjects {
    const NAME: &str = "project/list";
    type Output = Projects;

    fn run(self, operator: &Operator<'_>) -> Result<Projects, StoreError> {
        Ok(Projects { projects: operator.store.list_projects(operator.actor)? })
    }
}

/// Deletes a project, with all its pages and deployments.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DeleteProject {
    pub project: Project,
}

impl Operation for DeleteProject {
    const NAME: &str = "project/delete";
    type Output = Deleted;

    fn run(self, operator: &Operator<'_>) -> Result<Deleted, StoreError> {
        let was_synced = operator.store.delete_project(operator.actor, &self.project)?;
        Ok(Deleted { project: self.project, deleted: true, was_synced })
    }
}

/// Finds the gaps between a project's languages.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CompareLanguages {
    pub project: Project,
}

#[derive(Serialize, Deserialize)]
pub struct LanguageGaps {
    pub parity: Vec<Parity>,
}

impl Operation for CompareLanguages {
    const NAME: &str = "parity";
    const IS_HEAVY: bool = true;
    type Output = LanguageGaps;

    fn allowed(&self) -> Allowed {
        Allowed::AdminsOf(self.project.clone())
    }

    fn run(self, operator: &Operator<'_>) -> Result<LanguageGaps, StoreError> {
        Ok(LanguageGaps { parity: operator.store.parity(operator.actor, &self.project)? })
    }
}

/// Lists deployments, oldest first.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ListDeployments {
    pub project: Option<Project>,
    pub version: Option<Version>,
}

#[derive(Serialize, Deserialize)]
pub struct Deployments {
    pub deployments: Vec<DeploymentRecord>,
}

impl Operation for ListDeployments {
    const NAME: &str = "deployment/list";
    type Output = Deployments;

    fn allowed(&self) -> Allowed {
        self.project.clone().map_or(Allowed::Admins, Allowed::AdminsOf)
    }

    fn run(self, operator: &Operator<'_>) -> Result<Deployments, StoreError> {
        let mut deployments = operator.store.list_deployments(operator.actor, self.project.as_ref())?;
        deployments.retain(|deployment| self.version.as_ref().is_none_or(|version| *version == deployment.version));
        Ok(Deployments { deployments })
    }
}

/// Makes a draft or a past deployment live.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Promote {
    pub id: String,
    pub project: Option<Project>,
    #[serde(default)]
    pub widen: bool,
    /// It is refused unless the version's live deployment has this id. `none` expects that it has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_live: Option<String>,
}

impl Operation for Promote {
    const NAME: &str = "deployment/promote";
    type Output = Release;

    fn allowed(&self) -> Allowed {
        self.project.clone().map_or(Allowed::Admins, Allowed::AdminsOf)
    }

    fn run(self, operator: &Operator<'_>) -> Result<Release, StoreError> {
        let target = ReleaseTarget::Named { id: &self.id, project: self.project.as_ref() };
        operator.store.release(operator.actor, target, self.expected_live.as_deref(), self.widen)
    }
}

/// Goes back to the deployment that the live one replaced.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RollBack {
    pub project: Project,
    pub version: Option<Version>,
    #[serde(default)]
    pub widen: bool,
    /// It is refused unless the version's live deployment has this id, so sending it twice goes back once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_live: Option<String>,
}

impl Operation for RollBack {
    const NAME: &str = "deployment/rollback";
    type Output = Release;

    fn allowed(&self) -> Allowed {
        Allowed::AdminsOf(self.project.clone())
    }

    fn run(self, operator: &Operator<'_>) -> Result<Release, StoreError> {
        let target = ReleaseTarget::Earlier { project: &self.project, version: self.version.as_ref() };
        operator.store.release(operator.actor, target, self.expected_live.as_deref(), self.widen)
    }
}

/// Says what promoting the deployment `id` would do, or without an id what rolling the project back would.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PreviewRelease {
    pub id: Option<String>,
    pub project: Option<Project>,
    pub version: Option<Version>,
    pub expected_live: Option<String>,
}

impl Operation for PreviewRelease {
    const NAME: &str = "deployment/preview";
    const IS_HEAVY: bool = true;
    type Output = ReleasePreview;

    fn allowed(&self) -> Allowed {
        self.project.clone().map_or(Allowed::Admins, Allowed::AdminsOf)
    }

    fn run(self, operator: &Operator<'_>) -> Result<ReleasePreview, StoreError> {
        let target = match (&self.id, &self.project, &self.version) {
            (Some(id), project, None) => ReleaseTarget::Named { id, project: project.as_ref() },
            (None, Some(project), version) => ReleaseTarget::Earlier { project, version: version.as_ref() },
            _ => {
                return Err(refused(
                    "that names neither one deployment to promote nor a project to roll back",
                    "give `id` without `version`, or `project` without `id`",
                ));
            }
        };
        operator.store.preview_release(operator.actor, target, self.expected_live.as_deref())
    }
}

/// Withdraws a version, or lets it be live again.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SetRetired<const RETIRED: bool> {
    pub project: Project,
    pub version: Version,
}

pub type Retire = SetRetired<true>;
pub type Reinstate = SetRetired<false>;

#[derive(Serialize, Deserialize)]
pub struct VersionState {
    pub project: Project,
    pub version: Version,
    pub retired: bool,
}

impl<const RETIRED: bool> Operation for SetRetired<RETIRED> {
    const NAME: &str = if RETIRED { "version/retire" } else { "version/reinstate" };
    type Output = VersionState;

    fn allowed(&self) -> Allowed {
        Allowed::AdminsOf(self.project.clone())
    }

    fn run(self, operator: &Operator<'_>) -> Result<VersionState, StoreError> {
        operator.store.set_retired(operator.actor, &self.project, &self.version, RETIRED)?;
        Ok(VersionState { project: self.project, version: self.version, retired: RETIRED })
    }
}
