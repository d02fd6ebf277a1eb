//! The lines that strike text out.

use std::ops::Range;

use kurbo::{Affine, Rect};

use super::fragments::Fragment;

/// In ems above the baseline.
const HEIGHTS: Range<f64> = 0.18..0.5;
const MAX_THICKNESS: f64 = 0.15;
/// Of those at one height.
const MAX_LINES_TRIED: usize = 200;

pub(super) fn mark_struck(fragments: &mut [Fragment], bars: &[Rect], turn: Affine) {
    let turned = bars.iter().map(|line| turn.transform_rect_bbox(*line));
    let mut lines = Vec::from_iter(turned.filter(|line| line.width() > line.height()));
    lines.sort_by(|a, b| a.center().y.total_cmp(&b.center().y));
    for Fragment { clusters, bounds, baseline, size, .. } in fragments {
        let height = |line: &Rect| (*baseline - line.center().y) / *size;
        let later = lines.split_at(lines.partition_point(|line| height(line) > HEIGHTS.end)).1;
        let through = later.iter().take_while(|line| height(line) > HEIGHTS.start).take(MAX_LINES_TRIED);
        // One that runs on past both ends of the text is a chart's or a form's.
        let reach = bounds.x0 - *size..bounds.x1 + *size;
        let ends_here = |line: &&Rect| reach.contains(&line.x0) || reach.contains(&line.x1);
        for line in through.filter(ends_here).filter(|line| line.height() < *size * MAX_THICKNESS) {
            for cluster in clusters.iter_mut() {
                let slack = cluster.width() * 0.3;
                cluster.is_struck |= line.x0 < cluster.left + slack
                    && line.x1 > cluster.right - slack
                    && HEIGHTS.contains(&((cluster.baseline - line.center().y) / cluster.size));
            }
        }
    }
}
