//! The deployment that a promotion or a rollback would make live.

use scopewell_scope::{DeploymentState, Project, Tenant, Version};

use super::{DeploymentRecord, find, read};
use crate::database::{Connection, params};
use crate::{Actor, Event, StoreError};

/// Stands for the id of the live deployment, in a version that has none.
pub const NONE_LIVE: &str = "none";

/// How a deployment is chosen to go live.
#[derive(Clone, Copy)]
pub enum ReleaseTarget<'a> {
    /// A draft or a past deployment, which must be the project's if one is given.
    Named { id: &'a str, project: Option<&'a Project> },
    /// The one that the live one replaced. A project with one version needs none named.
    Earlier { project: &'a Project, version: Option<&'a Version> },
}

impl ReleaseTarget<'_> {
    pub(super) fn event(self, actor: &Actor) -> Event {
        match self {
            Self::Named { .. } => actor.event("deployment/promote", None),
            Self::Earlier { project, .. } => {
                Event { project: Some(project.to_string()), ..actor.event("deployment/rollback", None) }
            }
        }
    }

    /// Refuses unless its version's live deployment is `expected_live`, where that is given.
    pub(super) fn choose(
        self,
        sql: &Connection,
        tenant: &Tenant,
        expected_live: Option<&str>,
    ) -> Result<DeploymentRecord, StoreError> {
        match self {
            Self::Named { id, project } => {
                let target = find(sql, tenant, id)?
                    .filter(|target| project.is_none_or(|project| *project == target.project))
                    .ok_or(StoreError::NoSuchDeployment)?;
                let live = live_in(sql, tenant, &target.project, Some(&target.version))?;
                check_live(&target, live.first(), expected_live)?;
                Ok(target)
            }
            Self::Earlier { project, version } => {
                let all_live = live_in(sql, tenant, project, version)?;
                let live = match all_live.as_slice() {
                    [] => return Err(StoreError::NoSuchVersion),
                    [live] => live,
                    _ => {
                        return Err(StoreError::Refused {
                            cause: format!("{project} has several versions"),
                            help: "name one with --version",
                        });
                    }
                };
                check_live(live, Some(live), expected_live)?;
                let earlier = find(sql, tenant, live.rolls_back_to.as_deref().unwrap_or_default())?;
                earlier.ok_or_else(|| StoreError::Refused {
                    cause: "no earlier deployment is kept".to_owned(),
                    help: "`scopewell deployment list` shows those that can be promoted",
                })
            }
        }
    }
}

/// Of one version, or of all.
pub(super) fn live_in(
    sql: &Connection,
    tenant: &Tenant,
    project: &Project,
    version: Option<&Version>,
) -> Result<Vec<DeploymentRecord>, StoreError> {
    let statement = "SELECT * FROM deployments
        WHERE tenant = ?1 AND project = ?2 AND (version = ?3 OR ?3 IS NULL) AND state = 'live'";
    sql.all(statement, params![tenant.as_str(), project.as_str(), version.map(Version::as_str)], |row| read(sql, row))
}

pub(super) fn check_not_retired(target: &DeploymentRecord) -> Result<(), StoreError> {
    if target.state == DeploymentState::Retired {
        return Err(StoreError::Refused {
            cause: format!("the version {} is retired", target.version),
            help: "`scopewell version reinstate` lets it be live again",
        });
    }
    Ok(())
}

/// `live` is that of the version which `sibling` is of.
fn check_live(
    sibling: &DeploymentRecord,
    live: Option<&DeploymentRecord>,
    expected: Option<&str>,
) -> Result<(), StoreError> {
    let id = live.map(|live| live.id.as_str());
    if expected.is_none_or(|expected| expected == id.unwrap_or(NONE_LIVE)) {
        return Ok(());
    }
    let DeploymentRecord { project, version, .. } = sibling;
    let now = id.unwrap_or("nothing");
    Err(StoreError::Outdated(format!(
        "the version {version} of {project} has changed since you looked: {now} is live now"
    )))
}
