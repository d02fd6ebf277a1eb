//! The admin API: `POST /api/v1/{operation}`, with JSON in and out.

use axum::extract::Request;
use axum::http::{Method, header};
use axum::response::{IntoResponse, Response};
use scopewell_scope::Tenant;
use scopewell_store::Outcome;
use serde_json::{Value, json};

use super::body::{JSON, read_body};
use super::routes::{Shared, respond};
use crate::Outgoing;
use crate::admin::{API, Desk, MAX_UPLOAD_BYTES, Operation, Rejection};
use crate::mcp::{Failure, MAX_MESSAGE_BYTES};

const DESCRIPTION: &str = include_str!("../../openapi.json");

pub(super) async fn answer(shared: &Shared, request: Request, tenant: Option<Tenant>, name: &str) -> Response {
    if name == "openapi.json" && request.method() == Method::GET {
        return ([(header::CONTENT_TYPE, JSON)], DESCRIPTION).into_response();
    }
    let mut unread = Some(request);
    let (status, body, mut header) = match operate(shared, &mut unread, tenant, name).await {
        Ok(result) => (200, result, None),
        Err(Rejection { status, problem, header }) => (status, json!({"error": problem}), header),
    };
    if let Some(request) = unread {
        let _ = read_body(request, JSON, 0, shared.body_time).await;
    }
    if let Some(("www-authenticate", challenge)) = &mut header {
        challenge.insert_str(0, "Bearer ");
    }
    respond(Outgoing { status, body: Some(body.to_string()), header, ..Outgoing::default() }, shared)
}

/// The body is read only for a caller who may send it.
async fn operate(
    shared: &Shared,
    unread: &mut Option<Request>,
    tenant: Option<Tenant>,
    name: &str,
) -> Result<Value, Rejection> {
    let caller = unread.as_ref().ok_or(Failure::NoCredential).and_then(|request| shared.caller_of(request, tenant));
    let caller = caller.and_then(|caller| {
        if matches!(caller, crate::Caller::Anonymous { .. }) { Err(Failure::NoCredential) } else { Ok(caller) }
    });
    let (admitted, room) = shared.node.enter(caller, "admin").await?;
    let (mut desk, mut room) = (Desk::new(admitted, API), Some(room));
    let (upload_turn, most) = if name == "publish" {
        desk.may_upload().await?;
        // Uploads have a line of their own, so that they cannot keep a revocation out.
        room.take();
        (Some(desk.admitted.take_tenants_turn().await?), MAX_UPLOAD_BYTES)
    } else {
        (None, MAX_MESSAGE_BYTES)
    };
    let body = match unread.take_if(|request| request.method() == Method::POST && Operation::NAMES.contains(&name)) {
        Some(request) => read_body(request, JSON, most, shared.body_time).await,
        None => Err(Failure::NoSuchOperation),
    };
    let _turn = if upload_turn.is_some() { Some(desk.admitted.take_nodes_turn().await?) } else { None };
    let operation = body.and_then(|body| {
        let read = tokio::task::block_in_place(|| Operation::read(name, &body.bytes));
        read.map_err(|cause| Failure::Explained(Outcome::Invalid, format!("The arguments are wrong: {cause}.")))
    });
    match operation {
        Ok(operation) => desk.operate(operation).await,
        Err(failure) => Err(desk.refuse(failure).await.into()),
    }
}
