//! The order in which a page is read.
//!
//! A page is cut across into bands. Neighbouring bands that share a gutter are a zone, which is either columns, read one
//! after another, or a table. Where geometry cannot tell, the order of drawing does.

use std::ops::Range;

use kurbo::Rect;

use super::grid::{Band, bands_of, column_of, columns_of, merged, sides_of};
use super::lines::{Line, Stack};
use super::rules::Rules;
use super::sheet::Sheet;
use super::tables::{Table, table_of};

/// Columns inside columns.
const MAX_DEPTH: usize = 6;

pub(super) enum Item {
    Line(Line),
    Table(Table),
}

struct Reading<'s> {
    rules: &'s Rules,
    is_right_to_left: bool,
    is_among_right_to_left: bool,
    items: &'s mut Vec<Item>,
}

pub(super) fn in_reading_order(sheets: Vec<Sheet>) -> Vec<Item> {
    let is_among_right_to_left = sheets.iter().any(|sheet| sheet.is_right_to_left);
    let mut items = Vec::new();
    sheets.into_iter().for_each(|sheet| read_sheet(sheet, is_among_right_to_left, &mut items));
    items
}

fn read_sheet(sheet: Sheet, is_among_right_to_left: bool, items: &mut Vec<Item>) {
    let mut reading =
        Reading { rules: &sheet.rules, is_right_to_left: sheet.is_right_to_left, is_among_right_to_left, items };
    reading.read_region(sheet.stacks, 0);
    for aside in sheet.asides {
        let column = aside.bounds;
        reading.read_as_drawn(vec![aside], column);
    }
}

impl Reading<'_> {
    fn read_region(&mut self, stacks: Vec<Stack>, depth: usize) {
        let Some(column) = stacks.iter().map(|stack| stack.bounds).reduce(|a, b| a.union(b)) else { return };
        if depth == MAX_DEPTH {
            return self.read_as_drawn(stacks, column);
        }
        // Those that have no gutter, and have not been read yet.
        let mut plain = Vec::<Band>::new();
        let mut bands = bands_of(stacks).into_iter().peekable();
        while let Some(first) = bands.next() {
            let mut sides = sides_of(&first.stacks);
            if sides.len() == 1 {
                plain.push(first);
                continue;
            }
            let mut zone = vec![first];
            while let Some(band) = bands.next_if(|band| widen(&mut sides, band)) {
                zone.push(band);
            }
            let is_table = self.is_table(&zone, &sides);
            if !is_table {
                // One column may begin higher than another.
                let start = zone.iter().map(|band| band.orders.start).min().unwrap_or(0);
                let mut higher = Vec::new();
                while let Some(band) = plain.pop_if(|band| band.orders.start > start && widen(&mut sides, band)) {
                    higher.push(band);
                }
                zone.splice(..0, higher.into_iter().rev());
            }
            plain.drain(..).for_each(|band| self.read_as_drawn(band.stacks, column));
            if is_table {
                self.read_tables(zone, column);
            } else {
                plain = split_off_what_follows(&mut zone, &sides);
                self.read_columns(zone, &sides, column, depth);
            }
        }
        plain.into_iter().for_each(|band| self.read_as_drawn(band.stacks, column));
    }

    fn is_table(&self, zone: &[Band], sides: &[Range<f64>]) -> bool {
        let rows = Vec::from_iter(zone.iter().filter(|band| band.stacks.len() > 1));
        if rows.len() < 2 {
            return false;
        }
        let stacks = || rows.iter().flat_map(|band| &band.stacks);
        let lines: usize = stacks().map(|stack| stack.lines.len()).sum();
        let has_single_lines = lines * 5 < stacks().count() * 6;
        let is_prose = is_prose(stacks(), sides);
        let in_turn = rows.array_windows().filter(|[above, below]| above.orders.end <= below.orders.start).count();
        let is_ruled = rows.array_windows().any(|[above, below]| self.rules.part(above.bounds, below.bounds));
        if in_turn * 5 >= (rows.len() - 1) * 4 {
            // Some programs draw two columns of prose a line at a time.
            is_ruled || !(is_prose && has_single_lines)
        } else {
            is_ruled && !is_prose && has_single_lines && rows.len() * 5 >= zone.len() * 4
        }
    }

    /// A heading or a short paragraph can stand between two tables without crossing a gutter.
    fn read_tables(&mut self, zone: Vec<Band>, column: Rect) {
        let mut rows = Vec::<Band>::new();
        for band in zone {
            if band.stacks.len() > 1 || rows.last().is_some_and(|above| band.is_close_under(above, self.rules)) {
                rows.push(band);
            } else {
                self.read_table(std::mem::take(&mut rows), column);
                self.read_as_drawn(band.stacks, column);
            }
        }
        self.read_table(rows, column);
    }

    fn read_table(&mut self, rows: Vec<Band>, column: Rect) {
        if rows.iter().filter(|row| row.stacks.len() > 1).count() > 1 {
            self.items.push(Item::Table(table_of(rows, self.rules, self.is_right_to_left)));
        } else {
            rows.into_iter().for_each(|row| self.read_row(row.stacks, column));
        }
    }

    fn read_columns(&mut self, zone: Vec<Band>, sides: &[Range<f64>], column: Rect, depth: usize) {
        let stacks = Vec::from_iter(zone.into_iter().flat_map(|band| band.stacks));
        if stacks.len() == sides.len() && !is_prose(stacks.iter(), sides) {
            return self.read_row(stacks, column);
        }
        let is_right_to_left = self.runs_leftwards(&stacks);
        let mut columns = columns_of(stacks, sides);
        if is_right_to_left {
            columns.reverse();
        }
        columns.into_iter().for_each(|stacks| self.read_region(stacks, depth + 1));
    }

    /// Stacks side by side, such as a table's only row, or a line with wide gaps.
    fn read_row(&mut self, mut stacks: Vec<Stack>, column: Rect) {
        if stacks.iter().any(|stack| stack.lines.len() > 1) {
            let sign = if self.runs_leftwards(&stacks) { -1.0 } else { 1.0 };
            stacks.sort_by(|a, b| (sign * a.bounds.center().x).total_cmp(&(sign * b.bounds.center().x)));
            for stack in stacks {
                let own = stack.bounds;
                self.read_as_drawn(vec![stack], own);
            }
            return;
        }
        let mut lines = Vec::from_iter(stacks.into_iter().flat_map(|stack| stack.lines));
        lines.sort_by(|a, b| a.bounds.x0.total_cmp(&b.bounds.x0));
        if lines.iter().any(|line| line.is_right_to_left) {
            lines.reverse();
        }
        let whole = lines.into_iter().reduce(|mut whole, next| {
            whole.append(&next);
            whole
        });
        self.items.extend(whole.map(|line| Item::Line(Line { column, ..line })));
    }

    /// A page of an Arabic document may be all code, and then only its drawing tells.
    fn runs_leftwards(&self, stacks: &[Stack]) -> bool {
        let drawn = stacks.iter().min_by_key(|stack| stack.order).zip(stacks.iter().max_by_key(|stack| stack.order));
        let is_drawn_leftwards = drawn.is_some_and(|(first, last)| last.bounds.x1 < first.bounds.x0);
        self.is_right_to_left || (self.is_among_right_to_left && is_drawn_leftwards)
    }

    fn read_as_drawn(&mut self, mut stacks: Vec<Stack>, column: Rect) {
        stacks.sort_by_key(|stack| stack.order);
        self.items
            .extend(stacks.into_iter().flat_map(|stack| stack.lines).map(|line| Item::Line(Line { column, ..line })));
    }
}

