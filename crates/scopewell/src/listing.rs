//! Printing a list of any length, a page at a time.

use std::io::{self, Write};

use scopewell_problem::Problem;
use serde::Serialize;

use crate::output::{Output, printable, write_out};

/// Some items, and where the next page begins if there is one.
pub(crate) type Page<T> = (Vec<T>, Option<String>);

/// Prints `{field: [...]}`, or the table that `describe` makes of each page, under one heading.
pub(crate) fn print_pages<T: Serialize>(
    output: Output,
    field: &str,
    read: impl Fn(Option<String>) -> Result<Page<T>, Problem>,
    describe: impl Fn(&[T]) -> String,
) -> Result<(), Problem> {
    // Before anything is printed, so that a refusal is the only output.
    let (first, mut next) = read(None)?;
    let mut failure = None;
    let later = std::iter::from_fn(|| match read(Some(next.take()?)) {
        Ok((items, after)) => {
            next = after;
            Some(items)
        }
        Err(problem) => {
            failure = Some(problem);
            None
        }
    });
    let pages = std::iter::once(first).chain(later);
    write_out(|out| if output.json { write_items(out, field, pages) } else { write_tables(out, pages, describe) })?;
    // A list that was cut short is left open, so that no program takes it for the whole.
    match failure {
        Some(problem) => Err(problem),
        None if output.json => write_out(|out| writeln!(out, "}}")),
        None => Ok(()),
    }
}

/// All but the closing brace, laid out like any other result.
fn write_items<T: Serialize>(out: &mut dyn Write, field: &str, pages: impl Iterator<Item = Vec<T>>) -> io::Result<()> {
    write!(out, "{{\n  \"{field}\": [")?;
    let mut is_empty = true;
    for item in pages.flatten() {
        let text = serde_json::to_string_pretty(&item)?.replace('\n', "\n    ");
        write!(out, "{}\n    {text}", if is_empty { "" } else { "," })?;
        is_empty = false;
    }
    writeln!(out, "{}]", if is_empty { "" } else { "\n  " })
}

fn write_tables<T>(
    out: &mut dyn Write,
    pages: impl Iterator<Item = Vec<T>>,
    describe: impl Fn(&[T]) -> String,
) -> io::Result<()> {
    for (number, items) in pages.enumerate() {
        for line in printable(describe(&items)).lines().skip(usize::from(number > 0)) {
            writeln!(out, "{line}")?;
        }
    }
    Ok(())
}
