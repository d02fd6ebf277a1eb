//! What a publisher is told about one file.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::invisible::reveal;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Warning {
    pub file: String,
    pub line: Option<usize>,
    pub message: String,
    #[serde(default)]
    pub kind: WarningKind,
}

/// Why a publisher is told of something. A strict publish stops for every kind but advice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WarningKind {
    /// Something was withheld, left out or not understood.
    #[default]
    Doubt,
    /// All was understood and published, and a person may still want to look.
    Advice,
    /// A choice that nothing in the tree states.
    Guess,
    /// A document in a format that is not read.
    UnreadDocument,
    /// An image that is over a limit.
    ImageLeftOut,
}

impl Warning {
    pub fn new(file: impl ToString, message: impl Into<String>) -> Self {
        Self { file: file.to_string(), line: None, message: message.into(), kind: WarningKind::Doubt }
    }

    #[must_use]
    pub fn of_kind(self, kind: WarningKind) -> Self {
        Self { kind, ..self }
    }

    #[must_use]
    pub fn at_line(self, line: usize) -> Self {
        Self { line: Some(line), ..self }
    }
}

impl fmt::Display for Warning {
    /// A file's name or front matter could otherwise drive the publisher's terminal.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        formatter
            .write_str(&reveal(&format!("{}{line}: {}", self.file, self.message).replace(char::is_control, "\u{FFFD}")))
    }
}
