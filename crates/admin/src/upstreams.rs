//! Operations on guarded servers.

use scopewell_guard::Survey;
use scopewell_scope::{Permission, Project, Purpose};
use serde::{Deserialize, Serialize};

use crate::operation::Operation;
use crate::rejection::Rejection;
use crate::request::AdminRequest;

/// Asks each of the tenant's servers what it offers now.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ListUpstreams {}

#[derive(Serialize, Deserialize)]
pub struct Surveys {
    pub upstreams: Vec<Survey>,
}

impl Operation for ListUpstreams {
    const NAME: &str = "upstream/list";
    type Output = Surveys;

    async fn perform(self, request: &mut AdminRequest) -> Result<Surveys, Rejection> {
        request.authorize(Self::NAME, Purpose::Manage, |grant| grant.may(Permission::Manage)).await?;
        Ok(Surveys { upstreams: request.backends.upstreams.survey(&request.admitted).await })
    }
}

/// Approves one change that [`ListUpstreams`] showed. Its result repeats it.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Approve {
    upstream: Project,
    target: String,
    digest: String,
}

impl Operation for Approve {
    const NAME: &str = "upstream/approve";
    type Output = Self;

    async fn perform(self, request: &mut AdminRequest) -> Result<Self, Rejection> {
        let actor = request.authorize(Self::NAME, Purpose::Manage, |grant| grant.may(Permission::Manage)).await?;
        request
            .backends
            .upstreams
            .approve(&request.admitted, &actor, &self.upstream, &self.target, &self.digest)
            .await?;
        Ok(self)
    }
}
