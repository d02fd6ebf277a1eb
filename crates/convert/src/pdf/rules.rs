//! The straight lines of a page, which part a table's cells.

use std::ops::Range;

use kurbo::{Affine, Rect};

/// Of those in one gap.
const MAX_RULES_TRIED: usize = 1000;

#[derive(Default)]
pub(super) struct Rules {
    /// From top to bottom.
    level: Vec<Rect>,
    /// From left to right.
    upright: Vec<Rect>,
}

impl Rules {
    pub(super) fn new(rules: &[Rect], turn: Affine) -> Self {
        let turned = rules.iter().map(|rule| turn.transform_rect_bbox(*rule));
        let (mut level, mut upright): (Vec<_>, Vec<_>) = turned.partition(|rule| rule.width() > rule.height());
        level.sort_by(|a, b| a.center().y.total_cmp(&b.center().y));
        upright.sort_by(|a, b| a.center().x.total_cmp(&b.center().x));
        Self { level, upright }
    }

    /// Whether one stands in this gap, at this height.
    pub(super) fn part_sideways(&self, gap: Range<f64>, y: f64) -> bool {
        let later = self.upright.split_at(self.upright.partition_point(|rule| rule.center().x < gap.start)).1;
        let within = later.iter().take_while(|rule| rule.center().x < gap.end);
        within.take(MAX_RULES_TRIED).any(|rule| rule.y0 < y && y < rule.y1)
    }

    /// Whether one runs between them. An underline does not count, since it is no wider than its words.
    pub(super) fn part(&self, above: Rect, below: Rect) -> bool {
        let later = self.level.split_at(self.level.partition_point(|rule| rule.center().y < above.y1)).1;
        let within = later.iter().take_while(|rule| rule.center().y < below.y0);
        within.take(MAX_RULES_TRIED).any(|rule| {
            let is_wider = rule.x0 < above.x0 - 1.0 || rule.x1 > above.x1 + 5.0;
            is_wider && rule.x0 < above.x1 && rule.x1 > above.x0
        })
    }
}