/// Takes the band into a zone with these columns, if one of their gutters stays open.
fn widen(sides: &mut Vec<Range<f64>>, band: &Band) -> bool {
    let wider = merged(sides.iter().cloned().chain(sides_of(&band.stacks)).collect());
    let keeps_gutter = sides
        .first()
        .zip(sides.last())
        .is_some_and(|(first, last)| column_of(first.start, &wider) != column_of(last.start, &wider));
    if keeps_gutter {
        *sides = wider;
    }
    keeps_gutter
}

/// A short line under the columns does not cross their gutter, but it is drawn after the last of them.
fn split_off_what_follows(zone: &mut Vec<Band>, sides: &[Range<f64>]) -> Vec<Band> {
    let end = zone.iter().rposition(|band| sides_of(&band.stacks).len() > 1).map_or(0, |last| last + 1);
    let (shared, tail) = zone.split_at(end);
    let mut drawn = Vec::from_iter(shared.iter().flat_map(|band| &band.stacks));
    drawn.sort_by_key(|stack| stack.order);
    let column = |stack: &Stack| column_of(stack.bounds.x0, sides);
    let is_by_columns = drawn.chunk_by(|a, b| column(a) == column(b)).count() <= sides.len();
    let follows = |band: &Band| {
        drawn.last().is_some_and(|last| {
            band.stacks.iter().all(|stack| stack.order > last.order && column(stack) != column(last))
        })
    };
    let start = tail.iter().position(follows).filter(|_| is_by_columns);
    start.map_or_else(Vec::new, |start| zone.split_off(end + start))
}

/// Whether the columns are about as wide as each other, and mostly lines of several words that fill them.
fn is_prose<'s>(stacks: impl Iterator<Item = &'s Stack>, sides: &[Range<f64>]) -> bool {
    let mut counts = vec![(0, 0); sides.len()];
    for line in stacks.flat_map(|stack| &stack.lines) {
        let column = column_of(line.bounds.x0, sides);
        if let Some(((full, all), sides)) = counts.get_mut(column).zip(sides.get(column)) {
            let width = sides.end - sides.start;
            *full += usize::from(width > line.size * 9.0 && line.bounds.width() > width * 0.7);
            *all += 1;
        }
    }
    let widths = || sides.iter().map(|sides| sides.end - sides.start);
    widths().fold(f64::INFINITY, f64::min) > widths().fold(0.0, f64::max) * 0.6
        && counts.iter().all(|(full, all)| *all >= 3 && full * 5 >= all * 3)
}
