//! What became of each server. Nothing in it is a secret.

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

use super::client_file::ClientFile;
use crate::configuration::Server;
use crate::text::{one_line, quoted};
use crate::{Change, Finding};

const MAX_REASON_CHARS: usize = 600;

/// What wrapping a file, or undoing that, did or would do.
#[derive(Debug, Serialize)]
pub struct WrapReport {
    file: String,
    /// No server was left as it was for a fault.
    pub complete: bool,
    /// Of the file as this run found it, if this run wrapped anything.
    copy: Option<String>,
    servers: Vec<ServerOutcome>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct ServerOutcome {
    pub(super) name: String,
    pub(super) status: Status,
    /// Why it was left as it was.
    pub(super) reason: Option<String>,
    pub(super) lock: Option<String>,
    /// The names of those that its guard passes on.
    pub(super) variables: Vec<String>,
    /// The high ones, which are now approved.
    pub(super) findings: Vec<Finding>,
    /// Since it was pinned, which are not approved.
    pub(super) changes: Vec<Change>,
    pub(super) notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Status {
    Wrapped,
    WouldWrap,
    AlreadyWrapped,
    Disabled,
    NotWrapped,
    /// It has a guard, which cannot work.
    Broken,
    Restored,
    WouldRestore,
    NotRestored,
}

impl WrapReport {
    pub(super) fn new(file: &ClientFile, servers: Vec<ServerOutcome>, copy: Option<PathBuf>) -> Self {
        let is_fault = |status| matches!(status, Status::NotWrapped | Status::Broken | Status::NotRestored);
        Self {
            file: file.configuration.file.display().to_string(),
            complete: !servers.iter().any(|server| is_fault(server.status)),
            copy: copy.map(|copy| copy.display().to_string()),
            servers,
        }
    }

    fn has(&self, status: Status) -> bool {
        self.servers.iter().any(|server| server.status == status)
    }
}

impl ServerOutcome {
    pub(super) fn new(server: &Server, status: Status) -> Self {
        Self {
            name: server.label(),
            status,
            reason: None,
            lock: None,
            variables: Vec::new(),
            findings: Vec::new(),
            changes: Vec::new(),
            notes: Vec::new(),
        }
    }

    pub(super) fn left(server: &Server, status: Status, reason: &str) -> Self {
        Self { reason: Some(format!("{:.MAX_REASON_CHARS$}", one_line(reason))), ..Self::new(server, status) }
    }
}

impl fmt::Display for WrapReport {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let file = quoted(&self.file);
        if self.servers.is_empty() {
            return write!(formatter, "Nothing in {file} was wrapped by `scopewell wrap`.");
        }
        for server in &self.servers {
            write!(formatter, "{server}")?;
        }
        if self.servers.iter().any(|server| !server.findings.is_empty()) {
            write!(formatter, "\n`scopewell review` rates those findings high, and they are now approved.")?;
        }
        match &self.copy {
            Some(copy) => write!(
                formatter,
                "\nA copy of {file} is in {}.\nRestart its client. To go back, run `scopewell wrap --undo {file}`.",
                quoted(copy)
            ),
            None if self.has(Status::Restored) => write!(formatter, "\nRestart the client of {file}."),
            None => write!(formatter, "\n{file} was not changed."),
        }
    }
}

impl fmt::Display for ServerOutcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let status = match self.status {
            Status::Wrapped => "wrapped",
            Status::WouldWrap => "would wrap",
            Status::AlreadyWrapped => "already wrapped",
            Status::Disabled => "left",
            Status::NotWrapped => "NOT WRAPPED",
            Status::Broken => "BROKEN",
            Status::Restored => "restored",
            Status::WouldRestore => "would restore",
            Status::NotRestored => "NOT RESTORED",
        };
        match &self.reason {
            Some(reason) => writeln!(formatter, "{status} {}: {reason}", self.name)?,
            None => writeln!(formatter, "{status} {}", self.name)?,
        }
        let mut details = Vec::from_iter(self.lock.iter().map(|lock| format!("lock: {}", quoted(lock))));
        if !self.variables.is_empty() {
            details.push(format!("variables: {}", self.variables.join(" ")));
        }
        details.extend(self.notes.iter().map(|note| format!("note: {}", one_line(note))));
        details.extend(self.changes.iter().map(ToString::to_string));
        details.extend(self.findings.iter().map(ToString::to_string));
        for line in details.iter().flat_map(|detail| detail.lines()) {
            writeln!(formatter, "    {line}")?;
        }
        Ok(())
    }
}
