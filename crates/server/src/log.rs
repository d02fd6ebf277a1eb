//! What a process tells its operator, on standard error. Requests are in the audit log, and never here.

use std::fmt::Display;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

static IS_JSON: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

impl LogFormat {
    /// For the rest of this process's life.
    pub fn adopt(self) {
        IS_JSON.store(self == Self::Json, Ordering::Relaxed);
    }
}

/// A message's level is its first word, if that is `error:` or `warning:`. A closed standard error stops nothing.
pub fn report(message: impl Display) {
    let mut line = message.to_string();
    if IS_JSON.load(Ordering::Relaxed) {
        let marked = line.split_once(": ").filter(|(level, _)| matches!(*level, "error" | "warning"));
        let (level, message) = marked.unwrap_or(("info", &line));
        line = json!({"time": jiff::Timestamp::now(), "level": level, "message": message}).to_string();
    }
    let _ = std::io::stderr().write_all((line + "\n").as_bytes());
}
