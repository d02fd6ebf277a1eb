//! Tables whose cells hold markup.

use super::Markup;
use crate::scanning::{dedented, indented, outdented};

pub(in crate::reader) fn write_table<'s>(rows: Vec<Vec<String>>, markup: &mut impl Markup<'s>) -> Result<(), String> {
    let outer = markup.writer().open_named("table");
    for row in rows {
        let table = markup.writer().open_named("tr");
        for cell in row {
            let row = markup.writer().open_named("td");
            markup.blocks(&dedented(&cell.lines().collect::<Vec<_>>()))?;
            markup.writer().close_to(row);
        }
        markup.writer().close_to(table);
    }
    markup.writer().close_to(outer);
    Ok(())
}

/// The cells of a `list-table`, which is a list of lists.
pub(super) fn listed_rows(content: &[&str]) -> Vec<Vec<String>> {
    let cells = |row: Vec<&str>| items(&dedented(&row)).into_iter().map(|cell| cell.join("\n")).collect();
    items(&dedented(content)).into_iter().map(cells).collect()
}

fn items<'t>(mut lines: &[&'t str]) -> Vec<Vec<&'t str>> {
    let mut items = Vec::new();
    while let Some((line, rest)) = lines.split_first() {
        let more;
        (more, lines) = indented(rest, 0);
        if let Some(text) = line.strip_prefix(['*', '-', '+']).map(str::trim_start) {
            let margin = line.len() - text.len();
            items.push([text].into_iter().chain(more.iter().map(|more| outdented(more, margin))).collect());
        }
    }
    items
}
