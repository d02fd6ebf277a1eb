//! Asks a person before a file's commands are started.

use std::io::{self, BufRead, IsTerminal, Read, Write};

use scopewell_catalogue::Consent;

use crate::output::printable;

const MAX_ANSWER_BYTES: u64 = 64;

/// Shows `intentions` whatever the answer is, so that a log says what `--yes` agreed to.
pub(crate) fn ask(intentions: &str, has_agreed: bool) -> Consent {
    let mut terminal = io::stderr();
    let shown = show(intentions);
    if has_agreed {
        return Consent::Given;
    }
    // A pipe cannot agree, and nor can a person who was not shown the question.
    if !io::stdin().is_terminal() || !terminal.is_terminal() || shown.and(write!(terminal, "Go on? [y/N] ")).is_err() {
        return Consent::NotAsked;
    }
    let mut answer = String::new();
    let _ = io::stdin().lock().take(MAX_ANSWER_BYTES).read_line(&mut answer);
    if matches!(answer.trim().to_lowercase().as_str(), "y" | "yes") { Consent::Given } else { Consent::Declined }
}

/// On standard error, so that standard output has the result alone.
pub(crate) fn show(intentions: &str) -> io::Result<()> {
    writeln!(io::stderr(), "{}", printable(intentions))
}
