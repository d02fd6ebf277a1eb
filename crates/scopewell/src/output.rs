//! Results go to standard output and everything else to standard error. A closed pipe is no error.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, Write};

use scopewell_problem::Problem;
use serde::Serialize;
use serde_json::json;

#[derive(Clone, Copy)]
pub(crate) struct Output {
    pub(crate) json: bool,
}

impl Output {
    /// Prints `value` as JSON, or `text` for a person.
    pub(crate) fn result(self, value: &impl Serialize, text: impl Display) -> Result<(), Problem> {
        write_out(|out| {
            if self.json {
                serde_json::to_writer_pretty(&mut *out, value)?;
                writeln!(out)
            } else {
                writeln!(out, "{}", printable(text))
            }
        })
    }

    pub(crate) fn problem(self, problem: &Problem) {
        tracing::error!("{problem}\nhelp: {}", problem.help);
        if self.json {
            let _ = self.result(&json!({"error": problem}), "");
        }
    }
}

pub(crate) fn write_out(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Problem> {
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Problem::new(format!("cannot write the output: {error}"), "send it somewhere that has room"))
        }
        _ => Ok(()),
    }
}

/// Text from a page or a file name could otherwise drive the terminal.
pub(crate) fn printable(text: impl Display) -> String {
    text.to_string().replace(|next: char| next.is_control() && next != '\n', "\u{FFFD}")
}

/// Aligned columns under a heading, or `if_empty` where there are no rows.
pub(crate) fn table<const COLUMNS: usize>(
    heading: [&str; COLUMNS],
    rows: impl IntoIterator<Item = [String; COLUMNS]>,
    if_empty: &str,
) -> String {
    let rows: Vec<_> = [heading.map(str::to_owned)].into_iter().chain(rows).collect();
    if rows.len() == 1 {
        return if_empty.to_owned();
    }
    let mut widths = [0; COLUMNS];
    for row in &rows {
        widths.iter_mut().zip(row).for_each(|(width, cell)| *width = cell.chars().count().max(*width));
    }
    let line = |row: &[String; COLUMNS]| {
        let cells: String = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        cells.trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

pub(crate) fn joined(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(",")
}

pub(crate) fn minute(time: jiff::Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M UTC").to_string()
}
