//! `POST /hooks/{project}/{source}`, with which a git host says that a source has changed.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::response::Response;
use jiff::Timestamp;
use scopewell_admin::{Rejection, Signature};
use scopewell_gate::{Attempt, Failure};
use scopewell_store::{Event, SyncKey};
use serde_json::json;

use super::response;
use crate::body::read_parts;
use crate::frontend::{Frontend, split_tenant, values};

const METHOD: &str = "source/webhook";
/// GitHub and GitLab send no more.
const MAX_BODY_BYTES: usize = 25 << 20;

pub(super) async fn called(State(frontend): State<Arc<Frontend>>, request: Request) -> Response {
    let gate = &frontend.node.gate;
    match accept(&frontend, request).await {
        Ok(()) => response::respond(202, Some(json!({"accepted": true}).to_string()), None),
        Err(failure) => {
            response::rejected(Rejection::from(gate.refuse(failure, Event::begin(gate.home.clone(), METHOD)).await))
        }
    }
}

/// A source that does not exist, one with no webhook and a wrong signature all look the same.
async fn accept(frontend: &Frontend, mut request: Request) -> Result<(), Failure> {
    let gate = &frontend.node.gate;
    gate.admit_attempt(Attempt::Webhook, frontend.address_of(&request)?)?;
    let source = key_in(frontend, request.uri().path()).and_then(|key| frontend.node.syncing.find(&key));
    let secret = source.and_then(|source| source.config.webhook_secret().map_err(Failure::internal).ok()?);
    let headers = request.headers();
    let mut signature =
        secret.and_then(|secret| Signature::claimed(&secret, |name| values(headers, name).pop(), Timestamp::now()));
    let add = |part: &[u8]| {
        signature.iter_mut().for_each(|signature| signature.add(part));
        Ok(())
    };
    read_parts(&mut request, MAX_BODY_BYTES, frontend.body_time(), add).await?;
    let source = source.filter(|_| signature.is_some_and(|signature| signature.is_true()));
    let key = source.ok_or(Failure::BadSignature)?.key.clone();
    let event = Event {
        user: Some(format!("source:{}", key.source)),
        client: Some("webhook".to_owned()),
        project: Some(key.project.to_string()),
        target: Some(key.source.to_string()),
        ..Event::begin(key.tenant.clone(), METHOD)
    };
    gate.write_down(move |store| store.note_push(&key, event)).await
}

fn key_in(frontend: &Frontend, path: &str) -> Option<SyncKey> {
    let (tenant, rest) = split_tenant(path).ok()?;
    let (project, source) = rest.strip_prefix("/hooks/")?.split_once('/')?;
    let tenant = tenant.unwrap_or_else(|| frontend.node.gate.home.clone());
    Some(SyncKey { tenant, project: project.parse().ok()?, source: source.parse().ok()? })
}
