//! What every reader needs of a source: its lines' indentation, and the groups of a pattern.

pub(crate) fn indentation(line: &str) -> usize {
    let white = line.bytes().take_while(|byte| matches!(byte, b' ' | b'\t'));
    white.fold(0, |column, byte| if byte == b'\t' { column / 4 * 4 + 4 } else { column + 1 })
}

/// `line` without up to `columns` of its indentation.
pub(crate) fn outdented(mut line: &str, columns: usize) -> &str {
    let mut column = 0;
    while column < columns
        && let Some(rest) = line.strip_prefix([' ', '\t'])
    {
        column += if line.starts_with('\t') { 4 - column % 4 } else { 1 };
        line = rest;
    }
    line
}

/// A group's text, or nothing.
pub(crate) fn group<'t>(found: &regex::Captures<'t>, number: usize) -> &'t str {
    found.get(number).map_or("", |group| group.as_str())
}

/// The lines that are indented past `column`, without blank ones at their end, and the rest.
pub(crate) fn indented<'l, 't>(lines: &'l [&'t str], column: usize) -> (&'l [&'t str], &'l [&'t str]) {
    let inside = lines.iter().take_while(|line| line.trim().is_empty() || indentation(line) > column).count();
    lines.split_at(lines.split_at(inside).0.iter().rposition(|line| !line.trim().is_empty()).map_or(0, |last| last + 1))
}

pub(crate) fn margin_of(lines: &[&str]) -> usize {
    lines.iter().filter(|line| !line.trim().is_empty()).map(|line| indentation(line)).min().unwrap_or(0)
}

pub(crate) fn dedented<'t>(lines: &[&'t str]) -> Vec<&'t str> {
    let margin = margin_of(lines);
    lines.iter().map(|line| outdented(line, margin)).collect()
}
