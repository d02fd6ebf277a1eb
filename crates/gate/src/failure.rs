//! Every way in which a request can fail, and the one place where each becomes a wire error and a log entry.

use std::fmt::Display;
use std::time::Duration;

use scopewell_identity::TokenError;
use scopewell_mcp::{Era, ErrorObject, ProtocolError, Query};
use scopewell_scope::NoGrant;
use scopewell_store::{Event, Outcome};
use serde_json::json;

/// The one text for a URI that is malformed, missing or not the reader's.
pub const NO_SUCH_PAGE: &str = "No page has this URI. Use a URI exactly as search_pages or list_pages gave it: \
    docs://{project}/{version}/{language}/{path}, with no file extension or query.";

/// Why a request gets no result. Its text is what the client is told; a reason or an outcome is for the log alone.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error("This server does not answer to that Host. Its operator sets the name with --public-url.")]
    ForeignHost,
    #[error(
        "Requests from another site's pages are refused. Connect without an Origin header, or ask the operator to \
         name that site in `allowed_origins`."
    )]
    ForeignOrigin,
    #[error(
        "Nothing is here. MCP is at /mcp, /t/{{tenant}}/mcp, /all/mcp and, for a guarded server that you may use, /mcp/{{name}}."
    )]
    NoSuchRoute,
    #[error("This server's built-in sign-in is off.")]
    SignInOff,
    #[error("A key or an access token is needed. Send it as `Authorization: Bearer KEY`.")]
    NoCredential,
    #[error(
        "The key or token is unknown, expired or revoked, is for another endpoint, or was not sent in the \
         Authorization header. Sign in again, or ask the operator for a new key."
    )]
    BadCredential(&'static str),
    #[error("The DPoP proof is wrong, old or already used. Make a new one for each request.")]
    BadProof(&'static str),
    #[error("No source here has a webhook with that signature. Check the webhook's address and its secret.")]
    BadSignature,
    #[error("The token lacks the scope that the WWW-Authenticate header names. Sign in again and ask for it.")]
    InsufficientScope,
    #[error(
        "The identity provider left your groups out of the token, as it does when there are too many, so your access \
         is not known. The operator can have it send only this application's groups, or set yours with `scopewell user set`."
    )]
    GroupsOmitted,
    #[error("The identity provider cannot be reached, so the token cannot be checked. Retry shortly.")]
    ProviderUnavailable,
    #[error("The operator has stopped all access for now.")]
    LockedDown,
    #[error("That session has ended. Send `initialize` again, without its id.")]
    NoSuchSession,
    #[error("Too many {0}.")]
    TooMany(&'static str),
    #[error("The request took too long. Retry shortly.")]
    TooSlow,
    #[error("The server has too much to do. Retry shortly.")]
    Overloaded,
    #[error("Too many of this tenant's requests are in flight. Retry shortly.")]
    TenantOverloaded,
    #[error("This credential's role or limits do not allow that.")]
    Forbidden,
    #[error("There is no such operation, or it was not sent as a POST.")]
    NoSuchOperation,
    #[error("Too many requests. Retry in {} ms.", .0.as_millis() + 1)]
    RateLimited(Duration),
    #[error("The request could not be recorded, so it was not answered. Retry shortly.")]
    Unavailable,
    #[error("The server could not read its storage. Retry, and tell its operator if this lasts.")]
    Internal,
    #[error("Send the message with `Content-Type: application/json`.")]
    NotJsonMedia,
    #[error("The message is too large. Send at most {0} bytes.")]
    TooLarge(usize),
    #[error("The message has too many JSON values. Send at most {0}.")]
    TooManyValues(usize),
    #[error("The body did not arrive whole and in time. Send it again.")]
    BodyIncomplete,
    #[error(transparent)]
    Protocol(#[from] ProtocolError),
    #[error("Unknown tool. tools/list names the tools that you may call.")]
    UnknownTool(Outcome),
    #[error("Unknown prompt. prompts/list names the prompts that you may get.")]
    UnknownPrompt(Outcome),
    #[error("{NO_SUCH_PAGE}")]
    NoSuchPage(Outcome),
    /// With the URI as it was asked for.
    #[error("No such resource. The lists name the resources that you may read.")]
    NoSuchResource(Outcome, String),
    /// With a word for the log, and a text that the client can act on. A tool's call gets it as an error result.
    #[error("{2}")]
    Refused(Outcome, &'static str, String),
    /// With a word for the log, and a cause for the client.
    #[error("The guarded server gave no answer: {1}. A call that reached it may have had effect.")]
    Upstream(&'static str, String),
    /// Another server's own error.
    #[error("{}", .0.message)]
    Relayed(ErrorObject),
    #[error("The request was cancelled.")]
    Cancelled,
}

/// What a refusal's HTTP headers tell the client to do next.
#[derive(Clone, Copy, Debug)]
pub enum Advice {
    /// With OAuth's name for what was wrong with the last credential.
    Authenticate(Option<&'static str>),
    RetryAfterSeconds(u64),
    UsePost,
}

impl Failure {
    /// What a server says when it does not have what `query` asks for.
    pub fn missing(query: &Query, outcome: Outcome) -> Self {
        match query {
            Query::CallTool(_) => Self::UnknownTool(outcome),
            Query::GetPrompt(_) => Self::UnknownPrompt(outcome),
            Query::Read(uri) => Self::NoSuchResource(outcome, uri.clone()),
            Query::List { .. } | Query::Complete(_) => Self::NoSuchResource(outcome, String::new()),
        }
    }

    /// The cause goes to the operator, never to the client.
    pub fn internal(cause: impl Display) -> Self {
        tracing::error!("{cause}");
        Self::Internal
    }

    /// Arguments that are wrong in a way that `text` explains.
    pub fn invalid(text: impl Into<String>) -> Self {
        Self::Refused(Outcome::Invalid, "arguments", text.into())
    }

    /// Parameters that are wrong in a way that `remedy` mends.
    pub const fn invalid_params(remedy: &'static str) -> Self {
        Self::Protocol(ProtocolError::InvalidParams(remedy))
    }

    /// Whether it says that a resource is missing or not the caller's.
    pub fn is_miss(&self) -> bool {
        matches!(self, Self::NoSuchPage(_) | Self::NoSuchResource(..))
    }

    /// Makes `event` say that the request ended in this way, and gave nothing.
    pub fn record_in(&self, event: &mut Event) {
        let (outcome, detail) = self.for_the_log();
        event.outcome = outcome;
        event.detail = Some(detail.to_owned());
        event.results.clear();
    }

    pub(crate) fn for_the_log(&self) -> (Outcome, &'static str) {
        match self {
            Self::ForeignHost => (Outcome::Denied, "host"),
            Self::ForeignOrigin => (Outcome::Denied, "origin"),
            Self::NoSuchRoute | Self::SignInOff => (Outcome::NotFound, "route"),
            Self::NoCredential => (Outcome::Denied, "no credential"),
            Self::BadCredential(reason) | Self::BadProof(reason) => (Outcome::Denied, reason),
            Self::BadSignature => (Outcome::Denied, "signature"),
            Self::InsufficientScope => (Outcome::Denied, "OAuth scope"),
            Self::GroupsOmitted => (Outcome::Denied, NoGrant::GroupsOmitted.as_str()),
            Self::ProviderUnavailable => (Outcome::Error, "issuer"),
            Self::LockedDown => (Outcome::Denied, "lockdown"),
            Self::NoSuchSession => (Outcome::NotFound, "session"),
            Self::TooMany(_) => (Outcome::Limited, "too many"),
            Self::TooSlow => (Outcome::Limited, "time"),
            Self::Overloaded | Self::TenantOverloaded => (Outcome::Limited, "load"),
            Self::Forbidden => (Outcome::Denied, "role"),
            Self::NoSuchOperation => (Outcome::NotFound, "operation"),
            Self::RateLimited(_) => (Outcome::Limited, "rate"),
            Self::Unavailable => (Outcome::Error, "ledger"),
            Self::Internal => (Outcome::Error, "storage"),
            Self::TooLarge(_) | Self::TooManyValues(_) => (Outcome::Invalid, "size"),
            Self::Protocol(ProtocolError::NotPost) => (Outcome::Invalid, "HTTP method"),
            Self::NotJsonMedia | Self::Protocol(ProtocolError::HeaderMismatch(_)) => (Outcome::Invalid, "header"),
            Self::BodyIncomplete | Self::Protocol(ProtocolError::NotJson(_) | ProtocolError::NotJsonRpc(_)) => {
                (Outcome::Invalid, "malformed")
            }
            Self::Protocol(ProtocolError::MissingMeta(_) | ProtocolError::UnsupportedRevision(_)) => {
                (Outcome::Invalid, "revision")
            }
            Self::Protocol(ProtocolError::UnknownMethod) => (Outcome::Invalid, "method"),
            Self::Protocol(ProtocolError::InvalidParams(_)) => (Outcome::Invalid, "parameters"),
            Self::UnknownTool(outcome) => (*outcome, "tool"),
            Self::UnknownPrompt(outcome) => (*outcome, "prompt"),
            Self::NoSuchPage(outcome) => (*outcome, "page"),
            Self::NoSuchResource(outcome, _) => (*outcome, "resource"),
            Self::Refused(outcome, detail, _) => (*outcome, detail),
            Self::Upstream(detail, _) => (Outcome::Error, detail),
            Self::Relayed(_) => (Outcome::Error, "upstream error"),
            Self::Cancelled => (Outcome::Error, "cancelled"),
        }
    }

    /// Its HTTP status and its JSON-RPC error. Where MCP defines no code, the code is the status, which lies outside
    /// JSON-RPC's reserved range.
    pub fn to_wire(&self, era: Era) -> (u16, ErrorObject) {
        let (status, code) = match self {
            Self::Protocol(error) => return error.to_wire(era),
            // The modern era gives a missing client capability a status of its own.
            Self::Relayed(error) if era == Era::Modern && error.code == -32021 => return (400, error.clone()),
            Self::Relayed(error) => return (200, error.clone()),
            Self::NoCredential | Self::BadCredential(_) | Self::BadProof(_) => (401, 401),
            Self::ForeignHost | Self::ForeignOrigin | Self::LockedDown | Self::BadSignature => (403, 403),
            Self::InsufficientScope | Self::GroupsOmitted | Self::Forbidden => (403, 403),
            Self::NoSuchRoute | Self::SignInOff | Self::NoSuchSession | Self::NoSuchOperation => (404, 404),
            Self::TooMany(_) | Self::TenantOverloaded | Self::RateLimited(_) => (429, 429),
            Self::ProviderUnavailable | Self::TooSlow | Self::Overloaded | Self::Unavailable => (503, 503),
            Self::Internal => (500, -32603),
            Self::NotJsonMedia => (415, -32600),
            Self::TooLarge(_) | Self::TooManyValues(_) => (413, -32600),
            Self::BodyIncomplete => (408, -32600),
            Self::NoSuchPage(_) | Self::NoSuchResource(..) if era == Era::Legacy => (200, -32002),
            Self::NoSuchPage(_) | Self::NoSuchResource(..) => (200, -32602),
            Self::UnknownTool(_) | Self::UnknownPrompt(_) | Self::Refused(..) => (200, -32602),
            Self::Upstream(..) | Self::Cancelled => (200, -32603),
        };
        let data = match self {
            Self::RateLimited(wait) => Some(json!({"retryAfterMs": wait.as_millis() as u64 + 1})),
            Self::NoSuchResource(_, uri) => Some(json!({"uri": uri})),
            _ => None,
        };
        (status, ErrorObject { code, message: self.to_string(), data })
    }

    /// What its HTTP headers should say.
    pub fn advice(&self) -> Option<Advice> {
        match self {
            Self::NoCredential => Some(Advice::Authenticate(None)),
            Self::BadCredential(_) => Some(Advice::Authenticate(Some("invalid_token"))),
            Self::BadProof(_) => Some(Advice::Authenticate(Some("invalid_dpop_proof"))),
            Self::InsufficientScope => Some(Advice::Authenticate(Some("insufficient_scope"))),
            Self::RateLimited(wait) => Some(Advice::RetryAfterSeconds(wait.as_secs() + 1)),
            Self::Unavailable
            | Self::ProviderUnavailable
            | Self::TooSlow
            | Self::Overloaded
            | Self::TenantOverloaded => Some(Advice::RetryAfterSeconds(1)),
            Self::Protocol(ProtocolError::NotPost) => Some(Advice::UsePost),
            _ => None,
        }
    }
}

impl From<NoGrant> for Failure {
    fn from(reason: NoGrant) -> Self {
        match reason {
            NoGrant::LockedDown => Self::LockedDown,
            NoGrant::GroupsOmitted => Self::GroupsOmitted,
            _ => Self::BadCredential(reason.as_str()),
        }
    }
}

impl From<TokenError> for Failure {
    fn from(error: TokenError) -> Self {
        match error {
            TokenError::Invalid(reason) => Self::BadCredential(reason),
            TokenError::BadProof(reason) => Self::BadProof(reason),
            TokenError::InsufficientScope => Self::InsufficientScope,
            TokenError::ProviderUnavailable => Self::ProviderUnavailable,
            TokenError::RateLimited(wait) => Self::RateLimited(wait),
            TokenError::Store(error) => Self::internal(error),
        }
    }
}
