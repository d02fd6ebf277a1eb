//! Fragments become stacks: lines drawn one under another, such as a paragraph or a table's cell.

use kurbo::Rect;

use super::fragments::Fragment;
use super::rules::Rules;

/// From one baseline to the next, in ems.
const MAX_PITCH: f64 = 1.75;
/// Of the fragments at one height.
const MAX_NEIGHBOURS_TRIED: usize = 200;

/// `fragments` are in the order of drawing, and stay so.
pub(super) fn stacked(fragments: Vec<Fragment>, rules: &Rules) -> Vec<Vec<Fragment>> {
    let mut by_height = Vec::from_iter(fragments.iter().map(|fragment| fragment.bounds));
    by_height.sort_by(|a, b| a.center().y.total_cmp(&b.center().y));
    // Whether something else at the height of `own` reaches in between these edges.
    let has_neighbour = |own: Rect, edges: Rect| {
        let reach = own.inflate(0.0, own.height() * 0.45);
        let later = by_height.split_at(by_height.partition_point(|other| other.center().y < reach.y0)).1;
        let beside = later.iter().take_while(|other| other.center().y < reach.y1).take(MAX_NEIGHBOURS_TRIED);
        beside.filter(|other| !overlap_sideways(**other, own)).any(|other| overlap_sideways(*other, edges))
    };
    let mut stacks = Vec::<Vec<Fragment>>::new();
    let mut bounds = Rect::ZERO;
    for fragment in fragments {
        let is_under = |last: &Fragment| {
            let (smaller, larger) = (last.size.min(fragment.size), last.size.max(fragment.size));
            (smaller * 0.7..larger * MAX_PITCH).contains(&(fragment.baseline - last.baseline))
                && larger < smaller * 1.25
                && overlap_sideways(bounds, fragment.bounds)
                && !rules.part(last.bounds, fragment.bounds)
                && !has_neighbour(fragment.bounds, bounds)
                && !has_neighbour(last.bounds, fragment.bounds)
        };
        match stacks.last_mut() {
            Some(stack) if stack.last().is_some_and(is_under) => {
                bounds = bounds.union(fragment.bounds);
                stack.push(fragment);
            }
            _ => {
                bounds = fragment.bounds;
                stacks.push(vec![fragment]);
            }
        }
    }
    stacks
}

fn overlap_sideways(a: Rect, b: Rect) -> bool {
    a.x0 < b.x1 && b.x0 < a.x1
}
