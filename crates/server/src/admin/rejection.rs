use scopewell_store::{Outcome, StoreError};

use crate::Problem;
use crate::mcp::{Era, Failure};

/// Why an operation was not done, as its caller may know it.
pub(crate) struct Rejection {
    pub(crate) status: u16,
    pub(crate) problem: Problem,
    pub(crate) header: Option<(&'static str, String)>,
}

impl Rejection {
    pub(crate) fn new(status: u16, message: impl ToString, help: &str) -> Self {
        Self { status, problem: Problem::new(message, help), header: None }
    }
}

impl From<Failure> for Rejection {
    fn from(failure: Failure) -> Self {
        let wire = failure.to_wire(Era::Modern);
        let (status, help) = match (wire.status, &failure) {
            (_, Failure::NoSuchPage(_)) => (404, "check the address"),
            (_, Failure::Upstream(..)) => (502, "the server's log has the cause"),
            (_, Failure::Forbidden) => (
                403,
                "an author only publishes, an auditor only reads the log, and the rest needs an admin's key with no limits",
            ),
            (_, Failure::LockedDown) => (403, "`scopewell lockdown off`, where the database is, ends that"),
            (401, _) => (401, "put a working key in SCOPEWELL_KEY, and check --tenant"),
            (status @ (429 | 500..), _) => (status, "try again shortly"),
            (status, _) => (status.max(400), "/api/v1/openapi.json describes each operation"),
        };
        let message = wire.error.get("message").and_then(|message| message.as_str()).unwrap_or_default();
        Self { header: wire.header, ..Self::new(status, message, help) }
    }
}

impl From<StoreError> for Rejection {
    fn from(error: StoreError) -> Self {
        let status = match error.outcome() {
            Some(Outcome::NotFound) => 404,
            Some(Outcome::Denied) if matches!(error, StoreError::WouldWiden(_) | StoreError::Stopped(_)) => 409,
            Some(Outcome::Denied) => 403,
            Some(_) => 400,
            None => return Failure::internal(error).into(),
        };
        Self { status, problem: error.into(), header: None }
    }
}
