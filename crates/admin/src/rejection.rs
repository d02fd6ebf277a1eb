use scopewell_gate::{Advice, Failure};
use scopewell_guard::ApprovalError;
use scopewell_mcp::Era;
use scopewell_problem::Problem;
use scopewell_store::{Outcome, StoreError};

/// Why an operation was not done, as its caller may know it.
pub struct Rejection {
    pub status: u16,
    pub problem: Problem,
    pub advice: Option<Advice>,
    /// The argument that is at fault, if one is.
    pub field: Option<Box<str>>,
}

impl Rejection {
    /// The help for a request that is itself wrong.
    pub const SEE_DESCRIPTION: &str = "/api/v1/openapi.json describes each operation";

    /// With this HTTP status.
    pub fn new(status: u16, message: impl ToString, help: &str) -> Self {
        Self { status, problem: Problem::new(message, help), advice: None, field: None }
    }

    /// Whether it is the refusal of a tenant that is stopped.
    pub fn is_lockdown(&self) -> bool {
        self.problem.message == Failure::LockedDown.to_string()
    }
}

impl From<ApprovalError> for Rejection {
    fn from(error: ApprovalError) -> Self {
        match error {
            ApprovalError::NoSuchUpstream => Self::new(404, error, "upstream/list names them"),
            ApprovalError::Shared => Self::new(403, error, "ask an admin of the server's own tenant"),
            ApprovalError::Outdated => Self::new(409, error, "look at the change again"),
            ApprovalError::Failed(failure) => failure.into(),
            ApprovalError::Store(error) => error.into(),
        }
    }
}

impl From<Failure> for Rejection {
    fn from(failure: Failure) -> Self {
        let (status, help) = match (failure.to_wire(Era::Modern).0, &failure) {
            (_, Failure::NoSuchPage(_)) => (404, "check the address"),
            (_, Failure::SignInOff) => (404, "its operator turns that on with --sign-in"),
            (_, Failure::GroupsOmitted) => (403, "tell the server's operator"),
            (_, Failure::Upstream(..)) => (502, "the server's log has the cause"),
            (_, Failure::Forbidden) => (
                403,
                "an author only publishes, an auditor only reads the log, and the rest needs an admin's key with no limits",
            ),
            (_, Failure::LockedDown) => (403, "`scopewell lockdown off`, where the database is, ends that"),
            (401, _) => (401, "put a working key in SCOPEWELL_KEY, and check --tenant"),
            (status @ (429 | 500..), _) => (status, "try again shortly"),
            (status, _) => (status.max(400), Self::SEE_DESCRIPTION),
        };
        Self { advice: failure.advice(), ..Self::new(status, failure, help) }
    }
}

impl From<StoreError> for Rejection {
    fn from(error: StoreError) -> Self {
        let field = matches!(error, StoreError::UserExists(_) | StoreError::ExceedsUser { .. }).then(|| "user".into());
        let is_conflict = matches!(
            error,
            StoreError::WouldWiden(_) | StoreError::Stopped(_) | StoreError::Outdated(_) | StoreError::Repeated
        );
        let status = match error.outcome() {
            _ if is_conflict => 409,
            Some(Outcome::NotFound) => 404,
            Some(Outcome::Denied) => 403,
            Some(_) => 400,
            None => return Failure::internal(error).into(),
        };
        Self { status, problem: error.into(), advice: None, field }
    }
}
