//! Clusters become fragments: the parts of lines that no wide gap or rule divides.

use kurbo::Rect;

use super::clusters::Cluster;
use super::lists::is_marker;
use super::rules::Rules;
use super::symbol::Kind;

/// All in ems.
const MAX_WORD_GAP: f64 = 0.95;
const MAX_GAP_AFTER_SPACE: f64 = 1.6;
const MAX_GAP_AFTER_MARKER: f64 = 3.5;
const MAX_GAP_BETWEEN_PIECES: f64 = 0.2;
const ASCENT: f64 = 0.7;
const DESCENT: f64 = 0.1;

pub(super) struct Fragment {
    /// From left to right, without spaces.
    pub(super) clusters: Vec<Cluster>,
    pub(super) bounds: Rect,
    /// Those of most of its clusters.
    pub(super) baseline: f64,
    pub(super) size: f64,
    pub(super) order: usize,
}

impl Fragment {
    fn of(clusters: Vec<Cluster>) -> Option<Self> {
        let mut by_size = Vec::from_iter(clusters.iter().filter(|cluster| cluster.kind() != Kind::Unmapped));
        let middle = by_size.len().checked_sub(1)?.div_ceil(2);
        let usual = by_size.select_nth_unstable_by(middle, |a, b| a.size.total_cmp(&b.size)).1;
        let (baseline, size) = (usual.baseline, usual.size);
        let right = clusters.iter().map(|cluster| cluster.right).fold(f64::MIN, f64::max);
        let bounds = Rect::new(clusters.first()?.left, baseline - size * ASCENT, right, baseline + size * DESCENT);
        let order = clusters.iter().map(|cluster| cluster.order).min()?;
        Some(Self { clusters, bounds, baseline, size, order })
    }
}

/// In the order of drawing.
pub(super) fn fragments_of(clusters: Vec<Cluster>, rules: &Rules) -> Vec<Fragment> {
    let mut fragments = Vec::new();
    let mut row = Vec::<Cluster>::new();
    // Of the largest cluster in the row.
    let (mut baseline, mut size) = (0.0, 0.0);
    for cluster in clusters {
        let (smaller, larger) = (cluster.size.min(size), cluster.size.max(size));
        // A superscript is smaller, and further off. A drop cap is far larger.
        let reach = larger.min(smaller * 1.7) * if smaller < larger * 0.8 { 0.6 } else { 0.48 };
        if (cluster.baseline - baseline).abs() >= reach {
            divide(std::mem::take(&mut row), rules, &mut fragments);
            size = 0.0;
        }
        if cluster.size > size {
            (baseline, size) = (cluster.baseline, cluster.size);
        }
        row.push(cluster);
    }
    divide(row, rules, &mut fragments);
    let mut fragments = with_pieces_joined(fragments, rules);
    fragments.sort_by_key(|fragment| fragment.order);
    fragments
}

/// `row` was drawn in one go, on one baseline.
fn divide(mut row: Vec<Cluster>, rules: &Rules, fragments: &mut Vec<Fragment>) {
    row.sort_by(|a, b| a.left.total_cmp(&b.left));
    let mut open = Vec::<Cluster>::new();
    // The right edges of the last cluster and of the last space, and how many spaces have come since the first.
    let (mut edge, mut space_edge, mut spaces) = (f64::MIN, f64::MIN, 0);
    for mut cluster in row {
        if cluster.kind() == Kind::Space {
            spaces += 1;
            if cluster.left - space_edge.max(edge) < cluster.size * MAX_WORD_GAP
                && (spaces < 3 || cluster.symbol.is_monospace)
            {
                space_edge = cluster.right;
            }
            continue;
        }
        cluster.follows_space |= spaces > 0;
        if let Some(last) = open.last() {
            if is_overprint(last, &cluster) {
                continue;
            }
            let size = last.size.max(cluster.size);
            let gap = (cluster.left - edge.max(space_edge)) / size;
            let is_near = gap < if spaces == 1 { MAX_GAP_AFTER_SPACE } else { MAX_WORD_GAP };
            let is_ruled = || rules.part_sideways(edge..cluster.left, cluster.baseline - cluster.size * 0.3);
            let is_joined =
                is_near || is_in_step(last, &cluster) || (gap < MAX_GAP_AFTER_MARKER && is_label(&open, gap));
            if !is_joined || (cluster.left - edge > size * 0.2 && is_ruled()) {
                fragments.extend(Fragment::of(std::mem::take(&mut open)));
            }
        }
        edge = edge.max(cluster.right);
        // LibreOffice can draw a line's last word over its space, and leave the gap on the word's other side.
        spaces = usize::from(space_edge > cluster.left + cluster.size * 0.15);
        open.push(cluster);
    }
    // In right-to-left text, a list's marker is at the other end.
    if let Some(last) =
        fragments.last_mut().filter(|last| last.clusters.iter().any(|each| each.kind() == Kind::RightToLeft))
        && let Some(first) = open.first().filter(|first| (first.baseline - last.baseline).abs() < last.size / 2.0)
        && (0.0..MAX_GAP_AFTER_MARKER).contains(&((first.left - last.bounds.x1) / last.size))
        && open.len() <= 4
        && is_marker(&String::from_iter(open.iter().rev().map(Cluster::text)))
    {
        open.splice(..0, std::mem::take(&mut last.clusters));
        fragments.pop();
    }
    fragments.extend(Fragment::of(open));
}

