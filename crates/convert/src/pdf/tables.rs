//! Bands become a table's rows.

use std::ops::Range;

use super::alignment::joined_columns;
use super::grid::{Band, column_of, columns_of, merged, sides_of};
use super::lines::Line;
use super::rules::Rules;

/// Past this, a row's cells are not lined up with the others.
const MAX_COLUMNS: usize = 100;

pub(super) struct Table {
    pub(super) rows: Vec<Vec<Cell>>,
}

pub(super) type Cell = Vec<Line>;

impl Table {
    /// Takes in the rest of itself from the next page, without a header that is repeated there.
    pub(super) fn continue_with(&mut self, next: &mut Self) -> bool {
        let Some((own, other)) = self.rows.first().zip(next.rows.first()) else { return false };
        let page_of = |row: &Vec<Cell>| row.iter().flatten().next().map(|line| line.page);
        if own.len() != other.len() || self.rows.last().and_then(page_of) == page_of(other) {
            return false;
        }
        let is_repeated = own.iter().flatten().map(|line| &line.text).eq(other.iter().flatten().map(|line| &line.text));
        self.rows.extend(next.rows.drain(..).skip(usize::from(is_repeated)));
        true
    }
}

pub(super) fn table_of(bands: Vec<Band>, rules: &Rules, is_page_right_to_left: bool) -> Table {
    let mut sides = columns_in(&bands);
    if sides.len() <= MAX_COLUMNS {
        sides = joined_columns(&sides, &bands, rules);
    }
    let is_right_to_left = is_right_to_left(&bands, is_page_right_to_left);
    let mut rows = Vec::<Vec<Cell>>::new();
    let is_close = Vec::from_iter(bands.array_windows().map(|[above, below]| below.is_close_under(above, rules)));
    for (band, is_close) in bands.into_iter().zip([false].into_iter().chain(is_close)) {
        let own_sides = (sides.len() > MAX_COLUMNS).then(|| sides_of(&band.stacks));
        let mut row = Vec::new();
        for mut stacks in columns_of(band.stacks, own_sides.as_ref().unwrap_or(&sides)) {
            stacks.sort_by_key(|stack| stack.order);
            row.push(Cell::from_iter(stacks.into_iter().flat_map(|stack| stack.lines)));
        }
        if is_right_to_left {
            row.reverse();
        }
        // A cell's further lines may be drawn after the rest of its row.
        let filled = row.iter().filter(|cell| !cell.is_empty()).count();
        let is_continuation = is_close && row.first().is_some_and(Vec::is_empty) && filled * 2 <= row.len();
        match rows.last_mut() {
            Some(above) if is_continuation && above.len() == row.len() => {
                above.iter_mut().zip(row).for_each(|(cell, more)| cell.extend(more));
            }
            _ => rows.push(row),
        }
    }
    Table { rows }
}

/// A cell that spans columns would join them, so the rows with the most cells decide.
fn columns_in(bands: &[Band]) -> Vec<Range<f64>> {
    let mut rows = Vec::from_iter(bands.iter().map(|band| sides_of(&band.stacks)));
    rows.sort_by_key(|row| std::cmp::Reverse(row.len()));
    let mut sides = Vec::<Range<f64>>::new();
    for row in rows {
        if sides.len() > MAX_COLUMNS {
            break;
        }
        let spans_columns = |cell: &Range<f64>| {
            sides
                .iter()
                .skip(column_of(cell.start, &sides))
                .take(3)
                .filter(|own| own.start <= cell.end && cell.start <= own.end)
                .count()
                > 1
        };
        let cells = Vec::from_iter(row.into_iter().filter(|cell| !spans_columns(cell)));
        sides = merged([sides, cells].concat());
    }
    sides
}

/// A table need not run as its page does. No program draws one from the right unless it is read so.
fn is_right_to_left(bands: &[Band], is_page_right_to_left: bool) -> bool {
    let begins_on_the_right = |band: &&Band| {
        let first = band.stacks.iter().min_by_key(|stack| stack.order);
        first.is_some_and(|first| first.bounds.x0 > band.bounds.x0 && first.bounds.x1 >= band.bounds.x1)
    };
    let lines = bands.iter().flat_map(|band| &band.stacks).flat_map(|stack| &stack.lines);
    let is_latin = lines.clone().filter(|line| line.is_right_to_left).count() * 10 < lines.count();
    bands.iter().filter(begins_on_the_right).count() * 5 > bands.len() * 4 || (is_page_right_to_left && !is_latin)
}
