//! Every way in which a request can fail, and the one place where each becomes a wire error and a log entry.

use std::fmt::Display;
use std::time::Duration;

use scopewell_store::{Event, Outcome};
use serde_json::{Value, json};

use super::revision::{Era, REVISIONS};
use crate::log::report;

/// The one text for a URI that is malformed, missing or not the reader's.
pub(crate) const NO_SUCH_PAGE: &str = "No page has this URI. Use a URI exactly as search_pages or list_pages gave it: \
    docs://{project}/{version}/{language}/{path}, with no file extension, query or fragment.";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Failure {
    ForeignHost,
    ForeignOrigin,
    NoSuchRoute,
    NoCredential,
    /// The reason is for the log alone.
    BadCredential(&'static str),
    BadProof(&'static str),
    InsufficientScope,
    ProviderUnavailable,
    LockedDown,
    NoSuchSession,
    TooMany(&'static str),
    TooSlow,
    Overloaded,
    TenantOverloaded,
    /// The role or the key's limits do not allow an operation.
    Forbidden,
    NoSuchOperation,
    RateLimited(Duration),
    Unavailable,
    Internal,
    NotPost,
    NotJsonMedia,
    TooLarge(usize),
    BodyIncomplete,
    NotJson(String),
    NotJsonRpc(&'static str),
    HeaderMismatch(&'static str),
    MissingMeta(&'static str),
    UnsupportedRevision(String),
    UnknownMethod,
    InvalidParams(&'static str),
    /// The outcome is for the log alone, here and below.
    UnknownTool(Outcome),
    NoSuchPage(Outcome),
    UnknownPrompt(Outcome),
    Explained(Outcome, String),
    /// With the URI as it was asked for.
    NoSuchResource(Outcome, String),
    /// By a guarded server's policy: a word for the log, and a text for the client.
    Refused(Outcome, &'static str, String),
    /// A guarded server gave no answer: a word for the log, and a cause for the client.
    Upstream(&'static str, String),
    /// A guarded server's own error.
    Relayed(Value),
    Cancelled,
}

pub(crate) struct WireError {
    pub(crate) status: u16,
    pub(crate) error: Value,
    pub(crate) header: Option<(&'static str, String)>,
}

impl Failure {
    /// The cause goes to the operator, never to the client.
    pub(crate) fn internal(cause: impl Display) -> Self {
        report(format_args!("error: {cause}"));
        Self::Internal
    }

    pub(crate) fn record_in(&self, event: &mut Event) {
        let (outcome, detail) = match self {
            Self::ForeignHost => (Outcome::Denied, "host"),
            Self::ForeignOrigin => (Outcome::Denied, "origin"),
            Self::NoSuchRoute => (Outcome::NotFound, "route"),
            Self::NoCredential => (Outcome::Denied, "no credential"),
            Self::BadCredential(reason) | Self::BadProof(reason) => (Outcome::Denied, *reason),
            Self::InsufficientScope => (Outcome::Denied, "OAuth scope"),
            Self::ProviderUnavailable => (Outcome::Error, "issuer"),
            Self::LockedDown => (Outcome::Denied, "lockdown"),
            Self::NoSuchSession => (Outcome::NotFound, "session"),
            Self::TooMany(_) => (Outcome::Limited, "too many"),
            Self::TooSlow => (Outcome::Limited, "time"),
            Self::Overloaded | Self::TenantOverloaded => (Outcome::Limited, "load"),
            Self::Forbidden => (Outcome::Denied, "role"),
            Self::NoSuchOperation => (Outcome::NotFound, "operation"),
            Self::UnknownPrompt(outcome) => (*outcome, "prompt"),
            Self::Explained(outcome, _) => (*outcome, "arguments"),
            Self::RateLimited(_) => (Outcome::Limited, "rate"),
            Self::Unavailable => (Outcome::Error, "ledger"),
            Self::Internal => (Outcome::Error, "storage"),
            Self::NotPost => (Outcome::Invalid, "HTTP method"),
            Self::NotJsonMedia | Self::HeaderMismatch(_) => (Outcome::Invalid, "header"),
            Self::TooLarge(_) => (Outcome::Invalid, "size"),
            Self::BodyIncomplete | Self::NotJson(_) | Self::NotJsonRpc(_) => (Outcome::Invalid, "malformed"),
            Self::MissingMeta(_) | Self::UnsupportedRevision(_) => (Outcome::Invalid, "revision"),
            Self::UnknownMethod => (Outcome::Invalid, "method"),
            Self::InvalidParams(_) => (Outcome::Invalid, "parameters"),
            Self::UnknownTool(outcome) => (*outcome, "tool"),
            Self::NoSuchPage(outcome) => (*outcome, "page"),
            Self::NoSuchResource(outcome, _) => (*outcome, "resource"),
            Self::Refused(outcome, detail, _) => (*outcome, *detail),
            Self::Upstream(detail, _) => (Outcome::Error, *detail),
            Self::Relayed(_) => (Outcome::Error, "upstream error"),
            Self::Cancelled => (Outcome::Error, "cancelled"),
        };
        (event.outcome, event.detail) = (outcome, Some(detail.to_owned()));
        event.results.clear();
    }

    /// Where MCP defines no code, the code is the HTTP status, which lies outside JSON-RPC's reserved range.
    pub(crate) fn to_wire(&self, era: Era) -> WireError {
        let is_modern = era == Era::Modern;
        let (status, code, message): (u16, i32, &dyn Display) = match self {
            Self::ForeignHost => {
                (403, 403, &"This server does not answer to that Host. Its operator sets the name with --public-url.")
            }
            Self::ForeignOrigin => {
                (403, 403, &"Requests from another site's pages are refused. Connect without an Origin header.")
            }
            Self::NoSuchRoute => (
                404,
                404,
                &"Nothing is here. MCP is at /mcp, /t/{tenant}/mcp and, for a guarded server that you may use, /mcp/{name}.",
            ),
            Self::NoCredential => {
                (401, 401, &"A key or an access token is needed. Send it as `Authorization: Bearer KEY`.")
            }
            Self::BadCredential(_) => (
                401,
                401,
                &"The key or token is unknown, expired or revoked, or was not sent in the Authorization header. Sign in again, or ask the operator for a new key.",
            ),
            Self::BadProof(_) => {
                (401, 401, &"The DPoP proof is wrong, old or already used. Make a new one for each request.")
            }
            Self::InsufficientScope => (
                403,
                403,
                &"The token lacks the scope that the WWW-Authenticate header names. Sign in again and ask for it.",
            ),
            Self::ProviderUnavailable => {
                (503, 503, &"The identity provider cannot be reached, so the token cannot be checked. Retry shortly.")
            }
            Self::LockedDown => (403, 403, &"The operator has stopped all access for now."),
            Self::NoSuchSession => (404, 404, &"That session has ended. Send `initialize` again, without its id."),
            Self::TooMany(what) => (429, 429, &format!("Too many {what}.")),
            Self::TooSlow => (503, 503, &"The request took too long. Retry shortly."),
            Self::Overloaded => (503, 503, &"The server has too much to do. Retry shortly."),
            Self::TenantOverloaded => (429, 429, &"Too many of this tenant's requests are in flight. Retry shortly."),
            Self::Forbidden => (403, 403, &"This credential's role or limits do not allow that."),
            Self::NoSuchOperation => (404, 404, &"There is no such operation, or it was not sent as a POST."),
            Self::UnknownPrompt(_) => {
                (200, -32602, &"Unknown prompt. prompts/list names the prompts that you may get.")
            }
            Self::Explained(_, text) | Self::Refused(_, _, text) => (200, -32602, text),
            Self::NoSuchResource(..) => (
                200,
                if is_modern { -32602 } else { -32002 },
                &"No such resource. The lists name the resources that you may read.",
            ),
            Self::Upstream(_, cause) => (
                200,
                -32603,
                &format!("The guarded server gave no answer: {cause}. A call that reached it may have had effect."),
            ),
            // The modern era gives a missing client capability a status of its own.
            Self::Relayed(error) if is_modern && error.get("code").is_some_and(|code| code == -32021) => (400, 0, &""),
            Self::Relayed(_) => (200, 0, &""),
            Self::Cancelled => (200, -32603, &"The request was cancelled."),
            Self::RateLimited(wait) => (429, 429, &format!("Too many requests. Retry in {} ms.", wait.as_millis() + 1)),
            Self::Unavailable => {
                (503, 503, &"The request could not be recorded, so it was not answered. Retry shortly.")
            }
            Self::Internal => {
                (500, -32603, &"The server could not read its storage. Retry, and tell its operator if this lasts.")
            }
            Self::NotPost => (405, -32600, &"Send each MCP message as a POST. GET and DELETE need an Mcp-Session-Id."),
            Self::NotJsonMedia => (415, -32600, &"Send the message with `Content-Type: application/json`."),
            Self::TooLarge(most) => (413, -32600, &format!("The message is too large. Send at most {most} bytes.")),
            Self::BodyIncomplete => (408, -32600, &"The body did not arrive whole and in time. Send it again."),
            Self::NotJson(cause) => {
                (400, -32700, &format!("The message is not JSON: {cause}. Send one JSON-RPC object in UTF-8."))
            }
            Self::NotJsonRpc(remedy) => (400, -32600, &format!("The message is not a JSON-RPC 2.0 request: {remedy}.")),
            Self::HeaderMismatch(name) => {
                (400, -32020, &format!("Send the {name} header once, with the same value as in the body."))
            }
            Self::MissingMeta(key) => (400, -32602, &format!("Revision 2026-07-28 needs `{key}` in params._meta.")),
            Self::UnsupportedRevision(_) => {
                (400, -32022, &format!("Unsupported protocol version. Use one of {}.", REVISIONS.join(", ")))
            }
            Self::UnknownMethod => (
                if is_modern { 404 } else { 200 },
                -32601,
                &"Method not found. This server has tools, resources and prompts.",
            ),
            Self::InvalidParams(remedy) => (200, -32602, &format!("Invalid params: {remedy}.")),
            Self::UnknownTool(_) => (200, -32602, &"Unknown tool. tools/list names the tools that you may call."),
            Self::NoSuchPage(_) => (200, if is_modern { -32602 } else { -32002 }, &NO_SUCH_PAGE),
        };
        let message = message.to_string();
        let error = match self {
            Self::UnsupportedRevision(requested) => {
                json!({"code": code, "message": message, "data": {"supported": REVISIONS, "requested": requested}})
            }
            Self::RateLimited(wait) => {
                json!({"code": code, "message": message, "data": {"retryAfterMs": wait.as_millis() as u64 + 1}})
            }
            Self::NoSuchResource(_, uri) => json!({"code": code, "message": message, "data": {"uri": uri}}),
            Self::Relayed(error) => error.clone(),
            _ => json!({"code": code, "message": message}),
        };
        // The transport adds the scheme, and where to sign in.
        let challenge = |error: &str| Some(("www-authenticate", format!(r#"realm="scopewell", error="{error}""#)));
        let header = match self {
            Self::NoCredential => Some(("www-authenticate", r#"realm="scopewell""#.to_owned())),
            Self::BadCredential(_) => challenge("invalid_token"),
            Self::BadProof(_) => challenge("invalid_dpop_proof"),
            Self::InsufficientScope => challenge("insufficient_scope"),
            Self::RateLimited(wait) => Some(("retry-after", (wait.as_secs() + 1).to_string())),
            Self::Unavailable
            | Self::ProviderUnavailable
            | Self::TooSlow
            | Self::Overloaded
            | Self::TenantOverloaded => Some(("retry-after", "1".to_owned())),
            Self::NotPost => Some(("allow", "POST".to_owned())),
            _ => None,
        };
        WireError { status, error, header }
    }
}