/// Text is made bold, or given a shadow, by drawing it twice.
fn is_overprint(first: &Cluster, second: &Cluster) -> bool {
    second.left - first.left < first.width() * 0.3 && first.text() == second.text()
}

/// Code keeps its columns, whether or not its spaces are drawn.
fn is_in_step(before: &Cluster, after: &Cluster) -> bool {
    let steps = (after.left - before.left) / before.width();
    before.symbol.is_monospace && after.symbol.is_monospace && (steps - steps.round()).abs() < 0.04
}

/// A list's marker, or a section's number.
fn is_label(clusters: &[Cluster], gap: f64) -> bool {
    if clusters.len() > 12 {
        return false;
    }
    let text = String::from_iter(clusters.iter().map(Cluster::text));
    let is_number = text.chars().all(|next| next.is_ascii_digit() || next == '.');
    is_marker(&text) || (is_number && gap < 1.3 && clusters.iter().all(|cluster| cluster.symbol.is_bold))
}

/// Some programs draw a line in several goes, such as one for each font.
fn with_pieces_joined(mut fragments: Vec<Fragment>, rules: &Rules) -> Vec<Fragment> {
    fragments.sort_by(|a, b| a.baseline.total_cmp(&b.baseline));
    let mut joined = Vec::<Fragment>::with_capacity(fragments.len());
    for row in fragments.chunk_by_mut(|a, b| b.baseline - a.baseline < a.size * 0.1) {
        row.sort_by(|a, b| a.bounds.x0.total_cmp(&b.bounds.x0));
        let mut rest = row;
        while !rest.is_empty() {
            let count = pieces_at_start(rest, rules);
            let pieces;
            (pieces, rest) = rest.split_at_mut(count);
            if let [whole] = pieces {
                joined.push(Fragment { clusters: std::mem::take(&mut whole.clusters), ..*whole });
                continue;
            }
            let mut clusters = Vec::from_iter(pieces.iter_mut().flat_map(|piece| piece.clusters.drain(..)));
            clusters.sort_by(|a, b| a.left.total_cmp(&b.left));
            clusters.dedup_by(|second, first| is_overprint(first, second));
            joined.extend(Fragment::of(clusters));
        }
    }
    joined
}

/// How many of the first fragments are one.
fn pieces_at_start(row: &[Fragment], rules: &Rules) -> usize {
    let belong_together = |pair: &&[Fragment; 2]| {
        let [before, after] = pair;
        let gap = (after.bounds.x0 - before.bounds.x1) / before.size;
        if gap < -0.3 {
            // Words over other words, as from a cell that overflows, must not be shuffled into them.
            let is_there = |own: &Cluster| {
                let at = before.clusters.partition_point(|other| other.right <= own.left + own.width() / 2.0);
                before
                    .clusters
                    .get(at)
                    .is_none_or(|other| other.text() == own.text() || other.left > own.left + own.width() / 2.0)
            };
            return after.clusters.iter().all(is_there);
        }
        gap < MAX_GAP_BETWEEN_PIECES && !rules.part_sideways(before.bounds.x1..after.bounds.x0, after.bounds.center().y)
    };
    1 + row.array_windows().take_while(belong_together).count()
}
