//! Operations on the questions that had no good match.

use scopewell_scope::Project;
use scopewell_store::{GapFilter, GapReport, GapSettings, StoreError};
use serde::{Deserialize, Serialize};

use crate::operation::{Allowed, Operation, Operator, refused};

/// Lists them by project and language, most asked first.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
pub struct ListGaps(pub GapFilter);

impl Operation for ListGaps {
    const NAME: &str = "gaps/list";
    const IS_HEAVY: bool = true;
    type Output = GapReport;

    fn allowed(&self) -> Allowed {
        self.0.project.clone().map_or(Allowed::Admins, Allowed::AdminsOf)
    }

    fn run(self, operator: &Operator<'_>) -> Result<GapReport, StoreError> {
        operator.check_tenant()?;
        operator.store.list_gaps(operator.actor, &self.0)
    }
}

/// Starts or stops keeping them, or changes for how long.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SetGaps {
    /// Each that is left out stays as it is.
    pub on: Option<bool>,
    pub retention_days: Option<u32>,
}

impl Operation for SetGaps {
    const NAME: &str = "gaps/set";
    type Output = GapSettings;

    fn run(self, operator: &Operator<'_>) -> Result<GapSettings, StoreError> {
        if self.on.is_none() && self.retention_days.is_none() {
            return Err(refused("that changes nothing", "give `on`, `retention_days` or both"));
        }
        operator.check_tenant()?;
        operator.store.set_gaps(operator.actor, self.on, self.retention_days)
    }
}

/// Deletes those that were kept.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DeleteGaps {
    pub project: Option<Project>,
    /// A part of the question.
    pub matching: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct DeletedGaps {
    /// How many different questions.
    pub deleted: u32,
}

impl Operation for DeleteGaps {
    const NAME: &str = "gaps/delete";
    type Output = DeletedGaps;

    fn run(self, operator: &Operator<'_>) -> Result<DeletedGaps, StoreError> {
        operator.check_tenant()?;
        let deleted = operator.store.delete_gaps(operator.actor, self.project.as_ref(), self.matching.as_deref())?;
        Ok(DeletedGaps { deleted })
    }
}
