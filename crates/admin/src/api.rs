//! Operations by their names, with JSON in and out.

use std::sync::Arc;

use scopewell_gate::{Caller, Failure, Gate, Record};
use scopewell_mcp::MAX_MESSAGE_BYTES;
use scopewell_scope::{Permission, Purpose};
use scopewell_store::Event;
use tokio::task::block_in_place;

use crate::operation::Operation;
use crate::publish::Upload;
use crate::rejection::Rejection;
use crate::remote::MAX_UPLOAD_BYTES;
use crate::request::{AdminRequest, Backends, Channel};
use crate::{
    admins, arguments, audit, connections, gaps, invitations, keys, limits, releases, sources, upstreams, users, view,
};

/// The admin API, in OpenAPI.
pub const DESCRIPTION: &str = include_str!("../openapi.json");

macro_rules! operations {
    ($($operation:ty),+) => {
        /// Every operation's.
        pub const NAMES: &[&str] = &[$(<$operation>::NAME),+];

        /// Performs the operation of this name, with `arguments` and its result as JSON.
        pub async fn perform_named(request: &mut AdminRequest, name: &str, arguments: &[u8]) -> Result<String, Rejection> {
            match name {
                $(<$operation>::NAME => Box::pin(perform_json::<$operation>(request, arguments)).await,)+
                _ => Err(request.admitted.refuse(Failure::NoSuchOperation).await.into()),
            }
        }
    };
}

operations! {
    Upload, releases::ListProjects, releases::CompareLanguages, releases::ListDeployments, releases::Promote,
    releases::RollBack, releases::Retire, releases::Reinstate, gaps::ListGaps, gaps::SetGaps, gaps::DeleteGaps,
    releases::DeleteProject, sources::ListSources, sources::ListSharedVersions, sources::RequestSync, sources::DeleteSource,
    keys::CreateKey, keys::KeyQuery, keys::RotateKey, keys::RevokeKey, keys::RevokeToken,
    invitations::Invite, connections::ConnectionQuery, connections::Disconnect,
    users::AddUser, users::SetUser, users::DisableUser, users::EnableUser, users::SignOutUser, users::UserQuery,
    admins::ListAdmins, limits::ListNames, users::ShowLockdown,
    users::Lockdown, view::Search, view::Explain, audit::AuditQuery, audit::CountActivity, audit::VerifyLog,
    releases::PreviewRelease, audit::ShowTimeline,
    upstreams::ListUpstreams, upstreams::Approve
}

/// A request to the admin API. Its body is read, up to the given size, only for a caller who may send it.
pub async fn answer_api<Body: AsRef<[u8]>, Reading: Future<Output = Result<Body, Failure>>>(
    gate: &Arc<Gate>,
    backends: Backends,
    caller: Result<Caller, Failure>,
    name: &str,
    read_body: impl FnOnce(usize) -> Reading,
) -> Result<String, Rejection> {
    let caller = if matches!(caller, Ok(Caller::Anonymous { .. })) { Err(Failure::NoCredential) } else { caller };
    let (admitted, in_flight) = gate.admit(caller, Event::begin(gate.home.clone(), "admin")).await?;
    let mut request = AdminRequest::new(admitted, backends, Channel::Api);
    let mut _turns = None;
    let body = if name == Upload::NAME {
        let event = request.event(name);
        let admitted = &mut request.admitted;
        admitted
            .decide(Purpose::Serve, event, Record::IfRefused, |decision| decision.require(Permission::Upload))
            .await?;
        // Uploads have a queue of their own, so that they cannot keep a revocation out.
        drop(in_flight);
        let place = admitted.queue_heavy_work().await?;
        let body = read_body(MAX_UPLOAD_BYTES).await;
        _turns = Some((place, admitted.begin_heavy_work().await?));
        body
    } else if NAMES.contains(&name) {
        read_body(MAX_MESSAGE_BYTES).await
    } else {
        Err(Failure::NoSuchOperation)
    };
    match body {
        Ok(body) => perform_named(&mut request, name, body.as_ref()).await,
        Err(failure) => Err(request.admitted.refuse(failure).await.into()),
    }
}

async fn perform_json<O: Operation>(request: &mut AdminRequest, json: &[u8]) -> Result<String, Rejection> {
    match block_in_place(|| arguments::read::<O>(json)) {
        Ok(operation) => Ok(serde_json::to_string(&operation.perform(request).await?).map_err(Failure::internal)?),
        Err((failure, field)) => Err(Rejection { field, ..request.admitted.refuse(failure).await.into() }),
    }
}
