//! Cutting a region along the white space that runs all the way across it or down it.

use std::ops::Range;

use kurbo::Rect;

use super::lines::Stack;
use super::rules::Rules;

/// Stacks whose heights overlap.
pub(super) struct Band {
    pub(super) stacks: Vec<Stack>,
    pub(super) bounds: Rect,
    /// When they were drawn.
    pub(super) orders: Range<usize>,
}

impl Band {
    /// As near as the next line of a paragraph.
    pub(super) fn is_close_under(&self, above: &Self, rules: &Rules) -> bool {
        let size = self.stacks.first().and_then(|stack| stack.lines.first()).map_or(0.0, |line| line.size);
        self.bounds.y0 - above.bounds.y1 < size * 0.6 && !rules.part(above.bounds, self.bounds)
    }
}

/// From top to bottom.
pub(super) fn bands_of(mut stacks: Vec<Stack>) -> Vec<Band> {
    stacks.sort_by(|a, b| a.bounds.y0.total_cmp(&b.bounds.y0));
    let mut bands = Vec::<Band>::new();
    for stack in stacks {
        match bands.last_mut() {
            Some(band) if stack.bounds.y0 < band.bounds.y1 => {
                band.bounds = band.bounds.union(stack.bounds);
                band.orders = band.orders.start.min(stack.order)..band.orders.end.max(stack.order + 1);
                band.stacks.push(stack);
            }
            _ => bands.push(Band { bounds: stack.bounds, orders: stack.order..stack.order + 1, stacks: vec![stack] }),
        }
    }
    bands
}

/// The left and right of each column that they make, from left to right.
pub(super) fn sides_of<'s>(stacks: impl IntoIterator<Item = &'s Stack>) -> Vec<Range<f64>> {
    merged(stacks.into_iter().map(|stack| stack.bounds.x0..stack.bounds.x1).collect())
}

pub(super) fn merged(mut sides: Vec<Range<f64>>) -> Vec<Range<f64>> {
    sides.sort_by(|a, b| a.start.total_cmp(&b.start));
    sides.dedup_by(|next, kept| {
        let overlaps = next.start <= kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    sides
}

pub(super) fn column_of(x: f64, sides: &[Range<f64>]) -> usize {
    sides.partition_point(|column| column.start <= x).saturating_sub(1)
}

pub(super) fn columns_of(stacks: Vec<Stack>, sides: &[Range<f64>]) -> Vec<Vec<Stack>> {
    let mut columns = Vec::from_iter(sides.iter().map(|_| Vec::new()));
    for stack in stacks {
        if let Some(column) = columns.get_mut(column_of(stack.bounds.x0, sides)) {
            column.push(stack);
        }
    }
    columns
}
