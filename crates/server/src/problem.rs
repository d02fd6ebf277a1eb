use scopewell_ingest::IngestError;
use scopewell_page::Warning;
use scopewell_store::StoreError;

/// What stopped a command, and what its operator can do about it.
#[derive(Debug, thiserror::Error, serde::Serialize, serde::Deserialize)]
#[error("{message}")]
pub struct Problem {
    pub message: String,
    pub help: String,
    /// All that stopped a publish. The message may list only the first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub causes: Vec<Warning>,
}

impl Problem {
    pub fn new(message: impl ToString, help: impl ToString) -> Self {
        Self { message: message.to_string(), help: help.to_string(), causes: Vec::new() }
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

impl From<IngestError> for Problem {
    fn from(error: IngestError) -> Self {
        Self::new(&error, error.help())
    }
}

/// Idle threads are woken in turn, so with a longer wait none from a burst would ever end and give its memory back.
const IDLE_THREAD_LIFE: std::time::Duration = std::time::Duration::from_millis(200);

pub fn runtime() -> Result<tokio::runtime::Runtime, Problem> {
    tokio::runtime::Builder::new_multi_thread().enable_all().thread_keep_alive(IDLE_THREAD_LIFE).build().map_err(
        |error| Problem::new(format!("cannot start threads: {error}"), "raise the limits on processes and files"),
    )
}
