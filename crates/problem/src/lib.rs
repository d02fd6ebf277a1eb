//! What an operator is told when something is wrong: the cause, and what to do about it.

use scopewell_page::Warning;
use serde::{Deserialize, Serialize};

/// What stopped a command.
#[derive(Debug, thiserror::Error, Serialize, Deserialize)]
#[error("{message}")]
pub struct Problem {
    pub message: String,
    pub help: String,
    /// All that stopped a publish. The message may list only the first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub causes: Vec<Warning>,
}

/// How one of the doctor's checks came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Condition {
    Ok,
    Warning,
    Failed,
}

/// One of the doctor's checks.
#[derive(Debug, Serialize)]
pub struct Diagnosis {
    pub name: String,
    pub outcome: Condition,
    pub message: String,
    pub help: Option<String>,
}

impl Problem {
    /// Both texts are written to follow `error:` and `help:`.
    pub fn new(message: impl ToString, help: impl ToString) -> Self {
        Self { message: message.to_string(), help: help.to_string(), causes: Vec::new() }
    }
}

impl Diagnosis {
    /// A check that passed with this message, or failed.
    pub fn of(name: impl ToString, checked: Result<String, Problem>) -> Self {
        let name = name.to_string();
        match checked {
            Ok(message) => Self { name, outcome: Condition::Ok, message, help: None },
            Err(Problem { message, help, .. }) => Self { name, outcome: Condition::Failed, message, help: Some(help) },
        }
    }

    /// A check that found something which does not stop a server.
    pub fn warning(name: impl ToString, message: impl ToString, help: &str) -> Self {
        Self { outcome: Condition::Warning, ..Self::of(name, Err(Problem::new(message, help))) }
    }
}
