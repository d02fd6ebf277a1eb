use std::fmt;
use std::path::PathBuf;

use scopewell_page::Warning;
use scopewell_problem::Problem;
use scopewell_scope::{Project, UserName, Visibility};

/// A person reads this many. JSON has them all.
const CAUSES_SHOWN: usize = 50;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("cannot use {}: {source}", path.display())]
    File { path: PathBuf, source: std::io::Error },
    #[error("the database failed: {0}")]
    Database(#[source] rusqlite::Error),
    #[error("the database failed: {0}")]
    Postgres(String),
    #[error("the database did not answer in time")]
    Silent,
    #[error("the database is locked: this gave up waiting for {0}")]
    Locked(String),
    #[error("the database's disk is full")]
    DiskFull,
    #[error("the database or backup cannot be opened: {0}")]
    Seal(&'static str),
    #[error("the access that this began with has ended")]
    Withdrawn,
    #[error("only an admin can raise the visibility above {0}")]
    WouldRaise(Visibility),
    #[error("the database has format {found}, and this Scopewell reads formats up to {known}")]
    NewerFormat { found: i64, known: i64 },
    #[error("stored data is damaged: {0}")]
    Damaged(String),
    #[error(transparent)]
    Model(#[from] scopewell_embedding::ModelError),
    #[error("the system gave no random numbers: {0}")]
    Random(getrandom::Error),
    #[error("the audit log cannot be written")]
    LedgerUnavailable,
    #[error("this tenant has no key with that id")]
    NoSuchKey,
    #[error("this tenant has no connection with that id")]
    NoSuchConnection,
    #[error("this tenant has no such deployment that can be used")]
    NoSuchDeployment,
    #[error("that project has no such version")]
    NoSuchVersion,
    #[error("more readers could then open {} of its pages, such as {}", .0.len(), .0.iter().take(5).cloned().collect::<Vec<_>>().join(", "))]
    WouldWiden(Vec<String>),
    #[error("{0}")]
    Stopped(Stop),
    #[error("the project kept changing while this was compared with it")]
    Overtaken,
    /// What a change was meant for is no longer so. It says what is.
    #[error("{0}")]
    Outdated(String),
    #[error("that form had already been sent")]
    Repeated,
    #[error("its pages were deleted or moved to another tenant, so it is no longer synced")]
    SyncHeld,
    #[error("{cause}")]
    Refused { cause: String, help: &'static str },
    #[error("that checkpoint was edited, or was not signed with this data folder's secret")]
    ForeignCheckpoint,
    #[error("this tenant has no project {0}")]
    NoSuchProject(Project),
    #[error("this tenant has no user {0}")]
    NoSuchUser(UserName),
    #[error("this tenant already has a user {0}")]
    UserExists(UserName),
    #[error("the key would have more than its user {user}: {}", excess.join(", "))]
    ExceedsUser { user: UserName, excess: Vec<String> },
}

/// Why nothing was changed.
#[derive(Debug)]
pub struct Stop {
    pub is_strict: bool,
    pub causes: Vec<Warning>,
}

impl StoreError {
    pub fn help(&self) -> &'static str {
        match self {
            Self::File { .. } => "choose a data folder that you may write to with --data",
            Self::Database(_) | Self::LedgerUnavailable => {
                "check that the data folder's disk has room, and that no other program holds the database locked"
            }
            Self::Postgres(_) | Self::Silent => {
                "check that the database runs and has room, and its URL; a private certificate authority needs ?sslrootcert=FILE"
            }
            Self::Locked(_) => "try again when that has ended, or end it",
            Self::DiskFull => {
                "make room there, or run `scopewell audit prune`; that, revoking and `lockdown` work on a full disk"
            }
            Self::Seal(_) => "give `seal` in [audit] the value that it was made with, or none if it had none",
            Self::Withdrawn => "nothing was changed; try again with a working key",
            Self::WouldRaise(_) => "lower --visibility, or have an admin publish it that way once",
            Self::NewerFormat { .. } => "use the newer Scopewell that wrote it",
            Self::Damaged(_) => "publish damaged pages again, or restore a backup",
            Self::Model(_) => "check `model` in [search]; `scopewell doctor` says whether it is ready",
            Self::Random(_) => "run Scopewell where the getrandom system call is allowed",
            Self::NoSuchKey => "`scopewell key list` shows the ids; check --tenant and --data too",
            Self::NoSuchConnection => "`scopewell connection list` shows the ids; check --tenant and --data too",
            Self::NoSuchDeployment | Self::NoSuchVersion => "`scopewell deployment list` shows what there is",
            Self::WouldWiden(_) => "add --widen if that is what you want",
            Self::Stopped(stop) => stop.help(),
            Self::Overtaken => "nothing was changed; try again",
            Self::Outdated(_) => "nothing was changed; look at it again",
            Self::Repeated => "it was applied once, and nothing more was changed",
            Self::SyncHeld => "remove it from the configuration, or bring it back with `scopewell source sync`",
            Self::Refused { help, .. } => help,
            Self::ForeignCheckpoint => {
                "give a file that `scopewell audit checkpoint` wrote here; if it is one, secret.key was replaced"
            }
            Self::NoSuchProject(_) => "check its name, and --tenant and --data too",
            Self::NoSuchUser(_) => "`scopewell user list` shows the users, and `scopewell user add` adds one",
            Self::UserExists(_) => "change that user with `scopewell user set`",
            Self::ExceedsUser { .. } => {
                "leave that out of the key, or first give it to the user with `scopewell user set`"
            }
        }
    }

    pub(crate) fn file(path: impl Into<PathBuf>) -> impl FnOnce(std::io::Error) -> Self {
        |source| Self::File { path: path.into(), source }
    }

    pub(crate) fn damaged(cause: impl ToString) -> Self {
        Self::Damaged(cause.to_string())
    }
}

impl From<StoreError> for Problem {
    fn from(error: StoreError) -> Self {
        let problem = Self::new(&error, error.help());
        match error {
            StoreError::Stopped(stop) => Self { causes: stop.causes, ..problem },
            _ => problem,
        }
    }
}

impl Stop {
    fn help(&self) -> &'static str {
        if self.is_strict {
            "fix each of those, or settle it in scopewell.toml; --widen allows the widenings"
        } else {
            "correct the rule's path in scopewell.toml, or restrict the new page; if this is what you want, add --widen"
        }
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(if self.is_strict {
            "--strict stops this publish, and nothing was changed:"
        } else {
            "restricted pages may be opening to more readers, so this was stopped:"
        })?;
        for cause in self.causes.iter().take(CAUSES_SHOWN) {
            write!(formatter, "\n  {cause}")?;
        }
        match self.causes.len().saturating_sub(CAUSES_SHOWN) {
            0 => Ok(()),
            more => write!(formatter, "\n  and {more} more; --json lists them all"),
        }
    }
}
