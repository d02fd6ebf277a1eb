//! Operations on what is published.

use scopewell_page::Parity;
use scopewell_scope::{Project, Version};
use scopewell_store::{DeploymentRecord, ProjectRecord, Release, StoreError};
use serde::{Deserialize, Serialize};

use crate::operation::{Allowed, Operation, Operator};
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
}

impl Operation for Promote {
    const NAME: &str = "deployment/promote";
    type Output = Release;

    fn allowed(&self) -> Allowed {
        self.project.clone().map_or(Allowed::Admins, Allowed::AdminsOf)
    }

    fn run(self, operator: &Operator<'_>) -> Result<Release, StoreError> {
        operator.store.promote(operator.actor, &self.id, self.project.as_ref(), self.widen)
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
}

impl Operation for RollBack {
    const NAME: &str = "deployment/rollback";
    type Output = Release;

    fn allowed(&self) -> Allowed {
        Allowed::AdminsOf(self.project.clone())
    }

    fn run(self, operator: &Operator<'_>) -> Result<Release, StoreError> {
        operator.store.roll_back(operator.actor, &self.project, self.version.as_ref(), self.widen)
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
