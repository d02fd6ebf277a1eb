//! The responses of the MCP endpoints and the admin API.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::response::Response;
use scopewell_admin::Rejection;
use scopewell_gate::{Advice, Messages};
use scopewell_mcp::framing;
use tokio::sync::watch;

use crate::body::JSON;

/// Proxies drop a connection that is silent for long.
const KEEP_ALIVE_PERIOD: Duration = Duration::from_secs(25);

pub(super) fn respond(status: u16, json: Option<String>, header: Option<(HeaderName, String)>) -> Response {
    let mut response = Response::default();
    if let Some(json) = json {
        response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(JSON));
        *response.body_mut() = json.into();
    }
    *response.status_mut() = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    let headers = response.headers_mut();
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("private, no-store"));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    if let Some((name, value)) = header
        && let Ok(value) = HeaderValue::try_from(value)
    {
        headers.insert(name, value);
    }
    response
}

/// A challenge names `scheme`, and ends in `further` parameters.
pub(super) fn header_for(advice: Advice, scheme: &str, further: &str) -> (HeaderName, String) {
    match advice {
        Advice::Authenticate(None) => (header::WWW_AUTHENTICATE, format!(r#"{scheme} realm="scopewell"{further}"#)),
        Advice::Authenticate(Some(error)) => {
            (header::WWW_AUTHENTICATE, format!(r#"{scheme} realm="scopewell", error="{error}"{further}"#))
        }
        Advice::RetryAfterSeconds(seconds) => (header::RETRY_AFTER, seconds.to_string()),
        Advice::UsePost => (header::ALLOW, "POST".to_owned()),
    }
}

/// A stream that loses its access just ends. One that the server gives up says so first.
pub(super) fn events(stream: Messages, stopping: watch::Receiver<()>) -> Response {
    let next = |state: Option<(Messages, watch::Receiver<()>)>| async move {
        let (mut stream, mut stopping) = state?;
        let is_subscription = !stream.ends_in_reply;
        let text = tokio::select! {
            message = stream.next() => framing::event(&message?),
            () = tokio::time::sleep(KEEP_ALIVE_PERIOD) => ":\n\n".to_owned(),
            _ = stopping.changed(), if is_subscription => {
                return Some((Ok::<_, Infallible>(framing::event(&stream.farewell?)), None));
            }
        };
        Some((Ok(text), Some((stream, stopping))))
    };
    let mut response = respond(200, None, Some((HeaderName::from_static("x-accel-buffering"), "no".to_owned())));
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("text/event-stream"));
    *response.body_mut() = Body::from_stream(futures_util::stream::unfold(Some((stream, stopping)), next));
    response
}

/// As the admin API gives a refusal.
pub(super) fn rejected(Rejection { status, problem, advice, .. }: Rejection) -> Response {
    let advice = advice.map(|advice| header_for(advice, "Bearer", ""));
    respond(status, Some(serde_json::json!({"error": problem}).to_string()), advice)
}
