//! A header that is aligned otherwise than its cells does not stand over them, and yet they are one column.

use std::ops::Range;

use super::grid::{Band, column_of};
use super::rules::Rules;

/// Of a table's rows, for a rule beside them.
const MAX_ROWS_TRIED: usize = 50;

/// What white space makes a column.
struct Strip {
    sides: Range<f64>,
    /// Those that have text in it, in order.
    rows: Vec<usize>,
    is_after_rule: bool,
}

/// The sides of the table's columns, from those of its strips of text.
pub(super) fn joined_columns(sides: &[Range<f64>], bands: &[Band], rules: &Rules) -> Vec<Range<f64>> {
    let strips = strips_of(sides, bands, rules);
    let is_ruled = strips.iter().any(|strip| strip.is_after_rule);
    let mut columns = Vec::new();
    for between_rules in strips.chunk_by(|_, next| !next.is_after_rule) {
        if is_ruled && share_no_row(between_rules) {
            columns.extend(sides_around(between_rules));
            continue;
        }
        for run in between_rules.chunk_by(|a, b| a.heads(b) || b.heads(a)) {
            // One is left over. If it is the table's first, it has the rows' names, which need no header.
            let has_names = columns.is_empty() && run.first().is_some_and(|first| first.rows != [0]);
            let alone = match run.len() % 2 {
                0 => 0,
                _ if has_names => 1,
                _ => run.len(),
            };
            let (single, paired) = run.split_at(alone);
            columns.extend(single.chunks(1).chain(paired.chunks(2)).filter_map(sides_around));
        }
    }
    columns
}

fn strips_of(sides: &[Range<f64>], bands: &[Band], rules: &Rules) -> Vec<Strip> {
    let is_parted = |[before, own]: &[Range<f64>; 2]| {
        let mut heights = bands.iter().take(MAX_ROWS_TRIED).map(|band| band.bounds.center().y);
        heights.any(|y| rules.part_sideways(before.start..own.end, y))
    };
    let after_rules = [false].into_iter().chain(sides.array_windows().map(is_parted));
    let strip = |(sides, is_after_rule)| Strip { sides, rows: Vec::new(), is_after_rule };
    let mut strips = Vec::from_iter(sides.iter().cloned().zip(after_rules).map(strip));
    for (row, band) in bands.iter().enumerate() {
        for stack in &band.stacks {
            if let Some(strip) = strips.get_mut(column_of(stack.bounds.x0, sides))
                && strip.rows.last() != Some(&row)
            {
                strip.rows.push(row);
            }
        }
    }
    strips
}

impl Strip {
    /// Whether it has only a header, and the other has none.
    fn heads(&self, other: &Self) -> bool {
        self.rows == [0] && other.rows.first() != Some(&0)
    }
}

fn share_no_row(strips: &[Strip]) -> bool {
    let mut rows = Vec::from_iter(strips.iter().flat_map(|strip| &strip.rows));
    rows.sort();
    rows.array_windows().all(|[a, b]| a != b)
}

fn sides_around(strips: &[Strip]) -> Option<Range<f64>> {
    Some(strips.first()?.sides.start..strips.last()?.sides.end)
}
